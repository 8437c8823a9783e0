// The command line's contract.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAreArray;

std::vector<std::string> Lines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

class CommandsTest : public CommandTest {
 protected:
  CommandResult CheckNeg(const std::string& does, std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"run", PluginPath("delcheck_unruly"), "--option", "does=" + does,
                                 "--suite", "numeric", "--op", "neg", "--level", "quick"});
    return Delcheck(flags);
  }

  // Exports a float32 NEG case into cases/, and returns its folder.
  std::string ExportOne() const {
    const std::string id =
        Lines(Delcheck({"list", "cases", "--filter", "numeric/NEG/float32/*"}).out)[0];
    EXPECT_EQ(Delcheck({"export", "--filter", id, "--out", "cases"}).status, 0);
    return "cases/" + Lines(RunProgram({"ls", folder_ / "cases"}).out).at(0);
  }
};

TEST_F(CommandsTest, WhatIsNoDelegateIsRefusedInOneLine) {
  Write("notes.so",
        "This is a text file, and long enough to be taken for a library's header.......");
  EXPECT_TRUE(Refused(Delcheck({"run", "missing.so"}), "No such file"));
  EXPECT_TRUE(Refused(Delcheck({"run", "notes.so"}), "invalid ELF header"));
  EXPECT_TRUE(Refused(Delcheck({"run", PluginPath("delcheck_empty")}), "it is not a delegate"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--with", "missing.so"}), "missing.so"));
}

TEST_F(CommandsTest, BadUsageIsRefusedInOneLine) {
  EXPECT_TRUE(Refused(Delcheck({}), "name a command"));
  EXPECT_TRUE(Refused(Delcheck({"run"}), "name one delegate"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--levle", "quick"}), "--levle"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--level", "slow"}), "quick, standard or deep"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--shard", "0/2"}), "I from 1 to N"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--op", "CONV2D"}), "CONV2D"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--suite", "numerics"}), "numerics"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--filter", "numeric/NO*PE/*"}), "no case"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--option", "threads"}), "KEY=VALUE"));
  EXPECT_TRUE(Refused(Delcheck({"explain", "numeric.wrong"}), "no rule"));
  EXPECT_TRUE(Refused(Delcheck({"run", "fake:simpel"}), "fake:simple"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--seed", "-1"}), "--seed: '-1'"));
  EXPECT_TRUE(Refused(Delcheck({"run", "example", "--timeout", "5s"}), "no unit"));
  EXPECT_TRUE(Refused(Delcheck({"list", "cases", "--shard", ""}), "--shard: a shard is I/N"));
}

TEST_F(CommandsTest, ATruncatedModelIsRefusedInOneLine) {
  const std::string model = Read(ExportOne() + "/model.tflite");
  Write("half.tflite", model.substr(0, model.size() / 2));
  EXPECT_TRUE(Refused(Delcheck({"exec", "half.tflite"}), "half.tflite"));
}

TEST_F(CommandsTest, ExecGivesAnExportedCasesOutputs) {
  const std::string folder = ExportOne();
  const std::vector<std::string> exec = {"exec", folder + "/model.tflite", "--input",
                                         folder + "/input_0.npy"};
  EXPECT_EQ(Delcheck(exec).status, 0);
  EXPECT_EQ(Read("delcheck-out/output_0.npy"), Read(folder + "/output_0.npy"));

  std::vector<std::string> delegated = exec;
  delegated.insert(delegated.end(),
                   {"--delegate", PluginPath("delcheck_unruly"), "--option", "does=miscompute"});
  EXPECT_EQ(Delcheck(delegated).status, 0);
  EXPECT_NE(Read("delcheck-out/output_0.npy"), Read(folder + "/output_0.npy"));
  delegated.back() = "does=crash";
  EXPECT_EQ(Delcheck(delegated).status, 1);
}

TEST_F(CommandsTest, AFlagForADelegateIsRefusedWithoutOne) {
  const std::string model = ExportOne() + "/model.tflite";
  for (const char* flag :
       {"--option=threads=2", "--host=litert", "--create=Make", "--compile=cp {in} {out}"}) {
    EXPECT_TRUE(Refused(Delcheck({"exec", model, flag}), "name one delegate")) << flag;
    EXPECT_TRUE(Refused(Delcheck({"export", "--op", "NEG", flag}), "name one delegate")) << flag;
  }
}

TEST_F(CommandsTest, ExactDemandsTheRecordedBits) {
  const std::string unruly = PluginPath("delcheck_unruly");
  ASSERT_EQ(Delcheck({"export", unruly, "--option", "does=miscompute", "--filter", "numeric/NEG/*",
                      "--level", "quick", "--out", "cases"})
                .status,
            1);
  EXPECT_EQ(Delcheck({"run", unruly, "--option", "does=miscompute", "--cases", "cases", "--exact"})
                .status,
            0);

  EXPECT_EQ(Delcheck({"run", unruly, "--cases", "cases", "--exact"}).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("numeric.not-bit-exact"));
}

TEST_F(CommandsTest, ABaselineExcusesAFailureUntilItIsFixed) {
  Write("known.txt", "numeric.wrong-value numeric/NEG/float32/* The factor is off.\n");
  EXPECT_EQ(CheckNeg("miscompute", {"--baseline", "known.txt"}).status, 0);
  EXPECT_THAT(Rules(), IsEmpty());
  EXPECT_GT(Count("/summary/known"), 0);

  EXPECT_EQ(CheckNeg("crash", {"--baseline", "known.txt"}).status, 1);

  const CommandResult fixed = CheckNeg("nothing", {"--baseline", "known.txt"});
  EXPECT_EQ(fixed.status, 1);
  EXPECT_THAT(fixed.out, HasSubstr("no longer fails"));
}

TEST_F(CommandsTest, AnOperatorThatIsAskedForMustBeClaimed) {
  EXPECT_EQ(CheckNeg("nothing", {"--op", "ABS"}).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
  EXPECT_EQ(Field("/findings/0/operator"), "ABS");
}

TEST_F(CommandsTest, TheDelegateCanBeNamedAsTfLiteDoesOrInAFile) {
  EXPECT_EQ(Delcheck({"run", "--external_delegate_path=" + PluginPath("delcheck_unruly"),
                      "--external_delegate_options=does:miscompute;", "--filter", "numeric/NEG/*"})
                .status,
            1);
  Write("settings.toml",
        "\xEF\xBB\xBF# Mine\r\nfilter = \"numeric/NEG/*\"\r\noption = [\"does=miscompute\"]\r\n");
  EXPECT_EQ(Delcheck({"run", PluginPath("delcheck_unruly"), "--config", "settings.toml"}).status,
            1);
  EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
}

TEST_F(CommandsTest, ShardsSplitTheCasesBetweenThem) {
  const auto list = [this](const char* shard) {
    return Lines(
        Delcheck({"list", "cases", "--op", "NEG", "--suite", "numeric", "--shard", shard}).out);
  };
  std::vector<std::string> joined = list("1/2");
  const std::vector<std::string> second = list("2/2");
  EXPECT_FALSE(joined.empty() || second.empty());
  joined.insert(joined.end(), second.begin(), second.end());
  EXPECT_THAT(joined, UnorderedElementsAreArray(list("1/1")));
}

TEST_F(CommandsTest, EveryListedRuleIsExplained) {
  const std::vector<std::string> rules = Lines(Delcheck({"list", "rules"}).out);
  ASSERT_GT(rules.size(), 10);
  for (const std::string& line : rules) {
    const std::string id = line.substr(0, line.find(' '));
    EXPECT_THAT(Delcheck({"explain", id}).out, StartsWith(id));
  }
}

TEST_F(CommandsTest, AnOutputThatCannotBeWrittenIsAnError) {
  Write("file", "");
  EXPECT_TRUE(Refused(CheckNeg("nothing", {"--out", "file/below"}), "file/below"));
  EXPECT_TRUE(Refused(Delcheck({"fuzz", "example", "--out", "file/below"}), "cannot write there"));
}

// Past a limit on the size of files, a write fails as it does on a full disk.
TEST_F(CommandsTest, AFullDiskIsAnErrorAndTheOldBaselineSurvivesIt) {
  const std::string baseline = "# " + std::string(200'000, '-') + "\n";
  Write("kept/known.txt", baseline);
  const CommandResult result =
      RunProgram({"prlimit", "--fsize=100000", BuildPath("bin/delcheck"), "run",
                  PluginPath("delcheck_unruly"), "--option", "does=miscompute", "--filter",
                  "numeric/NEG/*", "--baseline", "kept/known.txt", "--update-baseline"},
                 folder_.path());
  EXPECT_TRUE(Refused(result, "kept/known.txt: cannot write"));
  EXPECT_TRUE(Read("kept/known.txt") == baseline);
  EXPECT_EQ(RunProgram({"ls", "-A", folder_ / "kept"}).out, "known.txt\n");
}

TEST_F(CommandsTest, LostOutputIsAnErrorUnlessItsReaderLeft) {
  const auto list_rules = [](const std::string& rest) {
    return RunProgram({"sh", "-c", R"("$0" list rules )" + rest, BuildPath("bin/delcheck")});
  };
  EXPECT_TRUE(Refused(list_rules(">/dev/full"), "cannot write to standard output"));
  EXPECT_EQ(list_rules("| true").err, "");
}

TEST_F(CommandsTest, ASkippedRunIsNoPass) {
  const CommandResult result = Delcheck({"run", PluginPath("delcheck_unruly"), "--filter",
                                         "numeric/ABS/*", "--level", "quick", "--may-skip"});
  EXPECT_EQ(result.status, 77);
  EXPECT_THAT(result.out, HasSubstr("NOTHING CHECKED: 0 passed"));
}

}  // namespace
}  // namespace delcheck
