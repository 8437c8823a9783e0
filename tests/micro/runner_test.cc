// `micro:command`, on firmware that has our own kernels behind the runner.
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "gmock/gmock.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kOneAdd[] = "numeric/ADD/float32/a=1x5x7x3,b=1x5x7x3*";

std::string Firmware(const std::string& habits) {
  return absl::StrCat("command=", ShellWord(BuildPath("tests/test_firmware")), " ", habits);
}

// Each start adds a line to the file `starts`.
std::string Counting(const std::string& habits) {
  return absl::StrCat(R"(command=sh -c 'echo >>starts; exec "$0" "$@"' )",
                      ShellWord(BuildPath("tests/test_firmware")), " ", habits);
}

class RunnerTest : public OwnModelTest {
 protected:
  CommandResult Run(const std::string& option, const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> arguments = {"run",   "micro:command", "--level",
                                          "quick", "--option",      option};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return Delcheck(arguments);
  }

  // The habits are about ADD, and NEG shows that the run goes on.
  CommandResult RunAddAndNeg(const std::string& habits) const {
    return Run(Firmware(habits),
               {"--filter", kOneAdd, "--filter", "numeric/NEG/float32/*", "--timeout", "2"});
  }
};

TEST_F(RunnerTest, CorrectKernelsPassEverySuiteThatApplies) {
  const CommandResult result = Run(Firmware(""));
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(Rules(), IsEmpty());
  for (const std::string suite : {"numeric", "partitioning", "networks", "sizes"}) {
    EXPECT_GT(Count("/suites/" + suite + "/passed"), 100) << suite;
    EXPECT_EQ(Count("/suites/" + suite + "/not_run"), 0) << suite;
  }
  EXPECT_THAT(result.out, HasSubstr("the fallback suite needs a delegate"));
  EXPECT_EQ(Count("/operators/TANH/float32/passed"), 0);
  EXPECT_GT(Count("/operators/TANH/float32/declined"), 0);
}

TEST_F(RunnerTest, ASuiteForDelegatesRunsWhatItCanIfItIsNamed) {
  const CommandResult result = Run(Firmware(""), {"--suite", "lifecycle,fallback,pairwise"});
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_GT(Count("/suites/lifecycle/passed"), 0);
  EXPECT_THAT(result.out, HasSubstr("tflite-micro has no delegates"));
}

struct Fault {
  const char* habit;
  const char* rule;
  const char* message;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.habit; }

class RunnerFaultTest : public RunnerTest, public ::testing::WithParamInterface<Fault> {};

TEST_P(RunnerFaultTest, IsFoundAndTheRunGoesOn) {
  const CommandResult result = RunAddAndNeg(GetParam().habit);
  ASSERT_EQ(result.status, 1) << result.out << result.err;
  EXPECT_THAT(Rules(), ElementsAre(GetParam().rule)) << result.out;
  EXPECT_EQ(Field("/findings/0/operator"), "ADD");
  EXPECT_THAT(result.out, HasSubstr(GetParam().message));
  EXPECT_GT(Count("/operators/NEG/float32/passed"), 0);
  EXPECT_EQ(Count("/summary/not_run"), 0);
}

INSTANTIATE_TEST_SUITE_P(
    All, RunnerFaultTest,
    ::testing::Values(Fault{"wrong", "numeric.wrong-value", "but the exact result is"},
                      Fault{"crashes", "process.crash", "HALTED"},
                      Fault{"hangs", "process.hang", "in an invoke"},
                      Fault{"resets", "process.crash", "the runner restarted"},
                      Fault{"overruns", "memory.wrote-past-output", "after the arena"},
                      Fault{"underruns", "memory.wrote-past-output", "before the arena"},
                      Fault{"writes-model", "memory.wrote-constant", "may be in flash"},
                      Fault{"tires", "lifecycle.refused-step", "ADD will not run"}));

