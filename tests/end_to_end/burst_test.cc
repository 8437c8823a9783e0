#include "harness/execute/burst.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "harness/judge/case_judge.h"
#include "harness/schedule/scheduler.h"
#include "tests/support/command.h"
#include "tests/support/scripted.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

constexpr int kCases = 400;

std::string IdOf(int number) { return PlannedNeg(absl::StrCat("data=", number)).label.id; }

class BurstTest : public ::testing::Test, public Executor, Burst::Worker {
 protected:
  std::vector<CaseResult> Check(const std::string& journal_lines = "") {
    EXPECT_OK(WriteFile(path_, "delcheck journal 2\n" + journal_lines));
    Journal journal;
    EXPECT_OK(journal.Open(path_, {}, {}));
    std::vector<PlannedCase> plan;
    for (int i = 0; i < kCases; ++i) plan.push_back(PlannedNeg(absl::StrCat("data=", i)));
    ScriptedClock clock;
    const Acceptance acceptance;
    Scheduler scheduler({Checker(*this, clock, acceptance)}, clock, journal, {});
    return scheduler.Run({plan}, [&](const Case& test_case, Checker& checker, Patience patience) {
      judged_.push_back(test_case.label.id);
      return JudgeCase(test_case, checker.Observe(test_case, patience), acceptance);
    });
  }

  std::string fatal_;
  std::string slow_;
  double least_timeout_ = 0;  // Of the bursts since that.
  std::string log_;
  double seconds_ = 0.001;
  std::vector<std::string> played_;
  std::vector<std::string> judged_;
  size_t bursts_ = 0;
  size_t judged_before_death_ = 0;
  ScratchDir folder_;
  const std::string path_ = folder_ / "journal.txt";

 private:
  Observation Play(const Case& test_case) {
    const std::string& id = played_.emplace_back(test_case.label.id);
    EXPECT_THAT(ReadText(path_), HasSubstr(" " + id + "\n"));
    if (id == fatal_) judged_before_death_ = judged_.size();
    Observation seen = id == fatal_ ? DeathOf(Rule::kCrash) : RightObservation(test_case);
    seen.seconds = id == slow_ ? 15 : seconds_;
    if (id == slow_) least_timeout_ = 1e9;
    seen.log = log_;
    return seen;
  }

  absl::StatusOr<Observation> Start(double /*budget_seconds*/) override { return Observation(); }
  void Restart() override { burst_.Forget(); }
  const Abilities& abilities() const override { return can_; }
  Pipeline* pipeline() override { return &burst_; }

  Observation Run(const Case& test_case, const Deadline& /*deadline*/) override {
    std::optional<Observation> seen = burst_.Take(test_case);
    if (!seen) seen = Play(test_case);
    burst_.Learn(*seen);
    return *seen;
  }

  std::optional<Message> OrderAhead(const Case& /*test_case*/,
                                    const Deadline& /*deadline*/) override {
    return Message(1);
  }

  std::vector<Observation> RunBurst(const Message& /*request*/,
                                    const std::vector<std::shared_ptr<const Case>>& cases,
                                    const Deadline& deadline) override {
    ++bursts_;
    least_timeout_ = std::min(least_timeout_, deadline.timeout_seconds);
    std::vector<Observation> answers;
    for (const auto& test_case : cases) {
      const Observation& seen = answers.emplace_back(Play(*test_case));
      if (seen.worker_died || seen.seconds > 1) break;
    }
    return answers;
  }

  Abilities can_;
  Burst burst_{*this};
};

TEST_F(BurstTest, QuickCasesRunOnceEachInFewExchangesAndOnlyAfterTheJournalKnows) {
  for (const CaseResult& result : Check()) EXPECT_EQ(result.outcome, Outcome::kPassed);
  EXPECT_EQ(played_.size(), kCases);
  EXPECT_EQ(played_, judged_);
  EXPECT_GT(bursts_, 0);
  EXPECT_LT(bursts_, kCases / 10);

  Journal resumed;
  ASSERT_OK(resumed.Open(path_, {}, {}));
  for (const std::string& id : played_) EXPECT_TRUE(resumed.Find({id}) && !resumed.Suspects(id));
}

TEST_F(BurstTest, ADeathHasItsTurnBeforeAnyOtherCaseCanUseTheDevice) {
  constexpr int kFatal = 300;
  fatal_ = IdOf(kFatal);
  const std::vector<CaseResult> results = Check();
  for (int i = 0; i < kCases; ++i)
    EXPECT_EQ(results[i].outcome, i == kFatal ? Outcome::kFailed : Outcome::kPassed) << i;
  EXPECT_LT(judged_before_death_, kFatal);
  EXPECT_EQ(judged_[judged_before_death_], fatal_);
  EXPECT_EQ(played_.size(), kCases);
}

TEST_F(BurstTest, TheCasesAfterASlowOneGetTheLongerTimeout) {
  slow_ = IdOf(300);
  Check();
  EXPECT_EQ(least_timeout_, 50 * 15);
}

TEST_F(BurstTest, SlowCasesRunAlone) {
  seconds_ = 0.01;
  Check();
  EXPECT_EQ(bursts_, 0);
}

TEST_F(BurstTest, CasesThatPrintRunAlone) {
  log_ = "hello";
  Check();
  EXPECT_EQ(bursts_, 0);
}

TEST_F(BurstTest, AfterAPowerCutThatNamedNoCaseAllRunAlone) {
  Check("boot earlier\n");
  EXPECT_EQ(bursts_, 0);
}

}  // namespace
}  // namespace delcheck
