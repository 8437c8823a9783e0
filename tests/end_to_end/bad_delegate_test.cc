// Whatever a delegate does, delcheck ends with a verdict and a report.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Truly;

bool IsAlive(const std::string& pid) {
  const std::string state = ReadText("/proc/" + pid + "/stat");
  return !state.empty() && !absl::StrContains(state, ") Z ");
}

class BadDelegateTest : public CommandTest {
 protected:
  CommandResult Check(const std::string& does, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"run", PluginPath("delcheck_unruly"), "--option", "does=" + does,
                                 "--filter", "numeric/NEG/*", "--jobs", "1"});
    return Delcheck(flags);
  }

  // Those that the delegate has written to the file `pids`.
  void ExpectListedProcessesToEnd() const {
    const std::vector<std::string> pids = absl::StrSplit(Read("pids"), '\n', absl::SkipEmpty());
    EXPECT_THAT(pids, Not(IsEmpty()));
    // A signal takes a moment.
    for (int wait = 0; wait < 100 && std::any_of(pids.begin(), pids.end(), IsAlive); ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    EXPECT_THAT(pids, Each(Not(Truly(IsAlive))));
    std::filesystem::remove(folder_ / "pids");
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
  EXPECT_THAT(Field("/findings/0/detail"),
              ContainsRegex(R"(namespace\)::[A-Za-z]+\(.*\(libdelcheck_unruly.so\+0x)"));
  EXPECT_GT(Count("/summary/not_run"), Count("/summary/failed"));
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

TEST_F(BadDelegateTest, OneThatHangsInEveryCaseIsGivenUpOn) {
  const CommandResult result =
      Delcheck({"run", PluginPath("delcheck_unruly"), "--option", "does=hang-always", "--timeout",
                "0.05", "--level", "quick", "--jobs", "1"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(Rules(), Contains("process.hang"));
  EXPECT_THAT(result.out, HasSubstr("has killed the worker"));
  EXPECT_LT(Count("/summary/failed"), 60);
}

TEST_F(BadDelegateTest, OneThatEatsMemoryIsEnded) {
  EXPECT_EQ(Check("eat-memory", {"--level", "quick", "--memory-limit", "192"}).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.crash"));
  EXPECT_THAT(Field("/findings/0/message"),
              HasSubstr("more than the --memory-limit of 192 MiB, in the kernel's invoke"));
  EXPECT_THAT(Field("/findings/0/replay"), HasSubstr("--memory-limit 192"));
}

TEST_F(BadDelegateTest, NoProcessIsLeftBehind) {
  for (const char* does : {"fork", "daemon"}) {
    SCOPED_TRACE(does);
    EXPECT_EQ(Check(does, {"--level", "quick"}).status, 0);
    ExpectListedProcessesToEnd();
  }
}

TEST_F(BadDelegateTest, AChildDoesNotSpeakForTheWorker) {
  EXPECT_EQ(Check("fork-and-return", {"--level", "quick"}).status, 0);
  EXPECT_EQ(Count("/summary/not_run"), 0);
  EXPECT_EQ(Check("crash-after-child", {"--level", "quick"}).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.crash"));
}

TEST_F(BadDelegateTest, CtrlCLeavesAReportThatSaysItIsPartial) {
  for (const int signal : {SIGINT, SIGTERM}) {
    SCOPED_TRACE(signal);
    std::filesystem::remove_all(folder_ / "delcheck-out");
    const CommandResult result =
        Check("signal-parent", {"--option", absl::StrCat("signal=", signal)});
    EXPECT_TRUE(Refused(result, "interrupted; the report is partial"));
    EXPECT_EQ(Field("/partial"), "true");
    EXPECT_NE(Field("/verdict"), "pass");
    EXPECT_THAT(Read("delcheck-out/report.html"), HasSubstr("INTERRUPTED"));
    ExpectListedProcessesToEnd();
  }
}

TEST_F(BadDelegateTest, TheWorkerEndsWhenDelcheckIsKilled) {
  EXPECT_EQ(Check("signal-parent", {"--option", absl::StrCat("signal=", SIGKILL)}).status, -1);
  ExpectListedProcessesToEnd();
}

TEST_F(BadDelegateTest, ADelegateThatCannotBeCreatedIsNotJudged) {
  EXPECT_TRUE(Refused(Check("find-no-device"), "no device is plugged in"));
  EXPECT_TRUE(Refused(Check("crash-at-once"), "signal 6"));
}

}  // namespace
}  // namespace delcheck
