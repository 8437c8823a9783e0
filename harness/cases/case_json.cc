#include "harness/cases/case_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/json_text.h"
#include "harness/cases/secrets.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

constexpr int kCaseFormat = 1;

constexpr std::pair<Step::Kind, const char*> kStepNames[] = {
    {Step::Kind::kApply, "apply"},
    {Step::Kind::kAllocate, "allocate"},
    {Step::Kind::kResize, "resize"},
    {Step::Kind::kInvoke, "invoke"},
    {Step::Kind::kInvokeWithFallback, "invoke-with-fallback"},
    {Step::Kind::kRemoveDelegates, "remove-delegates"},
    {Step::Kind::kReleaseMemory, "release-memory"},
    {Step::Kind::kSwapBuffers, "swap-buffers"},
    {Step::Kind::kKeepOnDevice, "keep-on-device"},
    {Step::Kind::kClose, "close"},
    {Step::Kind::kRestart, "restart"},
    {Step::Kind::kRunOtherWeights, "run-other-weights"},
    {Step::Kind::kRunAlongside, "run-alongside"},
};

constexpr std::pair<TensorLayout, const char*> kLayoutNames[] = {
    {TensorLayout::kApart, "apart"},
    {TensorLayout::kReuse, "reuse"},
    {TensorLayout::kTightest, "tightest"},
};

template <typename Value, size_t Size>
const char* NameOf(Value value, const std::pair<Value, const char*> (&names)[Size]) {
  const auto is_it = [value](const auto& entry) { return entry.first == value; };
  return std::find_if(std::begin(names), std::end(names), is_it)->second;
}

template <typename Value, size_t Size>
Value Named(const std::string& text, const std::pair<Value, const char*> (&names)[Size]) {
  for (const auto& [value, name] : names) {
    if (text == name) return value;
  }
  throw std::invalid_argument("'" + text + "' has no meaning in a step");
}

// The library would wrap a large number round, and cut off a fraction.
int WholeNumber(const json& value, const char* key) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > std::numeric_limits<int>::max() || number != std::floor(number)) {
    throw std::invalid_argument(absl::StrCat("'", key, "' should be a count or an index"));
  }
  return static_cast<int>(number);
}

int NumberAt(const json& in, const char* key, int absent) {
  return in.contains(key) ? WholeNumber(in[key], key) : absent;
}

// The library's own complaint would not name the key.
template <typename Value>
Value At(const json& in, const char* key, std::optional<Value> absent = {}) {
  try {
    return absent && !in.contains(key) ? *absent : in.at(key).get<Value>();
  } catch (const json::exception& error) {
    throw std::invalid_argument(
        absl::StrCat("'", key, "' is missing or of the wrong type: ", error.what()));
  }
}

// Within two changes, or two letters swapped.
bool IsMisspelt(const std::string& key, const std::string& known) {
  std::vector<size_t> row(known.size() + 1);
  absl::c_iota(row, 0);
  for (const char letter : absl::AsciiStrToLower(key)) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter != known[i - 1])}));
    }
  }
  return row.back() <= (known.size() > 4 ? 2 : 1) || absl::c_is_permutation(key, known);
}

// A misspelt key would leave its part of the case out in silence. Any other is the user's remark.
void RefuseMisspeltKeys(const json& in, const std::vector<std::string>& keys) {
  if (!in.is_object())
    throw std::invalid_argument(absl::StrCat("an object with '", keys.front(), "' was expected"));
  for (const auto& item : in.items()) {
    if (absl::c_linear_search(keys, item.key())) continue;
    for (const std::string& known : keys) {
      if (!IsMisspelt(item.key(), known)) continue;
      throw std::invalid_argument(
          absl::StrCat("there is no key '", item.key(), "'; is it '", known, "'?"));
    }
  }
}

// Not a copy, which would recurse as deeply as the text nests.
const json& ListAt(const json& in, const char* key) {
  static const json empty = json::array();
  const json& list = in.contains(key) ? in[key] : empty;
  if (!list.is_array()) throw std::invalid_argument(absl::StrCat("'", key, "' should be a list"));
  return list;
}

json StepToJson(const Step& step) {
  json out;
  out["do"] = NameOf(step.kind, kStepNames);
  if (step.slot != kSubjectSlot) out["slot"] = step.slot;
  if (step.input_set != 0) out["input_set"] = step.input_set;
  if (step.interpreter != 0) out["interpreter"] = step.interpreter;
  if (step.layout != TensorLayout::kApart) out["layout"] = NameOf(step.layout, kLayoutNames);
  if (step.may_fail) out["may_fail"] = true;
  if (step.on_other_thread) out["on_other_thread"] = true;
  return out;
}

