#include "harness/host/delegate_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/host/stable_settings.h"
#include "harness/host/symbols.h"
#include "interpreter_shim/abi/opaque.h"
#include "interpreter_shim/abi/plugin.h"

namespace delcheck {
namespace {

constexpr char kXnnpackSymbol[] = "TfLiteXNNPackDelegateCreate";

using DestroyFunction = void(TfLiteDelegate*);

// Every case asks, and a miss searches all that the library depends on. No library is ever closed.
void* AddressOf(void* library, const std::string& name) {
  static auto* const mutex = new std::mutex;
  static auto* const known = new std::map<std::pair<void*, std::string>, void*>;
  const std::lock_guard lock(*mutex);
  const auto [entry, is_new] = known->try_emplace({library, name});
  if (is_new) entry->second = dlsym(library, name.c_str());
  return entry->second;
}

template <typename Symbol>
absl::StatusOr<Symbol*> Find(void* library, const std::string& name) {
  void* address = AddressOf(library, name);
  if (address == nullptr) return absl::NotFoundError(absl::StrCat("it does not export ", name));
  return reinterpret_cast<Symbol*>(address);
}

// dlsym also searches what a library depends on, which may be all of TFLite.
bool DefinesItself(void* library, const char* name) {
  // Every case asks, and dladdr reads through all of a library's symbols.
  static auto* const homes = new std::map<void*, Dl_info>;
  const auto [home, is_new] = homes->try_emplace(AddressOf(library, name));
  if (is_new) dladdr(home->first, &home->second);
  link_map* own = nullptr;
  return home->second.dli_fname != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &own) == 0 &&
         std::strcmp(home->second.dli_fname, own->l_name) == 0;
}

// `argument` is what the delegate was created from, and may still point to.
absl::StatusOr<DelegatePtr> Own(TfLiteDelegate* delegate, DestroyFunction* destroy,
                                std::shared_ptr<const void> argument,
                                const std::string& complaint = "") {
  if (delegate == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("creating the delegate failed", complaint.empty() ? "" : ": ", complaint));
  }
  return DelegatePtr(
      delegate, [destroy, argument = std::move(argument)](TfLiteDelegate* done) { destroy(done); });
}

// Removes the option. If it is given twice, the last one counts.
std::optional<std::string> Take(const std::string& key, DelegateOptions& options) {
  const auto rest =
      absl::c_stable_partition(options, [&key](const auto& each) { return each.first != key; });
  if (rest == options.end()) return std::nullopt;
  std::string value = options.back().second;
  options.erase(rest, options.end());
  return value;
}

// The plugin interface's error callback carries no user data.
std::string& PluginComplaint() {
  static auto* const complaint = new std::string;
  return *complaint;
}

void Doubt(Finding finding) {
  const auto is_alike = [&finding](const Finding& each) { return each.rule == finding.rule; };
  if (absl::c_none_of(Doubts().findings, is_alike)) Doubts().findings.push_back(std::move(finding));
}

absl::StatusOr<DelegatePtr> CreatePlugin(void* library, const DelegateOptions& options,
                                         bool has_callback) {
  DELCHECK_ASSIGN_OR_RETURN(auto* const create,
                            Find<decltype(tflite_plugin_create_delegate)>(library, kPluginSymbol));
  DELCHECK_ASSIGN_OR_RETURN(auto* const destroy,
                            Find<DestroyFunction>(library, "tflite_plugin_destroy_delegate"));
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  PluginComplaint().clear();
  void (*const complain)(const char*) = [](const char* text) {
    PluginComplaint() = text == nullptr ? "" : text;
    Doubts().used_error_callback = true;
  };
  TfLiteDelegate* delegate =
      create(keys.data(), values.data(), options.size(), has_callback ? complain : nullptr);
  if (delegate != nullptr && delegate->Prepare == nullptr) {
    Doubt({Rule::kOpaquePlugin, "the plugin returned an opaque delegate"});
  }
  return Own(delegate, destroy, nullptr, PluginComplaint());
}

// A delegate is created for each case, and parsing takes longer than most cases do.
absl::StatusOr<std::shared_ptr<const StableSettings>> SettingsFrom(const std::string& json) {
  static auto* const last = new std::pair<std::string, std::shared_ptr<const StableSettings>>;
  if (last->second == nullptr || last->first != json) {
    DELCHECK_ASSIGN_OR_RETURN(StableSettings parsed, ParseStableSettings(json));
    *last = {json, std::make_shared<StableSettings>(std::move(parsed))};
  }
  return last->second;
}

