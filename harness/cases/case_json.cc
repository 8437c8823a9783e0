#include "harness/cases/case_json.h"

#include <stdexcept>
#include <string>
#include <utility>

#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

constexpr std::pair<Step::Kind, const char*> kStepNames[] = {
    {Step::Kind::kApply, "apply"},
    {Step::Kind::kAllocate, "allocate"},
    {Step::Kind::kResize, "resize"},
    {Step::Kind::kInvoke, "invoke"},
};

json StepToJson(const Step& step) {
  json out;
  for (const auto& [kind, name] : kStepNames) {
    if (kind == step.kind) out["do"] = name;
  }
  if (step.slot != kSubjectSlot) out["slot"] = step.slot;
  if (step.input_set != 0) out["input_set"] = step.input_set;
  return out;
}

Step::Kind ParseStepKind(const std::string& text) {
  for (const auto& [kind, name] : kStepNames) {
    if (text == name) return kind;
  }
  throw std::invalid_argument("unknown step '" + text + "'");
}

Step StepFromJson(const json& in) {
  Step step;
  step.kind = ParseStepKind(in.at("do"));
  step.slot = in.value("slot", kSubjectSlot);
  step.input_set = in.value("input_set", 0);
  return step;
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
  if (!test_case.focus.empty()) out["focus"] = test_case.focus;
  if (test_case.extreme) out["extreme"] = true;
  if (!test_case.strict) out["strict"] = false;
  return out;
}

void ScriptFromJson(const json& in, Case& test_case) {
  for (const json& step : in.value("steps", json::array())) {
    test_case.steps.push_back(StepFromJson(step));
  }
  for (const json& spec : in.value("neighbours", json::array())) {
    test_case.neighbours.push_back(SpecFromJson(spec));
  }
  test_case.focus = in.value("focus", std::vector<int>());
  test_case.extreme = in.value("extreme", false);
  test_case.strict = in.value("strict", true);
}

std::string JsonText(const json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

}  // namespace delcheck
