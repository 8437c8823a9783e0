#include "suites/numeric.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "graphs/catalog.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

absl::StatusOr<Case> Build(const OperatorCase& definition, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildSample(definition, seed));
  Case test_case;
  test_case.model = std::move(sample.model);
  test_case.input_sets = std::move(sample.input_sets);
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  // Nodes before the last only unpack its constants.
  test_case.focus = {static_cast<int>(test_case.model.graphs.front().nodes.size()) - 1};
  test_case.extreme = definition.extreme;
  return test_case;
}

}  // namespace

std::vector<PlannedCase> PlanNumeric(const SuiteRequest& request) {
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
