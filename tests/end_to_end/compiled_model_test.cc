// --compile, with a compiler and a delegate of our own.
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

class CompiledModelTest : public CommandTest {
 protected:
  void SetUp() override {
    std::filesystem::create_symlink(BuildPath("tests/packing_compiler"), compiler_);
  }

  CommandResult With(const std::string& habit, std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--compile", "'./my compiler' {in} {out} " + habit,
                                       "--level", "quick", "--jobs", "1"});
    return Delcheck(arguments);
  }

  CommandResult CheckSub(const std::string& habit) const {
    return With(habit, {"run", plugin_, "--op", "SUB", "--filter", "numeric/SUB/float32/*"});
  }

  const std::string plugin_ = PluginPath("delcheck_packed");
  const std::string compiler_ = folder_ / "my compiler";
};

TEST_F(CompiledModelTest, ACacheFromAWorkstationServesABoardWithoutTheCompiler) {
  ASSERT_EQ(With("", {"compile", "--op", "SUB", "--compile-cache", "made"}).status, 0);
  std::filesystem::remove(compiler_);
  std::filesystem::rename(folder_ / "made", folder_ / "copied");

  const CommandResult result =
      With("", {"run", plugin_, "--op", "SUB", "--compile-cache", "copied"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(Rules(), IsEmpty());
  for (const char* suite : {"numeric", "partitioning", "lifecycle"}) {
    EXPECT_GT(Count(absl::StrCat("/suites/", suite, "/passed")), 0) << suite;
  }
  EXPECT_EQ(Count("/suites/fallback/passed") + Count("/suites/pairwise/passed"), 0);
  EXPECT_EQ(Field("/not_run_causes"),
            absl::StrCat("{\"a compiled model cannot be resized, shared with another delegate or "
                         "left to the CPU\":",
                         Count("/summary/not_run"), "}"));

  EXPECT_TRUE(Refused(CheckSub(""), "not in the compile cache"));
}

TEST_F(CompiledModelTest, TheResultMayBeInAFolder) {
  for (const char* habit : {"makes-folder", "needs-folder"}) {
    EXPECT_EQ(CheckSub(habit).status, 0) << habit;
    EXPECT_GT(Count("/summary/passed"), 0) << habit;
    EXPECT_EQ(Count("/summary/not_run"), 0) << habit;
  }
}

TEST_F(CompiledModelTest, WhatTheCompilerLeavesAloneIsDeclined) {
  EXPECT_EQ(With("", {"run", plugin_, "--suite", "numeric", "--op", "NEG"}).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
  EXPECT_EQ(Count("/summary/declined"), Count("/summary/cases"));
}

TEST_F(CompiledModelTest, TheOriginalGivesTheExpectedValues) {
  EXPECT_EQ(CheckSub("swaps-operands").status, 1);
  EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
  EXPECT_EQ(Field("/findings/0/operator"), "SUB");
  EXPECT_THAT(Field("/findings/0/replay"), HasSubstr("--compile"));
}

TEST_F(CompiledModelTest, TheDelegateMustTakeWhatTheCompilerMade) {
  EXPECT_EQ(CheckSub("targets-other-chip").status, 1);
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("made the operator other-graph"));
}

TEST_F(CompiledModelTest, ACompilerThatFailsIsNotHeldAgainstTheDelegate) {
  EXPECT_TRUE(Refused(CheckSub("fails"), "exited with status 1: no licence for model.tflite"));
  EXPECT_TRUE(Refused(CheckSub("writes-junk"), "wrote a model that is not valid"));
  EXPECT_TRUE(Refused(Delcheck({"run", plugin_, "--compile", "vela {in}"}), "{out}"));
}

}  // namespace
}  // namespace delcheck
