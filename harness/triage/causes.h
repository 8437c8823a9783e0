// Sorts failures by their likely cause, from nothing but the results of a run.
//
// Most rules name a cause by themselves, so all their failures are one group. A wrong value, a
// refusal or a crash is only a symptom, which unrelated defects can share. Those start as one group
// for each operator. A group is split where two conditions tell its cases from the passing ones
// far better than one does, and groups are merged only where the other operators bear that out.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case_result.h"
#include "harness/cases/traits.h"

namespace delcheck {

struct Failure {
  size_t result = 0;  // Its position among the run's results.
  const Finding* finding = nullptr;
};

// The family of the rule, and for a refusal or a death, where it came and what the delegate said.
using Symptom = std::pair<Rule, std::string>;
Symptom SymptomOf(const Finding& finding);

struct Cause {
  std::vector<Failure> failures;  // The one that shows it best comes first.
  // Those that every failing case holds, if there are any, and otherwise all that they hold.
  std::set<std::string> operators;
  bool spans_operators = false;  // No operator is in every case.
  // The cases to tell its condition from, in the same order. Graphs that merely hold a faulty
  // operator are left out, because their ids do not give its operands.
  std::vector<CaseTraits> examples;
  // Its graphs share nothing but the symptom, so only their reduction can tell what goes together.
  bool may_be_several = false;
};

// Of failures that are known to belong together.
Cause CauseOf(std::vector<Failure> failures, const std::vector<CaseResult>& results);

// Errors first, then the most frequent. Graphs that stop come after the operators that may explain
// them.
std::vector<Cause> GroupByCause(const std::vector<Failure>& failures,
                                const std::vector<CaseResult>& results, Evidence& evidence);

}  // namespace delcheck
