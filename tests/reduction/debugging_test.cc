// From a finding to a fix: reproducers, replay, reruns and the fuzzer.
#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

class DebuggingTest : public CommandTest {
 protected:
  // Runs a command on the fake, which claims only SOFTMAX so that probing is quick.
  CommandResult OnFake(std::vector<std::string> arguments, const std::string& fault = "") const {
    arguments.insert(arguments.end(), {"fake:simple", "--option", "ops=SOFTMAX", "--jobs", "1"});
    if (!fault.empty()) arguments.insert(arguments.end(), {"--option", "fault=" + fault});
    return Delcheck(arguments);
  }

  CommandResult CheckSoftmax(const std::string& fault) const {
    return OnFake({"run", "--suite", "numeric", "--op", "SOFTMAX", "--seed", "7"}, fault);
  }

  std::string Reproducer() const { return "delcheck-out/" + Field("/findings/0/reproducer"); }
};

TEST_F(DebuggingTest, AFindingGivesItsConditionANeighbourAndACommandThatFailsAgain) {
  const CommandResult result = CheckSoftmax("ignores-beta");
  EXPECT_THAT(Rules(), ElementsAre("numeric.wrong-value"));
  EXPECT_EQ(Field("/findings/0/only_with"), "beta set");
  EXPECT_THAT(Field("/findings/0/case"), HasSubstr("beta="));
  EXPECT_THAT(Field("/findings/0/passing_neighbour"), StartsWith("numeric/SOFTMAX/"));
  EXPECT_THAT(Field("/findings/0/passing_neighbour"), Not(HasSubstr("beta=")));
  EXPECT_EQ(Field("/findings/0/mismatch/elements"), "2");

  const std::string command = Field("/findings/0/replay");
  const std::string message = Field("/findings/0/message");
  EXPECT_THAT(result.out, HasSubstr(command));
  const CommandResult again = RunProgram({"sh", "-c", BuildPath("bin/") + command}, folder_.path());
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr(message));
  EXPECT_GT(Count("/summary/passed"), 0) << "the run's report was replaced";
}

TEST_F(DebuggingTest, DecliningTheNodeIsAFixButDecliningEverythingIsNot) {
  CheckSoftmax("ignores-beta");
  for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
           {"replay", Reproducer()}, {"run", "--rerun-failed", "delcheck-out/report.json"}}) {
    command.insert(command.end(), {"fake:simple", "--out", "again", "--option", "ops=ADD"});
    const CommandResult declined = Delcheck(command);
    EXPECT_EQ(declined.status, 0) << declined.out;
    EXPECT_THAT(declined.out, HasSubstr("nothing was checked"));
    command.back() = "fault=claims-nothing";
    EXPECT_EQ(Delcheck(command).status, 1);
    EXPECT_THAT(Rules("again/report.json"), ElementsAre("claim.nothing"));
  }
}

TEST_F(DebuggingTest, ACrashNamesTheDelegatesFrameAndIsDrawnWithItsPartition) {
  const CommandResult result =
      Delcheck({"run", "fake:simple", "--option", "fault=crashes-on-constant", "--level", "quick",
                "--suite", "numeric", "--op", "SUB"});
  EXPECT_THAT(result.out, ContainsRegex("\n  at [^\n]*libdelcheck_fake_simple.so\\+0x"));
  EXPECT_EQ(Field("/findings/0/graph/nodes/0/partition"), "0");
}

TEST_F(DebuggingTest, AnotherDelegateIsNotNamedForWhatFailsWithoutIt) {
  Delcheck({"run", "fake:simple", "--option", "fault=lags-one-run", "--level", "quick", "--filter",
            "pairwise/after-static/float32/*"});
  EXPECT_THAT(Rules(), ElementsAre("lifecycle.stale-state"));
}

TEST_F(DebuggingTest, AHangIsReduced) {
  Delcheck({"run", "fake:simple", "--option", "fault=hangs-on-second-thread", "--level", "quick",
            "--timeout", "1", "--filter", "lifecycle/second-thread/float32/*fan-out"});
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("no answer within 1 s"));
  EXPECT_EQ(Field("/findings/0/graph/nodes/0/index"), "0");
  EXPECT_THAT(Field("/findings/0/graph/nodes"), Not(HasSubstr("\"index\":1")));
}

