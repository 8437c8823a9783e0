// Whatever a delegate does, delcheck ends with a verdict and a report.
#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class BadDelegateTest : public CommandTest {
 protected:
  CommandResult Check(const std::string& does, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"run", PluginPath("delcheck_unruly"), "--option", "does=" + does,
                                 "--filter", "numeric/NEG/*", "--jobs", "1"});
    return Delcheck(flags);
  }
};

TEST_F(BadDelegateTest, TheWellBehavedTwinPassesEverySuite) {
  const CommandResult result = Delcheck({"run", PluginPath("delcheck_unruly"), "--op", "NEG"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(Rules(), IsEmpty());
  for (const char* suite : {"numeric", "partitioning", "fallback", "lifecycle", "pairwise"}) {
    EXPECT_GT(Count(absl::StrCat("/suites/", suite, "/passed")), 0) << suite;
  }
}

TEST_F(CommandTest, ADelegateThatClaimsARecurrentCellButNotItsReaderPasses) {
  const CommandResult result = Delcheck(
      {"run", "fake:simple", "--option", "ops=RNN,ADD", "--op", "RNN", "--suite", "partitioning"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_GT(Count("/summary/passed"), 0);
}

TEST_F(BadDelegateTest, AWrongValueIsReportedWithItsPlace) {
  EXPECT_EQ(Check("miscompute").status, 1);
  EXPECT_EQ(Field("/verdict"), "fail");
  EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
  EXPECT_EQ(Field("/findings/0/operator"), "NEG");
  EXPECT_EQ(Field("/findings/0/node"), "0");
  EXPECT_EQ(Field("/findings/0/confirmation"), "confirmed");
  EXPECT_THAT(Read("delcheck-out/" + Field("/findings/0/reproducer") + "/model.tflite"),
              HasSubstr("TFL3"));
}

TEST_F(BadDelegateTest, ClaimingNothingIsNoPass) {
  EXPECT_EQ(Check("claim-nothing").status, 1);
  EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
  EXPECT_EQ(Count("/summary/passed"), 0);
}

TEST_F(BadDelegateTest, ASuiteThatCannotMakeItsGraphsSaysSo) {
  const CommandResult result = Delcheck({"run", PluginPath("delcheck_unruly"), "--option",
                                         "does=claim-nothing", "--suite", "partitioning"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("claims nothing that the partitioning suite can make"));
  EXPECT_EQ(Count("/summary/passed"), 0);
}

TEST_F(BadDelegateTest, AfterAFewCrashesTheOperatorIsNotRun) {
  EXPECT_EQ(Check("crash").status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.crash"));
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("in the kernel's invoke"));
  EXPECT_THAT(Field("/findings/0/detail"), HasSubstr("libdelcheck_unruly.so"));
  EXPECT_EQ(Count("/summary/failed"), 3);
  EXPECT_GT(Count("/summary/not_run"), 0);
}

TEST_F(BadDelegateTest, ACrashThatNeedsEarlierCasesSaysSo) {
  EXPECT_EQ(Check("crash-late").status, 1);
  EXPECT_EQ(Field("/findings/0/confirmation"), "needs-earlier-cases");
  EXPECT_GT(Count("/summary/passed"), 3);
}

TEST_F(BadDelegateTest, AnExceptionsTextStaysText) {
  const CommandResult result = Check("throw");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.exception"));
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("<lost> &"));
  EXPECT_THAT(result.out, Not(HasSubstr("\x1b")));
}

TEST_F(BadDelegateTest, ExitingWithStatusZeroIsAFinding) {
  EXPECT_EQ(Check("exit").status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.exit"));
}

TEST_F(BadDelegateTest, EveryKindOfHangIsEnded) {
  for (const char* does : {"hang", "block-signals", "flood-forever"}) {
    EXPECT_EQ(Check(does, {"--timeout", "0.3", "--level", "quick"}).status, 1) << does;
    EXPECT_EQ(Field("/findings/0/rule"), "process.hang") << does;
  }
}

TEST_F(BadDelegateTest, ClosingTheHostsDescriptorsIsAFinding) {
  EXPECT_EQ(Check("close-all", {"--level", "quick"}).status, 1);
  EXPECT_THAT(Field("/findings/0/rule"), HasSubstr("process."));
}

TEST_F(BadDelegateTest, NoiseAndThreadsDoNotDisturbTheVerdict) {
  for (const char* does : {"flood", "close-output", "leave-thread"}) {
    const CommandResult result = Check(does, {"--level", "quick"});
    EXPECT_EQ(result.status, 0) << does << "\n" << result.out;
    EXPECT_LT(result.out.size() + result.err.size(), 1000) << does;
  }
}

TEST_F(BadDelegateTest, NoProcessIsLeftBehind) {
  EXPECT_EQ(Check("fork", {"--level", "quick", "--option", "pid_file=pids"}).status, 0);
  const std::vector<std::string> pids = absl::StrSplit(Read("pids"), '\n', absl::SkipEmpty());
  ASSERT_THAT(pids, Not(IsEmpty()));
  RunProgram({"sleep", "0.5"});  // A signal takes a moment.
  for (const std::string& pid : pids) {
    const CommandResult state = RunProgram({"cat", "/proc/" + pid + "/stat"});
    EXPECT_TRUE(state.status != 0 || absl::StrContains(state.out, ") Z ")) << state.out;
  }
}

TEST_F(BadDelegateTest, CtrlCLeavesAReportThatSaysItIsPartial) {
  const CommandResult result =
      RunProgram({"timeout", "--preserve-status", "--foreground", "--signal=INT", "3",
                  BuildPath("bin/delcheck"), "run", PluginPath("delcheck_unruly"), "--option",
                  "does=hang", "--suite", "numeric", "--op", "NEG"},
                 folder_.path());
  EXPECT_TRUE(Refused(result, "interrupted"));
  EXPECT_EQ(Field("/partial"), "true");
  EXPECT_NE(Field("/verdict"), "pass");
}

TEST_F(BadDelegateTest, ADelegateThatCannotBeCreatedIsNotJudged) {
  EXPECT_TRUE(Refused(Check("find-no-device"), "no device is plugged in"));
  EXPECT_TRUE(Refused(Check("crash-at-once"), "signal 6"));
}

}  // namespace
}  // namespace delcheck
