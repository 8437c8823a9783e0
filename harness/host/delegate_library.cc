#include "harness/host/delegate_library.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/plugin.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

using DestroyFunction = void(TfLiteDelegate*);

template <typename Function>
absl::StatusOr<Function*> Find(void* library, const char* symbol) {
  void* address = dlsym(library, symbol);
  if (address == nullptr) return absl::NotFoundError(absl::StrCat("it does not export ", symbol));
  return reinterpret_cast<Function*>(address);
}

absl::StatusOr<DelegatePtr> Own(TfLiteDelegate* delegate, DestroyFunction* destroy,
                                const std::string& complaint) {
  if (delegate != nullptr) return DelegatePtr(delegate, destroy);
  return absl::FailedPreconditionError(
      absl::StrCat("creating the delegate failed", complaint.empty() ? "" : ": ", complaint));
}

// The plugin interface's error callback carries no user data.
std::string& PluginComplaint() {
  static auto* const complaint = new std::string;
  return *complaint;
}

absl::StatusOr<DelegateFactory> OpenPlugin(void* library, const char* entry) {
  DELCHECK_ASSIGN_OR_RETURN(auto* const create,
                            Find<decltype(tflite_plugin_create_delegate)>(library, entry));
  DELCHECK_ASSIGN_OR_RETURN(auto* const destroy,
                            Find<DestroyFunction>(library, "tflite_plugin_destroy_delegate"));
  return [create, destroy](const DelegateOptions& options) {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : options) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    PluginComplaint().clear();
    TfLiteDelegate* delegate =
        create(keys.data(), values.data(), options.size(),
               [](const char* text) { PluginComplaint() = text == nullptr ? "" : text; });
    return Own(delegate, destroy, PluginComplaint());
  };
}

// TfLiteXNNPackDelegateOptions differs between versions, so we let the library fill a larger
// struct. That works because any struct over 16 bytes is returned through the caller's memory.
struct XnnpackOptions {
  std::array<uint32_t, 128> words;
};

absl::Status SetXnnpackOption(const std::string& key, const std::string& text,
                              const XnnpackOptions& defaults, XnnpackOptions& options) {
  uint32_t value = 0;
  if ((key != "num_threads" && key != "flags") || !absl::SimpleAtoi(text, &value)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the XNNPACK delegate takes num_threads=NUMBER and flags=NUMBER, not ", key, "=", text));
  }
  if (key == "num_threads") {
    options.words[0] = value;
    return absl::OkStatus();
  }
  // `flags` is the second word, or the third since 2025, and a wrong guess silently turns on fp16.
  // The default flags show which it is.
  if ((defaults.words[1] == 0) == (defaults.words[2] == 0)) {
    return absl::InvalidArgumentError("cannot tell where this XNNPACK version keeps its flags");
  }
  options.words[defaults.words[1] != 0 ? 1 : 2] = value;
  return absl::OkStatus();
}

absl::StatusOr<DelegateFactory> OpenXnnpack(void* library, const char* entry) {
  DELCHECK_ASSIGN_OR_RETURN(auto* const create,
                            Find<TfLiteDelegate*(const XnnpackOptions*)>(library, entry));
  DELCHECK_ASSIGN_OR_RETURN(auto* const destroy,
                            Find<DestroyFunction>(library, "TfLiteXNNPackDelegateDelete"));
  DELCHECK_ASSIGN_OR_RETURN(auto* const get_defaults,
                            Find<XnnpackOptions()>(library, "TfLiteXNNPackDelegateOptionsDefault"));
  return [create, destroy, defaults = get_defaults()](
             const DelegateOptions& options) -> absl::StatusOr<DelegatePtr> {
    XnnpackOptions chosen = defaults;
    for (const auto& [key, value] : options) {
      DELCHECK_RETURN_IF_ERROR(SetXnnpackOption(key, value, defaults, chosen));
    }
    return Own(create(&chosen), destroy, "");
  };
}

struct EntryPoint {
  const char* symbol;
  absl::StatusOr<DelegateFactory> (*open)(void* library, const char* symbol);
};

// XNNPACK is last, because a vendor's library may hold all of TFLite beside its own delegate.
constexpr EntryPoint kEntryPoints[] = {
    {"tflite_plugin_create_delegate", OpenPlugin},
    {"TfLiteXNNPackDelegateCreate", OpenXnnpack},
};

}  // namespace

absl::StatusOr<DelegateFactory> OpenDelegateLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return absl::FailedPreconditionError(dlerror());
  std::string symbols;
  for (const EntryPoint& entry : kEntryPoints) {
    if (dlsym(library, entry.symbol) != nullptr) return entry.open(library, entry.symbol);
    absl::StrAppend(&symbols, symbols.empty() ? "" : ", ", entry.symbol);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("it is not a delegate: it exports none of ", symbols));
}

}  // namespace delcheck
