// A slow device, which a model can wedge, on a board that can lose its power.
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

// The one case on which the delegate's habits show.
constexpr char kFatalCase[] = "numeric/NEG/float32/in=scalar";

class DeviceTest : public CommandTest {
 protected:
  CommandResult Check(const std::string& does, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(),
                 {"run", PluginPath("delcheck_unruly"), "--option", "does=" + does, "--op", "NEG",
                  "--filter", "numeric/NEG/float32/*", "--jobs", "1"});
    return Delcheck(flags);
  }
};

TEST_F(DeviceTest, TheCasesAfterAWedgeAreNotBlamed) {
  const CommandResult result = Check("wedge");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(Count("/summary/failed"), 1);
  EXPECT_EQ(Field("/findings/0/case"), kFatalCase);
  EXPECT_GT(Count("/summary/not_run"), 0);
  EXPECT_THAT(result.out, HasSubstr("the device stopped working, and there is no --reset"));

  std::filesystem::remove(folder_ / "is wedged");
  EXPECT_EQ(Check("wedge", {"--resume"}).status, 1);
  EXPECT_EQ(Count("/summary/failed"), 1);
  EXPECT_EQ(Count("/summary/not_run"), 0);
}

TEST_F(DeviceTest, WhatIsPrintedAmongQuickCasesBelongsToTheCaseThatPrintedIt) {
  Check("complain");
  ASSERT_THAT(Rules(), ElementsAre("process.sanitizer-report"));
  EXPECT_EQ(Field("/findings/0/case"), kFatalCase);
  EXPECT_EQ(Field("/findings/0/cases"), absl::StrCat("[\"", kFatalCase, "\"]"));
}

TEST_F(DeviceTest, AResetLetsTheRunGoOn) {
  EXPECT_EQ(Check("wedge", {"--reset", "rm 'is wedged'"}).status, 1);
  EXPECT_EQ(Count("/summary/failed"), 1);
  EXPECT_EQ(Count("/summary/not_run"), 0);
  EXPECT_EQ(Field("/findings/0/confirmation"), "confirmed");
}

TEST_F(DeviceTest, ALibraryThatAdmitsOneProcessHasItsCrashReducedAndConfirmed) {
  for (const std::string jobs : {"1", "2"}) {
    Write("one process only", "");
    EXPECT_EQ(Delcheck({"run", PluginPath("delcheck_unruly"), "--option", "does=crash", "--filter",
                        "numeric/NEG/float32/in=1x5x7x3", "--jobs", jobs})
                  .status,
              1);
    EXPECT_THAT(Rules(), ElementsAre("process.crash"));
    EXPECT_EQ(Field("/findings/0/confirmation"), "confirmed");
    // A mark for each process that came second.
    EXPECT_EQ(Read("one process only").empty(), jobs == "1");
  }
}

TEST_F(DeviceTest, NoOtherWorkerTakesTheDeviceFromOneThatHasCrashed) {
  const auto counts = [this](const std::string& jobs) {
    Write("one process only", "");
    const CommandResult result =
        Delcheck({"run", PluginPath("delcheck_unruly"), "--option", "does=crash", "--filter",
                  "numeric/NEG/float32/*", "--jobs", jobs});
    EXPECT_THAT(result.out, Not(HasSubstr("stopped working")));
    return std::vector{Count("/summary/passed"), Count("/summary/failed"),
                       Count("/summary/not_run")};
  };
  EXPECT_EQ(counts("4"), counts("1"));
}

TEST_F(DeviceTest, AResetSeesNoShellAndMayFail) {
  EXPECT_THAT(Check("wedge", {"--reset", "rm is*"}).out,
              HasSubstr("the reset failed (rm exited with status 1"));
  EXPECT_TRUE(Refused(Check("wedge", {"--reset", "rm 'is"}), "quote"));
}