Step StepFromJson(const json& in) {
  RefuseMisspeltKeys(
      in, {"do", "slot", "input_set", "interpreter", "layout", "may_fail", "on_other_thread"});
  Step step;
  step.kind = Named(At<std::string>(in, "do"), kStepNames);
  step.slot = NumberAt(in, "slot", kSubjectSlot);
  step.input_set = NumberAt(in, "input_set", 0);
  step.interpreter = NumberAt(in, "interpreter", 0);
  step.layout = Named(At<std::string>(in, "layout", "apart"), kLayoutNames);
  step.may_fail = At<bool>(in, "may_fail", false);
  step.on_other_thread = At<bool>(in, "on_other_thread", false);
  return step;
}

InjectedFailure FailureFromJson(const json& in) {
  RefuseMisspeltKeys(in, {"call", "nth"});
  const std::optional<HostCall::Kind> call = ParseHostCall(At<std::string>(in, "call"));
  if (!call) throw std::invalid_argument("'injected_failure' names no call of the context");
  return {*call, NumberAt(in, "nth", 1)};
}

}  // namespace

DelegateSpec SpecFromJson(const json& in) {
  RefuseMisspeltKeys(in, {"name", "options"});
  return {At<std::string>(in, "name"), At<DelegateOptions>(in, "options", DelegateOptions())};
}

std::vector<std::string> StepNames() {
  std::vector<std::string> names(std::size(kStepNames));
  for (const auto& [kind, name] : kStepNames) names[static_cast<size_t>(kind)] = name;
  return names;
}

json ConditionsToJson(const Case& test_case) {
  json out;
  for (const DelegateSpec& spec : test_case.neighbours) {
    out["neighbours"].push_back({{"name", spec.name}, {"options", spec.options}});
  }
  if (const auto& failure = test_case.injected_failure) {
    out["injected_failure"] = {{"call", HostCallName(failure->call)}, {"nth", failure->nth}};
  }
  if (test_case.extreme) out["extreme"] = true;
  if (!test_case.strict) out["strict"] = false;
  if (!test_case.poisons_dims) out["poisons_dims"] = false;
  if (test_case.inspects_loading) out["inspects_loading"] = true;
  if (test_case.timed) out["timed"] = true;
  if (test_case.loop_start) out["loop_start"] = *test_case.loop_start;
  return out;
}

json ScriptToJson(const Case& test_case) {
  json out = ConditionsToJson(test_case);
  json& steps = out["steps"] = json::array();
  for (const Step& step : test_case.steps) steps.push_back(StepToJson(step));
  if (!test_case.focus.empty()) out["focus"] = test_case.focus;
  return out;
}

void ScriptFromJson(const json& in, Case& test_case) {
  for (const json& step : ListAt(in, "steps")) {
    test_case.steps.push_back(StepFromJson(step));
  }
  for (const json& spec : ListAt(in, "neighbours")) {
    test_case.neighbours.push_back(SpecFromJson(spec));
  }
  if (in.contains("injected_failure")) {
    test_case.injected_failure = FailureFromJson(in["injected_failure"]);
  }
  for (const json& node : ListAt(in, "focus"))
    test_case.focus.push_back(WholeNumber(node, "focus"));
  test_case.extreme = At<bool>(in, "extreme", false);
  test_case.strict = At<bool>(in, "strict", true);
  test_case.poisons_dims = At<bool>(in, "poisons_dims", true);
  test_case.inspects_loading = At<bool>(in, "inspects_loading", false);
  test_case.timed = in.contains("timed") && in["timed"] == true;
  if (in.contains("loop_start")) test_case.loop_start = NumberAt(in, "loop_start", 0);
}

void CaseFileFromJson(const json& in, Case& test_case) {
  RefuseMisspeltKeys(
      in, {"steps", "format", "id", "operator", "type", "neighbours", "injected_failure", "focus",
           "extreme", "strict", "poisons_dims", "inspects_loading", "loop_start"});
  if (At<double>(in, "format", kCaseFormat) > kCaseFormat)
    throw std::invalid_argument("it was written by a newer delcheck");
  CaseLabel& label = test_case.label;
  label.id = At<std::string>(in, "id", label.id);
  label.op = At<std::string>(in, "operator", label.op);
  label.type = At<std::string>(in, "type", label.type);
  ScriptFromJson(in, test_case);
}

json CaseFileToJson(Case test_case) {
  for (DelegateSpec& neighbour : test_case.neighbours)
    Secrets(neighbour.options).Mask(neighbour.options);
  json out = ScriptToJson(test_case);
  out["format"] = kCaseFormat;
  out["id"] = test_case.label.id;
  out["operator"] = test_case.label.op;
  out["type"] = test_case.label.type;
  return out;
}

std::string Digest(const Case& test_case) {
  const ModelParts file = SerializeInParts(test_case.model);
  std::string parts = JsonText(ScriptToJson(test_case)) + Digest(file.flatbuffer);
  for (const auto& [position, bytes] : file.appended) {
    parts += Digest(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    bytes.Evict();
  }
  for (const std::vector<Array>& inputs : test_case.input_sets) {
    for (const Array& input : inputs) parts += ShapeText(input.shape) + Digest(input.bytes);
  }
  return Digest(parts);
}

}  // namespace delcheck
