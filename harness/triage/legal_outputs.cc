#include "harness/triage/legal_outputs.h"

#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/compare.h"
#include "harness/judge/oracle.h"

namespace delcheck {
namespace {

Array Stacked(Shape shape, std::vector<double> exact, const std::vector<double>& lowest,
              const std::vector<double>& highest) {
  shape.insert(shape.begin(), 3);
  exact.insert(exact.end(), lowest.begin(), lowest.end());
  exact.insert(exact.end(), highest.begin(), highest.end());
  return MakeArray(kTfLiteFloat64, std::move(shape), exact);
}

std::vector<Array> Exactly(const std::vector<Array>& recorded) {
  std::vector<Array> outputs;
  for (const Array& output : recorded) {
    const std::vector<double> numbers = ToNumbers(output);
    outputs.push_back(Stacked(output.shape, numbers, numbers, numbers));
  }
  return outputs;
}

// Of the oracle's latest run. Empty if an output holds no numbers.
std::vector<Array> Intervals(Oracle& oracle, const Graph& graph, std::vector<bool>& judged) {
  std::vector<Array> outputs;
  for (const int tensor : graph.outputs) {
    const Expectation* expected = oracle.ExpectationOf(tensor);
    if (expected == nullptr) return {};
    if (RefusesPlainlyWrong(*expected)) judged[outputs.size()] = true;
    outputs.push_back(
        Stacked(expected->shape, expected->exact, expected->lowest, expected->highest));
  }
  return outputs;
}

}  // namespace

LegalOutputs FindLegalOutputs(const Case& test_case, const Acceptance& acceptance) {
  const Graph& graph = test_case.model.graphs.front();
  const bool has_state = HasState(test_case.model);
  StepResult went_well;
  went_well.delegated = true;

  LegalOutputs legal;
  std::map<int, Oracle> oracles;     // By interpreter.
  std::map<int, size_t> run_of_set;  // Without state, only the inputs matter.
  std::vector<bool> judged(graph.outputs.size());
  for (const Step& step : test_case.steps) {
    std::optional<size_t>& run = legal.run_of_step.emplace_back();
    if (step.kind == Step::Kind::kRestart) oracles.clear();
    if (step.kind == Step::Kind::kClose) oracles.erase(step.interpreter);
    const auto known = oracles.find(step.interpreter);
    if (known != oracles.end() && ResetsVariables(step, went_well)) known->second.ResetVariables();
    if (!step.invokes()) continue;
    const size_t set = step.input_set;
    if (!has_state && run_of_set.count(step.input_set) > 0) {
      run = run_of_set[step.input_set];
      continue;
    }

    std::vector<Array> outputs;
    if (acceptance.exact && set < test_case.recorded_outputs.size()) {
      outputs = Exactly(test_case.recorded_outputs[set]);
      if (!outputs.empty()) judged.assign(judged.size(), true);
    }
    Oracle& oracle =
        oracles.try_emplace(step.interpreter, test_case.model, acceptance.arithmetic).first->second;
    if (outputs.empty() && oracle.Run(test_case.input_sets[set]).ok())
      outputs = Intervals(oracle, graph, judged);
    if (outputs.empty()) break;
    run = run_of_set[step.input_set] = legal.runs.size();
    legal.runs.push_back(std::move(outputs));
  }
  const bool followed = !test_case.steps.empty() &&
                        legal.run_of_step.size() == test_case.steps.size() &&
                        (legal.run_of_step.back() || !test_case.steps.back().invokes());
  legal.is_telling = followed && (legal.runs.empty() || !absl::c_linear_search(judged, false));
  legal.run_of_step.resize(test_case.steps.size());
  return legal;
}

}  // namespace delcheck
