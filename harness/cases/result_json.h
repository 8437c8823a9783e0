// The JSON form of results, for reports, journals and workers alike.
#pragma once

#include <string>
#include <vector>

#include "harness/cases/case_result.h"
#include "harness/cases/finding.h"
#include "harness/cases/gap.h"
#include "harness/cases/rules.h"

namespace delcheck {

inline std::vector<std::string> NamesOf(Rule /*unused*/) {
  std::vector<std::string> ids;
  for (const RuleInfo& info : AllRules()) ids.emplace_back(info.id);
  return ids;
}
inline std::vector<std::string> NamesOf(Severity /*unused*/) { return {"warning", "error"}; }
inline std::vector<std::string> NamesOf(Outcome /*unused*/) {
  return {"passed", "failed", "declined", "known", "not-run", "unjudged"};
}
inline std::vector<std::string> NamesOf(GapCause /*unused*/) {
  return {"host-failed", "interrupted",  "budget",   "device-down", "after-deaths", "cannot-apply",
          "others-fail", "no-reference", "compiler", "no-memory",   "not-planned",  "loose-bounds"};
}

template <typename Visit>
void Fields(Gap& gap, Visit& field) {
  field("cause", gap.cause);
  field("why", gap.why);
  field("example", gap.example);
}

template <typename Visit>
void Fields(Mismatch& mismatch, Visit& field) {
  field("position", mismatch.coordinates);
  field("expected", mismatch.expected);
  field("lowest", mismatch.lowest);
  field("highest", mismatch.highest);
  field("actual", mismatch.actual);
  field("wrong_elements", mismatch.wrong_elements);
  field("elements", mismatch.elements);
}

template <typename Visit>
void Fields(Finding& finding, Visit& field) {
  field.Required("rule", finding.rule);
  field.Required("severity", finding.severity);
  field("node", finding.node);
  field("tensor", finding.tensor);
  field("step", finding.step);
  field("message", finding.message);
  field("detail", finding.detail);
  field("log", finding.log);
  field("mismatch", finding.mismatch);
}

template <typename Visit>
void Fields(CaseResult& result, Visit& field) {
  field.Required("case", result.label.id);
  field("operator", result.label.op);
  field("type", result.label.type);
  field.Required("outcome", result.outcome);
  field("findings", result.findings);
  field("gap", result.gap);
  field("worker_died", result.worker_died);
}

}  // namespace delcheck
