#include "harness/triage/triage.h"

#include <functional>

#include "gmock/gmock.h"
#include "harness/cases/case_folder.h"
#include "tests/support/environment.h"
#include "tests/support/scripted.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

class TriageTest : public ::testing::Test {
 protected:
  // Of a run in which the second case crashed.
  Report TriageWith(const std::function<bool(const ScriptedExecutor&)>& crashes,
                    Origin origin = Origin::kSuite) {
    ScriptedExecutor executor([&](const Case& test_case, const Deadline&) {
      return crashes(executor) && executor.ran.back() == plan_[1].label.id
                 ? DeathOf(Rule::kCrash)
                 : RightObservation(test_case);
    });
    Checker checker(executor, clock_, acceptance_);
    plan_[1].label.origin = origin;
    const std::vector<CaseResult> results = {
        {plan_[0].label, Outcome::kPassed},
        {plan_[1].label, Outcome::kFailed, {{Rule::kCrash}}, {}, /*worker_died=*/true}};
    return Triage(plan_, results, checker, baseline_, {out_.path()}).value();
  }

  std::vector<PlannedCase> plan_ = {PlannedNeg("in=1"), PlannedNeg("in=2")};
  ScriptedClock clock_;
  Acceptance acceptance_;
  Baseline baseline_;
  ScratchDir out_;
};

TEST_F(TriageTest, AFindingIsConfirmedInAFreshWorkerWhereverItComesFrom) {
  for (const Origin origin : {Origin::kSuite, Origin::kCaseFolder, Origin::kUsersModel}) {
    const Report report = TriageWith([](const auto&) { return true; }, origin);
    EXPECT_EQ(report.findings.at(0).confirmation, Confirmation::kConfirmed);
    EXPECT_EQ(report.findings.at(0).holds_user_data.has_value(), origin != Origin::kSuite);
    EXPECT_OK(LoadCase(out_ / report.findings.at(0).reproducer));
  }
}

TEST_F(TriageTest, OneThatDoesNotShowAloneSaysSo) {
  const Report late = TriageWith([](const ScriptedExecutor& executor) {
    return executor.since_restart == 2 && executor.ran.end()[-2] != executor.ran.back();
  });
  EXPECT_EQ(late.findings.at(0).confirmation, Confirmation::kNeedsEarlierCases);
  EXPECT_EQ(TriageWith([](const auto&) { return false; }).findings.at(0).confirmation,
            Confirmation::kIntermittent);
}

TEST_F(TriageTest, AKnownFailureRunsNothing) {
  baseline_ = Baseline::Parse("process.crash numeric/* [BUG-7] It crashes.").value();
  const Report report = TriageWith([](const auto&) {
    ADD_FAILURE();
    return true;
  });
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.known_findings.at(0).reason, "[BUG-7] It crashes.");
}

}  // namespace
}  // namespace delcheck