absl::StatusOr<DelegatePtr> CreateStable(void* library, DelegateOptions options) {
  DELCHECK_ASSIGN_OR_RETURN(const auto* const stable,
                            Find<TfLiteStableDelegate>(library, kStableSymbol));
  const TfLiteOpaqueDelegatePlugin* table = stable->delegate_plugin;
  if (table == nullptr || table->create == nullptr || table->destroy == nullptr) {
    return InvalidInput("its ", kStableSymbol, " lacks a create or a destroy function");
  }
  // Some delegates read their settings without looking for null.
  DELCHECK_ASSIGN_OR_RETURN(const auto settings,
                            SettingsFrom(Take(kSettingsOption, options).value_or("{}")));
  if (!options.empty()) {
    return InvalidInput("a stable delegate takes --stable_delegate_settings_file, not the option ",
                        options.front().first);
  }
  return Own(table->create(settings->root_table()), table->destroy, settings);
}

// Room for a library's own options struct, whose size and fields we do not know.
using OptionWords = std::array<uint32_t, 256>;

// Calls a function that returns such a struct by value. One of over 16 bytes is written to the
// caller's memory. A smaller one comes back in two registers, and leaves that memory as it was.
std::shared_ptr<OptionWords> CallForDefaults(void* function) {
  struct InMemory {
    InMemory(const InMemory&) = delete;  // So that no temporary stands in between.
    OptionWords words;
  };
  struct InRegisters {
    uint64_t low, high;
  };
  constexpr uint32_t kUntouched = 0xA5A5A5A5;

  auto words = std::make_shared<OptionWords>();
  volatile uint32_t* memory = words->data();
  std::fill_n(memory, words->size(), kUntouched);
  new (words->data()) InMemory(reinterpret_cast<InMemory (*)()>(function)());
  if (std::all_of(memory, memory + words->size(),
                  [](uint32_t word) { return word == kUntouched; })) {
    const InRegisters small = reinterpret_cast<InRegisters (*)()>(function)();
    std::memcpy(words->data(), &small, sizeof(small));
  }
  // What follows a short struct reads as zero.
  std::replace(words->begin(), words->end(), kUntouched, uint32_t{0});
  return words;
}

// TFLite's own delegates each have such a set of functions.
struct OwnFunctions {
  std::string create;
  std::string destroy;
  std::string defaults;  // If empty, `create` gets null.
  // Which word of the options struct an option sets.
  absl::StatusOr<size_t> (*word_of)(const std::string& key, const OptionWords& defaults);
};

absl::StatusOr<size_t> WordAtOffset(const std::string& key, const OptionWords& /*defaults*/) {
  size_t offset = 0;
  if (!absl::SimpleAtoi(key, &offset) || offset % sizeof(uint32_t) != 0 ||
      offset >= sizeof(OptionWords)) {
    return InvalidInput("with --create, an option's key is the byte offset of a 32-bit field, not ",
                        key);
  }
  return offset / sizeof(uint32_t);
}

absl::StatusOr<size_t> XnnpackWord(const std::string& key, const OptionWords& defaults) {
  if (key == "num_threads") return 0;
  if (key != "flags") {
    return InvalidInput("the XNNPACK delegate takes num_threads=NUMBER and flags=NUMBER, not ",
                        key);
  }
  // `flags` is the second word, or the third since 2025, and a wrong guess silently turns on fp16.
  // The default flags show which it is.
  if ((defaults[1] == 0) == (defaults[2] == 0)) {
    return InvalidInput("cannot tell where this XNNPACK version keeps its flags");
  }
  return defaults[1] != 0 ? 1 : 2;
}

absl::StatusOr<std::shared_ptr<OptionWords>> ChooseOptions(void* library, const OwnFunctions& names,
                                                           const DelegateOptions& options) {
  if (names.defaults.empty()) {
    if (!options.empty()) return InvalidInput("with --create, --option needs --default-options");
    return nullptr;
  }
  DELCHECK_ASSIGN_OR_RETURN(void* const get_defaults, Find<void>(library, names.defaults));
  std::shared_ptr<OptionWords> chosen = CallForDefaults(get_defaults);
  const OptionWords defaults = *chosen;
  for (const auto& [key, text] : options) {
    DELCHECK_ASSIGN_OR_RETURN(const size_t word, names.word_of(key, defaults));
    int64_t value = 0;
    if (!absl::SimpleAtoi(text, &value) || value < INT32_MIN || value > UINT32_MAX) {
      return InvalidInput("the option ", key, " takes a whole number of 32 bits, not ", text);
    }
    (*chosen)[word] = static_cast<uint32_t>(value);
  }
  return chosen;
}

absl::StatusOr<DelegatePtr> CreateWith(const OwnFunctions& names, void* library,
                                       const DelegateOptions& options) {
  DELCHECK_ASSIGN_OR_RETURN(auto* const create,
                            Find<TfLiteDelegate*(const void*)>(library, names.create));
  DELCHECK_ASSIGN_OR_RETURN(auto* const destroy, Find<DestroyFunction>(library, names.destroy));
  DELCHECK_ASSIGN_OR_RETURN(const auto chosen, ChooseOptions(library, names, options));
  return Own(create(chosen.get()), destroy, chosen);
}

