#include "harness/host/accelerator.h"

#include <dlfcn.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/json_text.h"
#include "base/status_macros.h"
#include "harness/host/buffer_context.h"
#include "harness/host/litert_api.h"
#include "harness/host/symbols.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using litert::Call;
using litert::Handle;

constexpr char kRegisterSymbol[] = "LiteRtRegisterGpuAccelerator";
constexpr int kGpuHardware = 2;

using CreateFunction = litert::Status(void* table, Handle environment, Handle accelerator,
                                      Handle options, Handle* wrapper);

// The start of LiteRtAcceleratorDef.
struct Definition {
  uint16_t bytes, major, minor, reserved;
  void* get_name;
  void* get_version;
  litert::Status (*get_hardware)(Handle, int*);
  void* compiles;
  CreateFunction* create;
};

struct Accelerator {
  Handle environment = nullptr;
  Handle handle = nullptr;
  CreateFunction* create = nullptr;
  int hardware = kGpuHardware;
};

// Of each live delegate of an accelerator.
std::map<const TfLiteDelegate*, Handle>& Environments() {
  static auto* const environments = new std::map<const TfLiteDelegate*, Handle>;
  return *environments;
}

absl::Status CheckVersion(const Definition& definition) {
  constexpr size_t kBytes = 200;
  if (definition.major == 1 && definition.bytes >= kBytes) return absl::OkStatus();
  return InvalidInput("its ", kAcceleratorSymbol, " has version ", definition.major, ".",
                      definition.minor, " and ", definition.bytes,
                      " bytes; delcheck knows version 1 of that interface, with ", kBytes,
                      " or more");
}

// With nothing registered but `definition`, which may be null.
absl::StatusOr<Handle> NewEnvironment(const Definition* definition) {
  struct Option {
    int64_t tag, type;
    intptr_t value;
  };
  constexpr int kAutoRegister = 24, kGpuDefinition = 30, kInteger = 2, kPointer = 9;
  const Option options[] = {{kAutoRegister, kInteger, definition != nullptr ? kGpuHardware : 0},
                            {kGpuDefinition, kPointer, reinterpret_cast<intptr_t>(definition)}};
  Handle environment = nullptr;
  if (Call("LiteRtCreateEnvironment", definition != nullptr ? 2 : 1, +options, &environment) ==
      litert::kOk)
    return environment;
  return absl::FailedPreconditionError("LiteRT cannot create an environment");
}

// The runtime has no getter for it, so see where its setter puts one.
CreateFunction* RegisteredCreate(Handle accelerator) {
  CreateFunction* const mark = [](void*, Handle, Handle, Handle, Handle*) {
    return litert::kNotFound;
  };
  Handle blank = nullptr;
  Call("LiteRtCreateAccelerator", &blank);
  Call("LiteRtSetDelegateFunction", blank, mark);
  size_t word = 0;
  while (static_cast<CreateFunction**>(blank)[word] != mark) ++word;
  Call("LiteRtDestroyAccelerator", blank);
  return static_cast<CreateFunction**>(accelerator)[word];
}

absl::StatusOr<Accelerator> Register(void* library, const absl::Status& runtime) {
  Accelerator accelerator;
  const auto* definition = static_cast<const Definition*>(dlsym(library, kAcceleratorSymbol));
  if (definition != nullptr) {
    DELCHECK_RETURN_IF_ERROR(CheckVersion(*definition));
    if (definition->create == nullptr)
      return InvalidInput("it has no function to create a delegate");
    accelerator.create = definition->create;
    if (definition->get_hardware != nullptr && !runtime.ok())
      definition->get_hardware(nullptr, &accelerator.hardware);
    if (!runtime.ok()) return accelerator;
  }
  DELCHECK_RETURN_IF_ERROR(runtime);
  DELCHECK_ASSIGN_OR_RETURN(accelerator.environment, NewEnvironment(definition));
  if (definition == nullptr)
    reinterpret_cast<litert::Status (*)(Handle)>(dlsym(library, kRegisterSymbol))(
        accelerator.environment);
  if (Call("LiteRtGetAccelerator", accelerator.environment, size_t{0}, &accelerator.handle) !=
      litert::kOk)
    return absl::FailedPreconditionError("the LiteRT of --python does not register it");
  Call("LiteRtGetAcceleratorHardwareSupport", accelerator.handle, &accelerator.hardware);
  if (definition == nullptr) accelerator.create = RegisteredCreate(accelerator.handle);
  return accelerator;
}

// An accelerator may go on pointing into them.
class HeldOptions {
 public:
  HeldOptions(std::map<std::string, std::string> texts, int hardware) : texts_(std::move(texts)) {
    Call("LiteRtCreateOptions", &handle_);
    Call("LiteRtSetOptionsHardwareAccelerators", handle_, hardware);
    for (auto& [identifier, text] : texts_) {
      Handle opaque = nullptr;
      Call("LiteRtCreateOpaqueOptions", identifier.c_str(), text.data(), +[](void*) {}, &opaque);
      Call("LiteRtAddOpaqueOptions", handle_, opaque);
    }
  }
  HeldOptions(const HeldOptions&) = delete;
  HeldOptions& operator=(const HeldOptions&) = delete;
  ~HeldOptions() { Call("LiteRtDestroyOptions", handle_); }

