// Opens a delegate's shared library and recognises it by what it exports.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/delegate_spec.h"
#include "harness/cases/finding.h"
#include "interpreter_shim/runtime/runtime_options.h"

namespace delcheck {

using DelegateFactory = std::function<absl::StatusOr<DelegatePtr>(const DelegateOptions&)>;

inline constexpr char kPluginSymbol[] = "tflite_plugin_create_delegate";
inline constexpr char kStableSymbol[] = "TFL_TheStableDelegate";
inline constexpr char kAcceleratorSymbol[] = "LiteRtAcceleratorImpl";

// Options that say how to create a delegate, and are not passed on to it. As options, they reach
// every worker, report and replay command that the delegate's name reaches.
inline constexpr char kSettingsOption[] = "delcheck.settings";  // A stable delegate's JSON.
inline constexpr char kCreateOption[] = "delcheck.create";      // These three name functions.
inline constexpr char kDestroyOption[] = "delcheck.destroy";
inline constexpr char kDefaultsOption[] = "delcheck.default_options";

inline constexpr char kNoCallbackOption[] = "delcheck.no_error_callback";  // A plugin gets null.

// What loading has shown that a real loader would not put up with.
struct LoadingDoubts {
  std::vector<Finding> findings;
  bool used_error_callback = false;  // While it succeeded. It may or may not test for null first.
  std::vector<std::string> notes;
};

// Of all that this process has opened and created.
LoadingDoubts& Doubts();

// The first step of the next function, which may be taken early. Null if a symbol is missing.
void* LoadLibrary(const std::string& path);

// The library is never closed: drivers leave threads and exit handlers behind. Call this only in
// a process that can be lost.
absl::StatusOr<DelegateFactory> OpenDelegateLibrary(const std::string& path);

// If `text` has the dynamic linker's complaint of an undefined symbol: its name, and what to do.
std::optional<std::string> ExplainUndefinedSymbol(const std::string& text);

}  // namespace delcheck