TEST_F(RunnerTest, ARefusalAtTheFirstInvokeIsADecline) {
  EXPECT_EQ(RunAddAndNeg("refuses-late").status, 0);
  EXPECT_EQ(Count("/operators/ADD/float32/passed"), 0);
  EXPECT_GT(Count("/operators/ADD/float32/declined"), 0);
}

TEST_F(RunnerTest, ACaseThatDoesNotFitIsNeitherDeclinedNorBlamed) {
  for (const std::string habits : {"small", "small silent", "small fragile"}) {
    const CommandResult result = Run(Firmware(habits), {"--filter", "numeric/ADD/float32/*"});
    EXPECT_EQ(result.status, 0) << habits << result.out;
    EXPECT_THAT(result.out, HasSubstr("it does not fit the arena, of 1,5")) << habits;
    EXPECT_EQ(Count("/summary/declined"), 0) << habits;
    EXPECT_GT(Count("/summary/passed"), 0) << habits;
  }
}

TEST_F(RunnerTest, AModelThatDoesNotFitIsNoPass) {
  Save(Chain({kConv, kTfLiteBuiltinAdd}, kTfLiteFloat32, /*batch=*/2));
  const CommandResult result = Check(kModel, "micro:command", {Firmware("small")});
  EXPECT_EQ(result.status, 2) << result.out;
  EXPECT_THAT(result.out, HasSubstr("it does not fit the arena"));
}

TEST_F(RunnerTest, ANoisyLineChangesNoResult) {
  const std::vector<std::string> flags = {"--filter", "numeric/CONV_2D/*"};
  ASSERT_EQ(Run(Firmware(""), flags).status, 0);
  const int passed = Count("/summary/passed");
  for (const char* habit : {"drops", "noisy"}) {
    Write("starts", "");
    const CommandResult result = Run(Counting(habit), flags);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_EQ(Count("/summary/passed"), passed) << habit;
    EXPECT_GT(Read("starts").size(), 2) << habit << " did no damage";
  }
}

TEST_F(RunnerTest, ABrokenLineIsNotTheKernelsFault) {
  const CommandResult result = RunAddAndNeg("broken");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, HasSubstr("the line to the runner keeps failing"));
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(RunnerTest, WhatIsNoRunnerOfOursIsRefused) {
  EXPECT_TRUE(Refused(Run(Firmware("newer")), "speaks version 2 of the protocol"));
  EXPECT_TRUE(Refused(Run("command=cat", {"--option", "boot=0.3"}), "no runner answered"));
  EXPECT_TRUE(Refused(Run("command=yes", {"--option", "boot=0.3"}), "no runner answered"));
  EXPECT_TRUE(Refused(Run("command=sh -c 'echo no port >&2; exit 3'"), "3 (it printed: no port"));
  EXPECT_TRUE(Refused(Run("command=./missing"), "cannot start ./missing"));
  EXPECT_TRUE(Refused(Run("boot=1"), "it needs --option command="));
  EXPECT_TRUE(Refused(Run("comand=x"), "no option 'comand'"));
}

TEST_F(RunnerTest, OnlyOneProcessHoldsTheLineUnlessMoreAreAskedFor) {
  ASSERT_EQ(Run(Counting(""), {"--suite", "numeric"}).status, 0);
  EXPECT_EQ(Read("starts"), "\n");
  ASSERT_EQ(Run(Counting(""), {"--suite", "numeric", "--jobs", "2"}).status, 0);
  EXPECT_EQ(Read("starts"), "\n\n\n");
}

TEST_F(RunnerTest, InAModelThatIsRefusedTheOtherNodesAreStillChecked) {
  Save(Chain({kConv, kTfLiteBuiltinTanh, kTfLiteBuiltinAdd, kTfLiteBuiltinRelu}));
  const CommandResult result = Check(kModel, "micro:command", {Firmware("wrong")});
  EXPECT_THAT(NamedNodes(), ElementsAre("2")) << result.out;
  EXPECT_THAT(Node(1, "reason"), HasSubstr("no kernel for TANH"));
  EXPECT_EQ(Node(0, "outcome"), "passed");
}

}  // namespace
}  // namespace delcheck