absl::StatusOr<DelegatePtr> CreateByName(void* library, DelegateOptions options) {
  const OwnFunctions names = {Take(kCreateOption, options).value_or(""),
                              Take(kDestroyOption, options).value_or(""),
                              Take(kDefaultsOption, options).value_or(""), WordAtOffset};
  if (names.create.empty() || names.destroy.empty()) {
    return InvalidInput("a library's own functions need both --create and --destroy");
  }
  return CreateWith(names, library, options);
}

absl::StatusOr<DelegatePtr> Create(void* library, DelegateOptions options) {
  const std::optional<std::string> no_callback = Take(kNoCallbackOption, options);
  const auto given = [&options](const char* key) {
    return absl::c_any_of(options, [key](const auto& option) { return option.first == key; });
  };
  if (given(kCreateOption) || given(kDestroyOption) || given(kDefaultsOption)) {
    return CreateByName(library, options);
  }
  if (given(kSettingsOption)) return CreateStable(library, options);
  if (AddressOf(library, kPluginSymbol) != nullptr)
    return CreatePlugin(library, options, !no_callback);
  if (AddressOf(library, kStableSymbol) != nullptr) return CreateStable(library, options);
  // XNNPACK is last, because a vendor's library may hold all of TFLite beside its own delegate.
  if (DefinesItself(library, kXnnpackSymbol)) {
    return CreateWith({kXnnpackSymbol, "TfLiteXNNPackDelegateDelete",
                       "TfLiteXNNPackDelegateOptionsDefault", XnnpackWord},
                      library, options);
  }
  return InvalidInput("it is not a delegate: it exports none of ", kPluginSymbol, ", ",
                      kStableSymbol, ", ", kXnnpackSymbol, ", ", kAcceleratorSymbol,
                      "; if it has functions of its own, name them with --create and --destroy");
}

void NoteImportsFromHost(void* library, const std::string& path) {
  for (const std::string& name : ImportsOf(path)) {
    if (!absl::StartsWith(name, "TfLite") || dlsym(library, name.c_str()) != nullptr) continue;
    Doubts().notes.push_back(absl::StrCat(std::filesystem::path(path).filename().string(),
                                          " takes ", name,
                                          " from its host. LiteRT's Python package does not export "
                                          "it, and so cannot load this plugin"));
    return;
  }
}

}  // namespace

LoadingDoubts& Doubts() {
  static auto* const doubts = new LoadingDoubts;
  return *doubts;
}

void* LoadLibrary(const std::string& path) {
  // TFLite's loader of stable delegates sets this first, so that one can find files beside itself.
  setenv("TFLITE_STABLE_DELEGATE_LIBRARY_PATH", std::filesystem::path(path).parent_path().c_str(),
         /*overwrite=*/1);
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

absl::StatusOr<DelegateFactory> OpenDelegateLibrary(const std::string& path) {
  void* library = LoadLibrary(path);
  if (library == nullptr) {
    const std::string refusal = dlerror();
    // Lazily, as TFLite's plugin loader does: a function that is never called need not exist.
    library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library != nullptr)
      Doubt({Rule::kUndefinedSymbol, ExplainUndefinedSymbol(refusal).value_or(refusal)});
  }
  if (library == nullptr) {
    const std::string complaint = dlerror();
    return absl::FailedPreconditionError(ExplainUndefinedSymbol(complaint).value_or(complaint));
  }
  if (dlsym(library, kPluginSymbol) != nullptr) NoteImportsFromHost(library, path);
  return [library](const DelegateOptions& options) { return Create(library, options); };
}

std::optional<std::string> ExplainUndefinedSymbol(const std::string& text) {
  // "/path/libx.so: undefined symbol: _ZN6tflite3LogEv, version V1"
  const std::string mark = ": undefined symbol: ";
  const size_t at = text.rfind(mark);
  if (at == std::string::npos) return std::nullopt;
  const size_t start = at + mark.size();
  const std::string symbol = text.substr(start, text.find_first_of(", \n", start) - start);
  const std::string library = std::filesystem::path(text.substr(0, at)).filename();
  // Clang leaves the runtime to the program, unless it is told otherwise.
  if (absl::StartsWith(symbol, "__asan_")) {
    return absl::StrCat(library,
                        " needs AddressSanitizer's runtime; link it with -shared-libasan "
                        "and -Wl,-rpath,$(clang -print-runtime-dir)");
  }
  return absl::StrCat(library, " needs ", Demangled(symbol),
                      ", which no loaded library defines; link the delegate with the library that "
                      "has it (libtensorflowlite.so for TFLite's own), or name that in LD_PRELOAD");
}

}  // namespace delcheck
