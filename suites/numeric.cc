// Each operator alone, against its exact result.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/priority.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

absl::StatusOr<Case> Build(const NamedCase& named, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildSample(named, seed));
  Case test_case = OneOperatorCase(std::move(sample));
  test_case.extreme = named.definition.extreme;
  return test_case;
}

// The cases of one operator and type.
struct Strand {
  std::vector<PlannedCase> ordinary;
  std::vector<PlannedCase> extreme;
};

std::map<std::string, Strand> StrandsOf(TfLiteBuiltinOperator op, const SuiteRequest& request) {
  std::vector<NamedCase> cases = CasesOf(op, request.level);
  std::stable_sort(cases.begin(), cases.end(), [](const NamedCase& a, const NamedCase& b) {
    return a.definition.level < b.definition.level;
  });
  std::map<std::string, Strand> strands;
  for (NamedCase& named : cases) {
    const bool extreme = named.definition.extreme;
    PlannedCase planned = NumericCase(std::move(named), request.seed);
    Strand& strand = strands[planned.label.type];
    (extreme ? strand.extreme : strand.ordinary).push_back(std::move(planned));
  }
  return strands;
}

}  // namespace

PlannedCase NumericCase(NamedCase named, uint64_t seed) {
  const OperatorCase& definition = named.definition;
  CaseLabel label{"numeric/" + named.name, OperatorName(definition.op), TypeLabel(definition)};
  return {std::move(label), [named = std::move(named), seed] { return Build(named, seed); }};
}

// One case of each operator and type comes first. After that they take turns, more often where
// defects are likelier: in the operators with many options, and in those that most delegates
// implement, which nearly all public defect reports are about.
std::vector<PlannedCase> PlanNumeric(const SuiteRequest& request, const Profile& /*profile*/) {
  constexpr size_t kVariedCases = 12;
  constexpr double kWeightOfCommonOperators = 2;
  // Extreme cases come last, since they can only give warnings.
  std::multimap<std::pair<bool, double>, PlannedCase> ordered;
  for (const TfLiteBuiltinOperator op : request.ops.empty() ? OperatorsWithCases() : request.ops) {
    for (auto& [type, strand] : StrandsOf(op, request)) {
      PutVariedFirst(kVariedCases, strand.ordinary);
      const double weight = std::sqrt(1.0 + static_cast<double>(strand.ordinary.size())) *
                            (FindLayer(op) == nullptr ? 1 : kWeightOfCommonOperators);
      for (const bool extreme : {false, true}) {
        double turn = 0;
        for (PlannedCase& planned : extreme ? strand.extreme : strand.ordinary) {
          ordered.emplace(std::pair(extreme, turn++ / weight), std::move(planned));
        }
      }
    }
  }

  std::vector<PlannedCase> plan;
  plan.reserve(ordered.size());
  for (auto& [turn, planned] : ordered) plan.push_back(std::move(planned));
  return plan;
}

}  // namespace delcheck
