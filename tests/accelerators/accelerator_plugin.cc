// The fake as a LiteRT 2 accelerator. Its gpu_options are the fake's, and:
//   precision = 1    stores tensors as fp16.
//   chatty = true    prints a banner around each partition, and fails on a MUL, saying why.
//   buffers = true   needs a function that only the real runtime has.
// DELCHECK_ACCELERATOR_MAJOR is the version of the interface that it states.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "simple_delegate/fake_options.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

struct Table {
  uint16_t bytes, major, minor, reserved;
  void* functions[50];

  template <typename... Arguments>
  int Call(int entry, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(functions[entry])(arguments...);
  }
};

struct Chatty : Habit {
  absl::Status OnInit(Partition& partition) override {
    std::fprintf(stderr, "ERROR: no license server, so this is trial number %d\n", std::rand());
    const bool fails = FindStep(partition, {kTfLiteBuiltinMul}) != nullptr;
    if (fails) std::fprintf(stderr, "ERROR: the multiplier is out of order\n");
    for (int core = 0; core < 8; ++core) std::fprintf(stderr, "Acme core %d is ready\n", core);
    return fails ? absl::InternalError("failed") : absl::OkStatus();
  }
};

int Create(const Table* table, void* /*environment*/, void* /*accelerator*/, void* options,
           void** wrapper) {
  constexpr int kNewRequirements = 0, kGetOpaque = 9, kFindData = 10, kWrap = 17;
  void* opaque = nullptr;
  const char* toml = "";
  if (table->Call(kGetOpaque, options, &opaque) == 0)
    table->Call(kFindData, opaque, +"gpu_options", &toml);

  FakeOptions given;
  bool is_chatty = false;
  for (const absl::string_view line : absl::StrSplit(toml, '\n', absl::SkipEmpty())) {
    auto [key, value] =
        std::pair<absl::string_view, absl::string_view>(absl::StrSplit(line, " = "));
    value = absl::StripPrefix(absl::StripSuffix(value, "\""), "\"");
    if (key == "precision") {
      if (value == "1") given.emplace_back("fault", "hidden-fp16");
    } else if (key == "chatty") {
      is_chatty = true;
    } else if (key == "buffers") {
      table->Call(kNewRequirements, 0, nullptr, size_t{0}, 0, nullptr, nullptr);
    } else {
      given.emplace_back(key, value);
    }
  }
  absl::StatusOr<FakeConfig> config = ParseFakeOptions(given);
  if (!config.ok()) return 1;
  if (is_chatty) config->habits.push_back(Make<Chatty>);
  return table->Call(kWrap, ToDelegatePtr(SimpleDelegate::FromConfig(*std::move(config))).release(),
                     Destroy, wrapper);
}

template <typename Value, int kValue>
int Get(void* /*accelerator*/, Value* value) {
  *value = kValue;
  return 0;
}

int GetName(void* /*accelerator*/, const char** name) {
  *name = "fake";
  return 0;
}

uint16_t StatedMajor() {
  const char* major = std::getenv("DELCHECK_ACCELERATOR_MAJOR");
  return major == nullptr ? 1 : major[0] - '0';
}

constexpr int kGpu = 2;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

struct Definition {
  uint16_t bytes = sizeof(Definition), major = StatedMajor(), minor = 0, reserved = 0;
  decltype(&GetName) name = GetName;
  int (*version)(void*, int*) = Get<int, 1>;
  int (*hardware)(void*, int*) = Get<int, kGpu>;
  int (*compiles)(void*, bool*) = Get<bool, 1>;
  decltype(&Create) create = Create;
  void* metrics_and_buffer_handlers[19] = {};
} LiteRtAcceleratorImpl;  // NOLINT(readability-identifier-naming)

int LiteRtCreateAccelerator(void**);
int LiteRtSetAcceleratorGetName(void*, decltype(Definition::name));
int LiteRtSetAcceleratorGetVersion(void*, decltype(Definition::version));
int LiteRtSetAcceleratorGetHardwareSupport(void*, decltype(Definition::hardware));
int LiteRtSetIsAcceleratorDelegateResponsibleForJitCompilation(void*,
                                                               decltype(Definition::compiles));
int LiteRtSetDelegateFunction(void*, decltype(Definition::create));
int LiteRtRegisterAccelerator(void*, void*, void*, void (*)(void*));

int LiteRtRegisterGpuAccelerator(void* environment) {
  const Definition own;
  void* made = nullptr;
  LiteRtCreateAccelerator(&made);
  LiteRtSetAcceleratorGetName(made, own.name);
  LiteRtSetAcceleratorGetVersion(made, own.version);
  LiteRtSetAcceleratorGetHardwareSupport(made, own.hardware);
  LiteRtSetIsAcceleratorDelegateResponsibleForJitCompilation(made, own.compiles);
  LiteRtSetDelegateFunction(made, own.create);
  return LiteRtRegisterAccelerator(environment, made, nullptr, nullptr);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace delcheck::fake
