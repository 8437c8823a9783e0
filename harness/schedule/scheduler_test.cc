#include "harness/schedule/scheduler.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "harness/judge/case_judge.h"
#include "tests/support/environment.h"
#include "tests/support/scripted.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;

class SchedulerTest : public ::testing::Test {
 protected:
  // Each case takes a second.
  Tally Run(const std::vector<PlannedCase>& plan, ScriptedClock& clock) {
    ScriptedExecutor executor([&](const Case& test_case, const Deadline& deadline) {
      Observation observation =
          script_ ? script_(test_case, deadline) : RightObservation(test_case);
      clock.now += observation.seconds = 1;
      return observation;
    });
    Scheduler scheduler({Checker(executor, clock, acceptance_)}, clock, journal_, options_);
    results_ =
        scheduler.Run({plan}, [this](const Case& test_case, Checker& checker, Patience patience) {
          return JudgeCase(test_case, checker.Observe(test_case, patience), acceptance_);
        });
    ran_ = executor.ran;
    wrong_batch_ = scheduler.wrong_batch();
    Tally tally;
    for (const CaseResult& result : results_) tally.Count(result.outcome);
    return tally;
  }

  static std::vector<PlannedCase> Plan(int count, const std::string& fields,
                                       std::vector<PlannedCase> plan = {}) {
    for (int i = 0; i < count; ++i)
      plan.push_back(PlannedNeg(absl::StrCat(fields, ",data=", plan.size())));
    return plan;
  }

  void OpenJournal(const std::string& lines) {
    ASSERT_OK(WriteFile(folder_ / "journal.txt", "delcheck journal 2\nboot earlier\n" + lines));
    ASSERT_OK(journal_.Open(folder_ / "journal.txt", {}, {}));
  }

  ScriptedExecutor::Script script_;
  Scheduler::Options options_;
  Acceptance acceptance_;
  ScratchDir folder_;
  Journal journal_;
  ScriptedClock clock_;
  std::vector<CaseResult> results_;
  std::vector<std::string> ran_;
  std::optional<WrongBatch> wrong_batch_;
};

TEST_F(SchedulerTest, NoCaseStartsThatTheBudgetHasNoRoomFor) {
  ScriptedClock clock(10);
  const Tally tally = Run(Plan(20, "in=1"), clock);
  EXPECT_EQ(tally.passed, 9);
  EXPECT_EQ(tally.not_run, 11);
  EXPECT_EQ(results_.back().gap->cause, GapCause::kBudget);
}

TEST_F(SchedulerTest, OnASlowDeviceCasesShareModels) {
  OpenJournal("");
  ScriptedClock clock(10);
  EXPECT_EQ(Run(Plan(50, "in=1"), clock).passed, 50);
  EXPECT_LE(ran_.size(), 9);
}

// One case of a long plan has a shape of its own, which the script can tell in any batch.
class CulpritTest : public SchedulerTest {
 protected:
  static constexpr int kCulprit = 700;

  static bool IsOdd(const Array& array) { return array.shape == Shape{1, 1, 1}; }

  void ExpectFoundFarAhead() {
    std::vector<PlannedCase> plan = Plan(5000, "in=1");
    plan[kCulprit].build = [] {
      Case test_case = SmallestCase();
      for (Tensor& tensor : test_case.model.graphs.front().tensors) tensor.shape = {1, 1, 1};
      test_case.input_sets.front().front().shape = {1, 1, 1};
      return test_case;
    };
    OpenJournal("");
    ScriptedClock clock(40);
    const Tally tally = Run(plan, clock);
    EXPECT_EQ(results_[kCulprit].outcome, Outcome::kFailed);
    EXPECT_EQ(tally.failed, 1);
    EXPECT_GT(tally.passed, 1000);
    EXPECT_FALSE(wrong_batch_.has_value());
  }
};

TEST_F(CulpritTest, AWrongMemberRunsAloneAtOnce) {
  script_ = [](const Case& test_case, const Deadline&) {
    Observation observation = RightObservation(test_case);
    for (Array& output : observation.steps.back().outputs) {
      if (IsOdd(output)) output = MakeArray(kTfLiteFloat32, output.shape, {1234});
    }
    return observation;
  };
  ExpectFoundFarAhead();
}

TEST_F(CulpritTest, ABatchThatCrashesIsBisected) {
  script_ = [](const Case& test_case, const Deadline&) {
    return absl::c_any_of(test_case.input_sets.front(), IsOdd) ? DeathOf(Rule::kCrash)
                                                               : RightObservation(test_case);
  };
  ExpectFoundFarAhead();
}

