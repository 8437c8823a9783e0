// Each operator alone, against its exact result.
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "graphs/catalog.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/planner.h"

namespace delcheck {
namespace {

absl::StatusOr<Case> Build(const OperatorCase& definition, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildSample(definition, seed));
  Case test_case = OneOperatorCase(std::move(sample));
  test_case.extreme = definition.extreme;
  return test_case;
}

}  // namespace

std::vector<PlannedCase> PlanNumeric(const SuiteRequest& request, const Profile& /*profile*/) {
  // Sorting by this takes one case from each operator and type in turn, lower levels first.
  using Turn = std::tuple<bool, Level, int>;
  std::multimap<Turn, PlannedCase> ordered;

  for (const TfLiteBuiltinOperator op : request.ops.empty() ? OperatorsWithCases() : request.ops) {
    std::map<std::pair<std::string, Level>, int> taken;
    for (NamedCase& named : CasesOf(op, request.level)) {
      OperatorCase& definition = named.definition;
      CaseLabel label{"numeric/" + named.name, OperatorName(op), TypeLabel(definition)};
      const Turn turn{definition.extreme, definition.level,
                      taken[{label.type, definition.level}]++};
      auto build = [definition = std::move(definition), seed = request.seed] {
        return Build(definition, seed);
      };
      ordered.emplace(turn, PlannedCase{std::move(label), std::move(build)});
    }
  }

  std::vector<PlannedCase> plan;
  plan.reserve(ordered.size());
  for (auto& [turn, planned] : ordered) plan.push_back(std::move(planned));
  return plan;
}

}  // namespace delcheck
