// An executor and a clock that do as a test says, and take no time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/executor.h"
#include "harness/cases/reference_outputs.h"
#include "harness/schedule/timekeeper.h"

namespace delcheck {

class ScriptedClock : public Timekeeper {
 public:
  explicit ScriptedClock(std::optional<double> budget_seconds = {})
      : Timekeeper(std::nullopt, budget_seconds) {}
  double seconds() const override { return now; }

  double now = 0;
};

// What a correct delegate that claims every node would show.
inline Observation RightObservation(const Case& test_case) {
  const auto outputs = ReferenceOutputs(test_case).value();
  Observation observation;
  for (const Step& step : test_case.steps) {
    StepResult& result = observation.steps.emplace_back();
    for (int node = 0; node < test_case.model.graphs.front().nodes.size(); ++node) {
      if (step.kind == Step::Kind::kApply) result.claims.push_back({step.slot, 0, {node}});
    }
    result.delegated = true;
    if (step.invokes()) result.outputs = outputs[step.input_set];
  }
  return observation;
}

inline Observation DeathOf(Rule rule) {
  Observation observation;
  observation.findings = {{rule, "it died"}};
  observation.worker_died = true;
  return observation;
}

class ScriptedExecutor : public Executor {
 public:
  using Script = std::function<Observation(const Case&, const Deadline&)>;

  explicit ScriptedExecutor(Script script) : script_(std::move(script)) {}

  absl::StatusOr<Observation> Start(double /*budget_seconds*/) override { return Observation(); }
  Observation Run(const Case& test_case, const Deadline& deadline) override {
    ran.push_back(test_case.label.id);
    ++since_restart;
    return script_(test_case, deadline);
  }
  void Restart() override { since_restart = 0; }
  const Abilities& abilities() const override { return can; }

  Abilities can;
  std::vector<std::string> ran;
  int since_restart = 0;

 private:
  const Script script_;
};

// The smallest case, as one of the numeric suite's.
inline PlannedCase PlannedNeg(const std::string& fields, const std::string& op = "NEG") {
  return {{"numeric/" + op + "/float32/" + fields, op, "float32"}, []() -> absl::StatusOr<Case> {
            Case test_case = SmallestCase();
            test_case.focus = {0};
            return test_case;
          }};
}

}  // namespace delcheck