TEST_F(DebuggingTest, ReplayTakesAFolderOrAnIdAndCanStayInItsOwnProcess) {
  CheckSoftmax("ignores-beta");
  const std::string id = Field("/findings/0/case");
  for (const std::string& target : {Reproducer(), Reproducer() + "/model.tflite", id}) {
    EXPECT_EQ(OnFake({"replay", target, "--in-process"}, "ignores-beta").status, 1);
    EXPECT_EQ(Field("/findings/0/case"), id);
    EXPECT_EQ(OnFake({"replay", target}).status, 0);
    EXPECT_EQ(Count("/summary/passed"), 1);
  }
  EXPECT_TRUE(Refused(OnFake({"replay", "numeric/SOFTMAX/none"}), "neither a folder nor the id"));
  EXPECT_TRUE(Refused(OnFake({"replay", "fuzz/1/x"}), "neither a folder nor the id"));
}

TEST_F(DebuggingTest, ARerunTakesJustWhatFailedAtTheSameSeed) {
  CheckSoftmax("ignores-beta");
  const int failed = Count("/summary/failed");
  const std::vector<std::string> rerun = {"run", "--rerun-failed", "delcheck-out/report.json"};
  EXPECT_EQ(OnFake(rerun, "ignores-beta").status, 1);
  EXPECT_EQ(Count("/summary/cases"), failed);
  EXPECT_EQ(Count("/summary/failed"), failed);
  EXPECT_THAT(OnFake(rerun).out, HasSubstr("seed 7"));
  EXPECT_EQ(Count("/summary/passed"), failed);
  EXPECT_TRUE(Refused(OnFake(rerun), "no case failed"));
}

TEST_F(DebuggingTest, ARunMovesOldReproducersAsideUnlessItReadsThem) {
  CheckSoftmax("ignores-beta");
  const std::string old = Reproducer();
  fs::copy(folder_ / old, folder_ / "delcheck-out/reproducers/mine");
  Write(old + "/notes.txt", "Looks like beta.");
  EXPECT_EQ(OnFake({"run", "--cases", old}).status, 0);
  EXPECT_THAT(Read(old + "/model.tflite"), Not(IsEmpty()));

  EXPECT_EQ(CheckSoftmax("").status, 0);
  EXPECT_FALSE(fs::exists(folder_ / old));
  const std::string aside = "delcheck-out/earlier/2/reproducers/";
  EXPECT_EQ(Read(aside + fs::path(old).filename().string() + "/notes.txt"), "Looks like beta.");
  EXPECT_THAT(Read(aside + "mine/model.tflite"), Not(IsEmpty()));
}

TEST_F(DebuggingTest, FuzzFindsAFaultInACaseWhoseIdReplays) {
  EXPECT_EQ(OnFake({"fuzz", "--seconds", "1", "--seed", "3"}, "softmax-counts-lanes").status, 1);
  EXPECT_EQ(Field("/findings/0/operator"), "SOFTMAX");
  const std::string id = Field("/findings/0/case");
  EXPECT_THAT(id, StartsWith("fuzz/3/"));
  EXPECT_EQ(OnFake({"replay", id}, "softmax-counts-lanes").status, 1);
  EXPECT_EQ(OnFake({"replay", id}).status, 0);
}

TEST_F(DebuggingTest, FuzzHonoursABaselineForTheCasesThatItVaries) {
  Write("known.txt", "format 1\nnumeric.wrong-value numeric/SOFTMAX/*beta=* Not done yet.\n");
  OnFake({"fuzz", "--seconds", "1", "--baseline", "known.txt"}, "ignores-beta");
  EXPECT_GT(Count("/summary/known"), 0);
  EXPECT_EQ(Field("/known_findings/0/reason"), "Not done yet.");
}

TEST_F(DebuggingTest, FuzzBlamesNoLegalHabit) {
  const CommandResult result =
      Delcheck({"fuzz", "fake:simple", "--option", "quirk=all", "--seconds", "2"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_GT(Count("/summary/passed"), 0);
  EXPECT_EQ(Count("/summary/not_run"), 0);
}

}  // namespace
}  // namespace delcheck
