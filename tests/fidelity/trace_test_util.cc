#include "tests/fidelity/trace_test_util.h"

#include <dlfcn.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "interpreter_shim/abi/plugin.h"
#include "tests/fidelity/tracer_config.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

bool LinesAgree(absl::string_view real, absl::string_view shim) {
  if (real == shim) return true;
  int needed = 0;
  int room = 0;
  return absl::ConsumePrefix(&real, kRoomLine) && absl::SimpleAtoi(real, &needed) &&
         absl::ConsumePrefix(&shim, kRoomLine) && absl::SimpleAtoi(shim, &room) && room >= needed;
}

}  // namespace

TracingPlugin::TracingPlugin(const std::string& target)
    : path_(PluginPath(target)), library_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

template <typename Function>
Function& TracingPlugin::Import(const char* name) const {
  return *reinterpret_cast<Function*>(dlsym(library_, name));
}

DelegatePtr TracingPlugin::NewDelegate(
    const std::vector<std::pair<const char*, int>>& options) const {
  std::vector<std::string> texts;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  texts.reserve(options.size());
  for (const auto& [key, value] : options) {
    keys.push_back(key);
    values.push_back(texts.emplace_back(std::to_string(value)).c_str());
  }
  auto& create = Import<decltype(tflite_plugin_create_delegate)>("tflite_plugin_create_delegate");
  return {create(keys.data(), values.data(), keys.size(), nullptr),
          &Import<decltype(tflite_plugin_destroy_delegate)>("tflite_plugin_destroy_delegate")};
}

std::string TracingPlugin::TakeTrace() const {
  return Import<decltype(delcheck_take_trace)>("delcheck_take_trace")();
}

std::string FirstDifference(const std::string& real, const std::string& shim) {
  std::vector<absl::string_view> real_lines = absl::StrSplit(real, '\n');
  std::vector<absl::string_view> shim_lines = absl::StrSplit(shim, '\n');
  const size_t count = std::max(real_lines.size(), shim_lines.size());
  real_lines.resize(count, "(end)");
  shim_lines.resize(count, "(end)");
  absl::string_view step;
  absl::string_view call;
  for (size_t line = 0; line < count; ++line) {
    if (!LinesAgree(real_lines[line], shim_lines[line])) {
      return absl::StrCat("line ", line + 1, ", ", step, ", ", call, "\n  real: ", real_lines[line],
                          "\n  shim: ", shim_lines[line]);
    }
    if (!absl::StartsWith(real_lines[line], " ")) call = real_lines[line];
    if (absl::StartsWith(real_lines[line], ">")) step = real_lines[line];
  }
  return "";
}

}  // namespace delcheck