  Handle handle() const { return handle_; }

 private:
  std::map<std::string, std::string> texts_;
  Handle handle_ = nullptr;
};

absl::StatusOr<DelegatePtr> Create(const Accelerator& accelerator,
                                   std::map<std::string, std::string> texts) {
  auto options = std::make_shared<HeldOptions>(std::move(texts), accelerator.hardware);
  Handle wrapper = nullptr;
  TfLiteDelegate* delegate = nullptr;
  const litert::Status status = accelerator.create(litert::RuntimeTable(), accelerator.environment,
                                                   accelerator.handle, options->handle(), &wrapper);
  if (status == litert::kWrongVersion)
    return InvalidInput(
        "it refuses version 1.1 of LiteRT's runtime interface, which delcheck offers");
  if (status == litert::kOk && wrapper != nullptr) Call("LiteRtUnwrapDelegate", wrapper, &delegate);
  if (delegate == nullptr) {
    return absl::FailedPreconditionError(absl::StrCat(
        "creating the delegate failed",
        (accelerator.hardware & kGpuHardware) != 0 ? absl::StrCat("; ", kDriverAdvice) : ""));
  }
  Environments()[delegate] = accelerator.environment;
  return DelegatePtr(delegate, [wrapper, options](TfLiteDelegate* done) {
    Environments().erase(done);
    Call("LiteRtDestroyDelegateWrapper", wrapper);
  });
}

// The names that the runtime tries, in its order.
absl::StatusOr<std::string> BundledLibrary(const std::string& folder) {
  for (const char* kind : {"Gpu", "WebGpu", "OpenCl", "Vulkan"}) {
    std::string path = absl::StrCat(folder, "/libLiteRt", kind, "Accelerator.so");
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  return absl::NotFoundError(absl::StrCat(folder, " holds no GPU accelerator"));
}

// Words are quoted, so that nobody has to get quotes past a shell.
std::string TomlValue(const std::string& text) {
  double number = 0;
  const bool is_toml = text == "true" || text == "false" || absl::SimpleAtod(text, &number) ||
                       absl::StartsWith(text, "[") || absl::StartsWith(text, "\"");
  return is_toml ? text : JsonText(text);
}

}  // namespace

bool IsAccelerator(const DelegateSpec& spec, const std::string& path) {
  if (spec.name == kBundledAccelerator) return true;
  const auto names_function = [](const auto& option) { return option.first == kCreateOption; };
  return Exports(path, {kAcceleratorSymbol, kRegisterSymbol}) &&
         !Exports(path, {kPluginSymbol, kStableSymbol}) &&
         absl::c_none_of(spec.options, names_function);
}

std::map<std::string, std::string> OpaqueOptions(const DelegateOptions& options,
                                                 Precision precision) {
  constexpr char kGpu[] = "gpu_options";
  // LiteRT's numbers for fp16, for fp16 with float32 sums, and for float32.
  std::map<std::pair<std::string, std::string>, std::string> values = {
      {{kGpu, "precision"},
       precision == Precision::kFp16          ? "1"
       : precision == Precision::kFp16Storage ? "3"
                                              : "2"}};
  for (const auto& [key, value] : options) {
    const size_t slash = key.find('/');
    values[{slash == std::string::npos ? kGpu : key.substr(0, slash), key.substr(slash + 1)}] =
        TomlValue(value);
  }
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : values)
    absl::StrAppend(&texts[key.first], key.second, " = ", value, "\n");
  return texts;
}

absl::StatusOr<DelegateFactory> OpenAccelerator(const std::string& name, std::string path,
                                                const AcceleratorSettings& settings) {
  const absl::StatusOr<std::string> folder = litert::LoadRuntime(settings.python);
  if (name == kBundledAccelerator) {
    DELCHECK_RETURN_IF_ERROR(folder.status());
    DELCHECK_ASSIGN_OR_RETURN(path, BundledLibrary(*folder));
  }
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);  // As the runtime does.
  if (library == nullptr) {
    const std::string complaint = dlerror();
    return absl::FailedPreconditionError(ExplainUndefinedSymbol(complaint).value_or(complaint));
  }
  DELCHECK_ASSIGN_OR_RETURN(const Accelerator accelerator, Register(library, folder.status()));
  // LiteRT does not promise that two threads can share an environment.
  return [=, own_thread = std::this_thread::get_id(), second = std::optional<Accelerator>()](
             const DelegateOptions& options) mutable -> absl::StatusOr<DelegatePtr> {
    const bool is_alongside = std::this_thread::get_id() != own_thread && !Environments().empty();
    if (is_alongside && !second) {
      DELCHECK_ASSIGN_OR_RETURN(second, Register(library, folder.status()));
    }
    return Create(is_alongside ? *second : accelerator, OpaqueOptions(options, settings.precision));
  };
}

std::shared_ptr<TfLiteExternalContext> AttachBufferContext(const TfLiteDelegate* delegate,
                                                           Interpreter& interpreter) {
  const auto found = Environments().find(delegate);
  if (found == Environments().end()) return nullptr;
  auto buffers = std::make_shared<litert::BufferContext>(found->second, interpreter);
  interpreter.context()->SetExternalContext(interpreter.context(), buffers->type, buffers.get());
  return buffers;
}

}  // namespace delcheck
