// A host is one file and one row. This one has a device that runs whole graphs of fixed shapes, and
// nothing else.

#include <memory>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"
#include "harness/cases/rules.h"
#include "harness/cases/run_config.h"
#include "harness/execute/hosts.h"
#include "harness/report/console.h"
#include "harness/report/report.h"
#include "suites/suite.h"
#include "tests/support/environment.h"
#include "tests/support/scripted.h"
#include "workflows/run.h"
#include "workflows/settings.h"

namespace delcheck {
namespace {

class ToyExecutor : public Executor {
 public:
  ToyExecutor(const RunConfig& config, Abilities can)
      : is_broken_(config.delegate.name == "broken"), can_(std::move(can)) {}

  absl::StatusOr<Observation> Start(double /*budget_seconds*/) override { return Observation(); }
  void Restart() override {}
  const Abilities& abilities() const override { return can_; }

  Observation Run(const Case& test_case, const Deadline& /*deadline*/) override {
    EXPECT_FALSE(WhyNot(can_, test_case));
    Observation observation = RightObservation(test_case);
    for (StepResult& step : observation.steps) {
      if (is_broken_ && !step.outputs.empty()) absl::c_fill(step.outputs.front().bytes, 0);
    }
    return observation;
  }

 private:
  const bool is_broken_;
  const Abilities can_;
};

class ToyHostTest : public ::testing::Test {
 protected:
  ToyHostTest() {
    Abilities can{{Step::Kind::kResize, Step::Kind::kSwapBuffers}, false, false, false};
    can.limit = "the toy only runs";
    AllHosts().push_back(
        {"toy", "toy", can,
         [](const RunConfig& config, const Abilities& abilities) -> std::unique_ptr<Executor> {
           return std::make_unique<ToyExecutor>(config, abilities);
         }});
  }
  ~ToyHostTest() override { AllHosts().pop_back(); }

  Report Check(const std::string& delegate) const {
    const Arguments arguments = {{"DELEGATE", {delegate}},
                                 {"--host", {"toy"}},
                                 {"--level", {"quick"}},
                                 {"--op", {"CONV_2D", "ADD"}},
                                 {"--out", {out_.path()}},
                                 // The toy keeps no state from run to run.
                                 {"--exclude", {"partitioning/variable/*"}}};
    return CheckDelegate(ParseSettings(arguments).value()).value();
  }

  ScratchDir out_;
};

TEST_F(ToyHostTest, EverySuiteRunsOnItOrSaysWhyNot) {
  const Report report = Check("sound");
  EXPECT_TRUE(report.Passed()) << RenderSummary(report, "");
  EXPECT_EQ(report.settings.host, "toy");
  for (const Suite& suite : AllSuites()) {
    const Tally& tally = report.suites.at(suite.name);
    EXPECT_EQ(tally.passed > 0, suite.name != std::string("pairwise")) << suite.name;
  }
  EXPECT_GT(report.suites.at("pairwise").not_run, 0);
  for (const ReportedGap& each : report.gaps) {
    EXPECT_TRUE(each.outcome == Outcome::kUnjudged || each.gap.why == "the toy only runs")
        << each.gap.why;
  }
}

TEST_F(ToyHostTest, ItsFailuresAreReducedAndReplayOnIt) {
  const Report report = Check("broken");
  EXPECT_EQ(report.findings.at(0).finding.rule, Rule::kWrongValue);
  EXPECT_THAT(report.findings.at(0).replay, ::testing::HasSubstr("--host toy"));
}

}  // namespace
}  // namespace delcheck