TEST_F(SchedulerTest, ADeviceThatTakesOnlySmallBatchesIsNotBlamed) {
  script_ = [](const Case& test_case, const Deadline&) {
    return test_case.input_sets.front().size() > 20 ? DeathOf(Rule::kCrash)
                                                    : RightObservation(test_case);
  };
  OpenJournal("");
  ScriptedClock clock(100);
  const Tally tally = Run(Plan(5000, "in=1"), clock);
  EXPECT_EQ(tally.failed, 0);
  EXPECT_GT(tally.passed, 500);
  EXPECT_FALSE(wrong_batch_.has_value());
}

// The tenth output of any model is wrong.
class CrowdTest : public SchedulerTest {
 protected:
  Tally RunCrowded() {
    script_ = [](const Case& test_case, const Deadline&) {
      Observation observation = RightObservation(test_case);
      if (std::vector<Array>& outputs = observation.steps.back().outputs; outputs.size() >= 10)
        std::fill(outputs[9].bytes.begin(), outputs[9].bytes.end(), 0x44);
      return observation;
    };
    OpenJournal("");
    ScriptedClock clock(20);
    return Run(Plan(100, "in=1"), clock);
  }
};

TEST_F(CrowdTest, WhatIsWrongOnlyAmongOthersIsBlamedOnTheBatch) {
  EXPECT_EQ(RunCrowded().failed, 0);
  ASSERT_TRUE(wrong_batch_.has_value());
  EXPECT_EQ(wrong_batch_->result.outcome, Outcome::kFailed);
  EXPECT_GE(wrong_batch_->test_case.model.graphs.front().nodes.size(), 10);
}

TEST_F(CrowdTest, ACaseThatMayFailIsLeftOutOfTheBatchThatIsBlamed) {
  // One of the first batch, of 16, and not the wrong one.
  options_.is_excused = [](const std::string& id) { return absl::EndsWith(id, "data=3"); };
  RunCrowded();
  ASSERT_TRUE(wrong_batch_.has_value());
  EXPECT_EQ(wrong_batch_->test_case.model.graphs.front().nodes.size(), 15);
}

TEST_F(CrowdTest, ACaseThatMayFailDoesNotCountAgainstTheBatch) {
  options_.is_excused = [](const std::string&) { return true; };
  RunCrowded();
  EXPECT_FALSE(wrong_batch_.has_value());
}

TEST_F(SchedulerTest, AfterABatchHasEndedARunCasesRunAlone) {
  OpenJournal("start-synced batch/side-by-side\n");
  ScriptedClock clock(10);
  EXPECT_EQ(Run(Plan(50, "in=1"), clock).passed, 9);
}

TEST_F(SchedulerTest, TheCaseThatWasRunningGoesFirst) {
  const std::vector<PlannedCase> plan = Plan(2, "in=1");
  OpenJournal("start-synced " + plan[1].label.id + "\n");
  EXPECT_EQ(Run(plan, clock_).passed, 2);
  EXPECT_THAT(ran_, ElementsAre(plan[1].label.id, plan[0].label.id));
}

TEST_F(SchedulerTest, ACrashHidesOnlyTheCasesThatShareItsTraits) {
  script_ = [](const Case& test_case, const Deadline&) {
    return absl::StrContains(test_case.label.id, "pad=same") ? DeathOf(Rule::kCrash)
                                                             : RightObservation(test_case);
  };
  const Tally tally = Run(Plan(30, "pad=valid", Plan(100, "pad=same")), clock_);
  EXPECT_EQ(tally.passed, 30);
  EXPECT_LT(tally.failed, 20);
  EXPECT_EQ(tally.failed + tally.not_run, 100);
}

TEST_F(SchedulerTest, CasesThatWereSkippedByMistakeRunAfterAll) {
  int calls = 0;
  script_ = [&calls](const Case& test_case, const Deadline&) {
    return ++calls <= 3 ? DeathOf(Rule::kCrash) : RightObservation(test_case);
  };
  const Tally tally = Run(Plan(40, "in=1"), clock_);
  EXPECT_EQ(tally.failed, 3);
  EXPECT_EQ(tally.passed, 37);
}

TEST_F(SchedulerTest, NoHangIsBlamedWithoutAWholeTimeout) {
  std::vector<PlannedCase> plan = Plan(2, "pad=same", Plan(1, "in=1"));
  plan.push_back(PlannedNeg("slow"));
  plan.push_back(PlannedNeg("slow", "ABS"));
  script_ = [](const Case& test_case, const Deadline& deadline) {
    const std::string& id = test_case.label.id;
    const bool hangs = absl::StrContains(id, "same") ||
                       (absl::StrContains(id, "slow") && deadline.timeout_seconds < 15);
    return hangs ? DeathOf(Rule::kHang) : RightObservation(test_case);
  };
  EXPECT_EQ(Run(plan, clock_).failed, 2);
  EXPECT_EQ(results_[3].outcome, Outcome::kNotRun);
  EXPECT_EQ(results_[4].outcome, Outcome::kPassed);
}

}  // namespace
}  // namespace delcheck
