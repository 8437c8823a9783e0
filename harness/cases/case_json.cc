#include "harness/cases/case_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/json_text.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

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
  Step step;
  step.kind = Named(in.at("do"), kStepNames);
  step.slot = NumberAt(in, "slot", kSubjectSlot);
  step.input_set = NumberAt(in, "input_set", 0);
  step.interpreter = NumberAt(in, "interpreter", 0);
  step.layout = Named(in.value("layout", "apart"), kLayoutNames);
  step.may_fail = in.value("may_fail", false);
  step.on_other_thread = in.value("on_other_thread", false);
  return step;
}

InjectedFailure FailureFromJson(const json& in) {
  const std::optional<HostCall::Kind> call = ParseHostCall(in.at("call"));
  if (!call) throw std::invalid_argument("'injected_failure' names no call of the context");
  return {*call, NumberAt(in, "nth", 1)};
}

}  // namespace

json SpecToJson(const DelegateSpec& spec) {
  json out;
  out["name"] = spec.name;
  out["options"] = spec.options;
  return out;
}

DelegateSpec SpecFromJson(const json& in) {
  return {in.at("name"), in.value("options", DelegateOptions())};
}

json ScriptToJson(const Case& test_case) {
  json out;
  json& steps = out["steps"] = json::array();
  for (const Step& step : test_case.steps) steps.push_back(StepToJson(step));
  for (const DelegateSpec& spec : test_case.neighbours) {
    out["neighbours"].push_back(SpecToJson(spec));
  }
  if (const auto& failure = test_case.injected_failure) {
    out["injected_failure"]["call"] = HostCallName(failure->call);
    out["injected_failure"]["nth"] = failure->nth;
  }
  if (!test_case.focus.empty()) out["focus"] = test_case.focus;
  if (test_case.extreme) out["extreme"] = true;
  if (!test_case.strict) out["strict"] = false;
  if (!test_case.poisons_dims) out["poisons_dims"] = false;
  if (test_case.loop_start) out["loop_start"] = *test_case.loop_start;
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
  test_case.extreme = in.value("extreme", false);
  test_case.strict = in.value("strict", true);
  test_case.poisons_dims = in.value("poisons_dims", true);
  if (in.contains("loop_start")) test_case.loop_start = NumberAt(in, "loop_start", 0);
}

std::string Digest(const Case& test_case) {
  std::string parts = JsonText(ScriptToJson(test_case)) + Digest(SerializeModel(test_case.model));
  for (const std::vector<Array>& inputs : test_case.input_sets) {
    for (const Array& input : inputs) parts += ShapeText(input.shape) + Digest(input.bytes);
  }
  return Digest(parts);
}

}  // namespace delcheck