TEST_F(DeviceTest, ResumingBlamesACaseThatHasEndedTwoRunsAndDoesNotRepeatIt) {
  ASSERT_EQ(Check("cut-power").status, -1);
  EXPECT_TRUE(
      Refused(Check("cut-power", {"--resume", "--seed", "2"}), "only this run has --seed 2"));
  ASSERT_EQ(Check("cut-power", {"--resume"}).status, -1);
  for (int sitting = 0; sitting < 2; ++sitting) {
    EXPECT_EQ(Check("cut-power", {"--resume"}).status, 1);
    EXPECT_THAT(Rules(), ElementsAre("process.crash"));
    EXPECT_EQ(Field("/findings/0/case"), kFatalCase);
    EXPECT_EQ(Count("/summary/passed"), Count("/summary/cases") - 1);
  }
}

TEST_F(DeviceTest, ABudgetEndsAHangAndBlamesNobody) {
  const CommandResult result = Check("hang-once", {"--budget", "4", "--timeout", "1000"});
  EXPECT_THAT(result.out, HasSubstr(absl::StrCat("while this still ran: ", kFatalCase)));
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(DeviceTest, ABudgetThatIsTooSmallToLoadInIsNamedAsTheCause) {
  EXPECT_TRUE(Refused(Check("", {"--budget", "0.00001"}), "the time budget was spent before"));
}

TEST_F(DeviceTest, WhatABudgetLeavesUntouchedIsNamed) {
  const CommandResult result =
      Delcheck({"run", "fake:simple", "--option", "compile_seconds=1", "--level", "quick",
                "--suite", "numeric", "--budget", "4", "--jobs", "1"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("the time budget was spent before any case of"));
  EXPECT_THAT(Field("/not_run_causes"), HasSubstr("SELECT_V2/"));
}

// The budget pays for fewer than this many models.
constexpr int kModelsInBudget = 10;

std::vector<std::string> SlowRun(std::vector<std::string> flags) {
  flags.insert(flags.begin(),
               {"run", "fake:simple", "--option", "compile_seconds=0.5", "--op", "SOFTMAX,TANH",
                "--suite", "numeric", "--budget", "5", "--jobs", "1"});
  return flags;
}

TEST_F(DeviceTest, UnderABudgetCasesShareModels) {
  EXPECT_EQ(Delcheck(SlowRun({})).status, 0);
  EXPECT_GT(Count("/summary/passed"), kModelsInBudget);
}

TEST_F(DeviceTest, ASharedModelThatIsWrongOnlyAsAWholeIsTheCase) {
  EXPECT_EQ(Check("overflow-tensor-table", {"--budget", "5"}).status, 1);
  EXPECT_EQ(Count("/summary/failed"), 1);
  EXPECT_THAT(Field("/findings/0/case"), StartsWith("batch/side-by-side/"));

  const std::string reproducer = "delcheck-out/" + Field("/findings/0/reproducer");
  const auto replay = [&](const std::string& does) {
    return Delcheck({"replay", reproducer, PluginPath("delcheck_unruly"), "--option",
                     "does=" + does, "--out", "again"})
        .status;
  };
  EXPECT_EQ(replay("overflow-tensor-table"), 1);
  EXPECT_EQ(replay("nothing"), 0);

  const std::string id = Field("/findings/0/case");
  EXPECT_EQ(Check("overflow-tensor-table", {"--resume", "--budget", "5"}).status, 1);
  EXPECT_EQ(Field("/findings/0/case"), id);
}

TEST_F(DeviceTest, ASlowRunSuggestsABudget) {
  const CommandResult result = RunProgram(
      {"timeout", "--foreground", "--signal=INT", "6", BuildPath("bin/delcheck"), "run",
       "fake:simple", "--option", "compile_seconds=0.5", "--level", "quick", "--jobs", "1"},
      folder_.path());
  EXPECT_THAT(result.err, HasSubstr(" s left. A case takes 0."));
  EXPECT_THAT(result.err, HasSubstr("--budget "));
}

}  // namespace
}  // namespace delcheck
