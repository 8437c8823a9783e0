// Baselines, shards, `report`, `ops` and `calibrate`, as a user runs them.
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class LineTest : public CommandTest {
 protected:
  // The words of `line` are split at spaces.
  CommandResult Do(const std::string& line) const {
    return Delcheck(absl::StrSplit(line, ' ', absl::SkipEmpty()));
  }

  CommandResult Run(const std::string& flags) const {
    return Do("run fake:simple --jobs 1 --level quick --suite numeric --op CONV_2D,ADD " + flags);
  }

  // Merges two shards into delcheck-out. Each must end with `status`.
  CommandResult RunInShards(const std::string& flags, int status) const {
    EXPECT_EQ(Run(flags + " --shard 1/2 --out a").status, status);
    EXPECT_EQ(Run(flags + " --shard 2/2 --out b").status, status);
    return Do("report b/report.json a/report.json");
  }
};

constexpr char kFault[] = " --option fault=zero-point-off-by-one ";

using BaselineCommandTest = LineTest;

TEST_F(BaselineCommandTest, AnUpdatedBaselineHoldsUntilTheDelegateChanges) {
  const std::string flags = "--baseline known.txt ";
  EXPECT_EQ(Run(flags + kFault + "--update-baseline").status, 0);
  EXPECT_THAT(Read("known.txt"), HasSubstr("numeric.wrong-value  numeric/CONV_2D/int8/*"));
  EXPECT_EQ(Run(flags + kFault).status, 0);
  EXPECT_GT(Count("/summary/known"), 0);

  EXPECT_EQ(Run(flags).status, 1);
  EXPECT_THAT(Field("/stale_entries"), HasSubstr("numeric/CONV_2D/int8/*"));
  EXPECT_EQ(Run(flags + kFault + "--option ops=CONV_2D").status, 1);
  EXPECT_THAT(Field("/lost_claims"), HasSubstr("numeric/ADD/float32/*"));
  EXPECT_EQ(Run(flags + "--option fault=ignores-weight-zero-point").status, 1);
  EXPECT_THAT(Field("/grown_errors"), HasSubstr("numeric/CONV_2D/uint8/"));
}

TEST_F(BaselineCommandTest, IsNotWrittenFromARunThatWasCutShortOrCheckedNothing) {
  Write("known.txt", "claims numeric/ADD/* 1 of 1\n");
  for (const char* cause :
       {"--option fault=claims-nothing", "--option compile_seconds=0.6 --budget 1"}) {
    EXPECT_EQ(Run(absl::StrCat("--baseline known.txt --update-baseline ", cause)).status, 2)
        << cause;
    EXPECT_EQ(Read("known.txt"), "claims numeric/ADD/* 1 of 1\n");
  }
  EXPECT_TRUE(Refused(Run("--update-baseline"), "needs --baseline"));
}

using ReportCommandTest = LineTest;

TEST_F(ReportCommandTest, MergedShardsCountAsTheWholeRunDoes) {
  ASSERT_EQ(Run(absl::StrCat(kFault, "--out whole")).status, 1);
  EXPECT_EQ(RunInShards(kFault, 1).status, 1);
  for (const char* pointer : {"/operators", "/suites", "/settings", "/summary/failed"}) {
    EXPECT_EQ(Field(pointer), Field(pointer, "whole/report.json")) << pointer;
  }
  EXPECT_EQ(Rules(), Rules("whole/report.json"));

  std::filesystem::remove_all(folder_ / "a");
  std::filesystem::remove_all(folder_ / "b");
  const std::string folder = "delcheck-out/" + Field("/findings/0/reproducer");
  EXPECT_THAT(Field("/findings/0/replay"), HasSubstr("replay " + folder + " fake:simple"));
  EXPECT_EQ(Do(absl::StrCat("run fake:simple --out again --cases ", folder, kFault)).status, 1);
}

TEST_F(ReportCommandTest, MergingJudgesWhatNoShardCould) {
  Write("stale.txt", "numeric.wrong-value numeric/CONV_2D/* Long fixed.\n");
  EXPECT_EQ(RunInShards("--baseline stale.txt", 0).status, 1);
  EXPECT_THAT(Field("/stale_entries"), HasSubstr("line 1"));

  EXPECT_EQ(RunInShards("--option ops=ADD", 0).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
  EXPECT_EQ(Field("/findings/0/operator"), "CONV_2D");
}

TEST_F(ReportCommandTest, RefusesShardsThatAreNotOneWholeRun) {
  EXPECT_EQ(RunInShards("", 0).status, 0);
  EXPECT_EQ(Do("report a b").status, 0);
  EXPECT_TRUE(Refused(Do("report b/report.json"), "shard 1/2 is missing"));
  EXPECT_TRUE(Refused(Do("report a/report.json a/report.json"), "shard 1/2 is given twice"));
  Run("--shard 2/2 --seed 5 --out b");
  EXPECT_TRUE(Refused(Do("report a/report.json b/report.json"), "only this run has --seed 5"));
  Run("--shard 2/4 --out b");
  EXPECT_TRUE(Refused(Do("report b"), "shard 1/4 is missing, and 2 others"));
  EXPECT_TRUE(Refused(Do("report a/junit.xml"), "a/junit.xml: it is not JSON"));
}

TEST_F(ReportCommandTest, RendersTheSamePageFromTheJsonAlone) {
  Run("--option fault=drops-channel-tail --out first");
  Write("copy.json", Read("first/report.json"));
  EXPECT_EQ(Do("report copy.json").status, 1);
  EXPECT_THAT(Read("first/report.html"), HasSubstr(" output, before reduction"));
  EXPECT_EQ(Read("delcheck-out/report.html"), Read("first/report.html"));
}

TEST_F(ReportCommandTest, ShowsWhatChanged) {
  Run("--out old");
  Run(absl::StrCat(kFault, "--option types=int8 --out new"));
  const CommandResult worse = Do("report new/report.json --against old/report.json");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.out, HasSubstr("worse: numeric.wrong-value in CONV_2D is new"));
  EXPECT_THAT(worse.out,
              testing::ContainsRegex("worse: ADD/float32 went from [0-9]+ to 0 claimed"));
  EXPECT_THAT(worse.out, Not(HasSubstr("better")));
  const CommandResult better = Do("report old/report.json --against new/report.json");
  EXPECT_EQ(better.status, 0);
  EXPECT_THAT(better.out, HasSubstr("better: numeric.wrong-value in CONV_2D is gone"));
  EXPECT_THAT(Do("report old/report.json --against old/report.json").out,
              HasSubstr("nothing changed"));
}

using OpsCommandTest = LineTest;

TEST_F(OpsCommandTest, FindsTheLimitsOfTheExampleDelegate) {
  const std::string ops = "ops example --jobs 1 --op SOFTMAX,PAD,COS";
  const CommandResult table = Do(ops);
  EXPECT_EQ(table.status, 0);
  EXPECT_THAT(table.out, HasSubstr("any beta but the default; rank above 6\n"));
  EXPECT_THAT(table.out, HasSubstr("'paddings' not constant"));
  EXPECT_THAT(table.out, EndsWith("Not claimed: COS.\n"));
  EXPECT_THAT(Do(ops + " --format markdown").out, HasSubstr("\n| SOFTMAX | float32 | "));

  Write("ops.json", Do(ops + " --format json").out);
  EXPECT_EQ(Field("/format", "ops.json"), "1");
  EXPECT_EQ(Field("/operators/SOFTMAX/float32/limits/1/property", "ops.json"), "rank above 6");
  EXPECT_EQ(Field("/operators/COS/float32/claimed", "ops.json"), "0");
  EXPECT_TRUE(Refused(Do(ops + " --format csv"), "table, markdown or json"));
}

TEST_F(OpsCommandTest, NamesNoLimitThatTooFewCasesShow) {
  EXPECT_THAT(Do("ops example --jobs 1 --op SOFTMAX --level quick").out,
              testing::ContainsRegex("float32 +[0-9] of [0-9] +[0-9] cases\n"));
}

TEST_F(OpsCommandTest, OnlyAppliesTheDelegate) {
  const std::string ops = "ops fake:simple --jobs 1 --level quick --op ADD --option ";
  EXPECT_EQ(Do(ops + "fail_on=invoke").status, 0);
  const CommandResult broken = Do(ops + "fail_on=prepare");
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.out, HasSubstr(" failed"));
  EXPECT_EQ(Do(ops + "ops=MUL").status, 1);
}

class CalibrateCommandTest : public LineTest {
 protected:
  // Expects `settings`, and that `run` fails without them and passes with them.
  void ExpectFit(const std::string& flags, const std::string& settings) const {
    const CommandResult result = Do("calibrate fake:simple --jobs 1 " + flags);
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, EndsWith("format = 1\n" + settings));
    Write("fit.toml", result.out);
    const std::string run = "run fake:simple --jobs 1 --suite numeric " + flags;
    EXPECT_EQ(Do(run).status, 1);
    EXPECT_EQ(Do(run + " --config fit.toml").status, 0);
  }

  static std::string Allowing(const std::string& spec) {
    return absl::StrCat("precision = \"fp32\"\nallow = [\n  \"", spec, "\",\n]\n");
  }
};

constexpr char kFewOperators[] =
    "--level quick --op CONV_2D,FULLY_CONNECTED,ADD,TANH,GELU --option ";

TEST_F(CalibrateCommandTest, ProposesNothingForLegalHabits) {
  const CommandResult result =
      Do(absl::StrCat("calibrate fake:simple ", kFewOperators, "quirk=all"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, EndsWith("precision = \"fp32\"\n"));
}

TEST_F(CalibrateCommandTest, FindsThePrecision) {
  ExpectFit(absl::StrCat(kFewOperators, "fault=hidden-fp16"), "precision = \"fp16-storage\"\n");
  ExpectFit("--filter numeric/FULLY_CONNECTED/float32/* --option arithmetic=fp16-sums",
            "precision = \"fp16\"\n");
}

TEST_F(CalibrateCommandTest, FindsTheArithmeticOfGpusAndNpus) {
  ExpectFit(absl::StrCat(kFewOperators, "arithmetic=tf32"), "precision = \"tf32\"\n");
  ExpectFit(absl::StrCat(kFewOperators, "arithmetic=bf16"), "precision = \"bf16\"\n");
  ExpectFit("--filter numeric/CONV_2D/float32/* --level quick --option arithmetic=bf16",
            "precision = \"bf16\"\n");
  ExpectFit("--filter numeric/CONV_2D/float32/* --level quick --option fault=hidden-fp16",
            "precision = \"fp16-storage\"\n");
  ExpectFit("--op SIN,COS,ATAN2,ADD --option arithmetic=shader-math", Allowing("shader-math"));
}

TEST_F(CalibrateCommandTest, TheirArithmeticExcusesNothingElse) {
  const auto fails = [this](const std::string& flags) {
    return Do("run fake:simple --jobs 1 --level quick --suite numeric " + flags).status == 1;
  };
  EXPECT_TRUE(fails("--precision tf32 --op CONV_2D --option arithmetic=bf16"));
  EXPECT_TRUE(fails("--precision tf32 --op ADD --option fault=hidden-fp16"));
  EXPECT_TRUE(fails("--precision fp16 --op ADD --option arithmetic=bf16"));
  EXPECT_TRUE(fails("--allow shader-math --op TANH --option arithmetic=coarse-tanh"));
  EXPECT_TRUE(fails("--allow shader-math --op SIN --option arithmetic=bf16"));
}

TEST_F(CalibrateCommandTest, FindsEachNamedAllowance) {
  ExpectFit("--filter numeric/CONV_2D/float32/*x3x3x*exact* --option arithmetic=winograd",
            Allowing("winograd"));
  ExpectFit("--filter numeric/FULLY_CONNECTED/int8/* --option arithmetic=short-multiplier",
            Allowing("short-multiplier"));
  // Half a bit in each sum shows only over many channels and results.
  ExpectFit("--op CONV_2D --filter */float32/* --option arithmetic=truncation",
            Allowing("truncation"));
}

TEST_F(CalibrateCommandTest, FindsTheLeastAmount) {
  ExpectFit(absl::StrCat(kFewOperators, "arithmetic=coarse-tanh"),
            Allowing("TANH/float32:ulps=128"));
  ExpectFit("--level quick --filter numeric/CONV_2D/int8/* --option fault=truncates-requantization",
            Allowing("CONV_2D/int8:steps=0.5"));
}

TEST_F(CalibrateCommandTest, HidesNoDefect) {
  for (const char* fault : {"zero-point-off-by-one", "drops-last-term", "approximates-gelu",
                            "ignores-activation", "wraps-around"}) {
    const CommandResult result =
        Do(absl::StrCat("calibrate fake:simple --jobs 1 ", kFewOperators, "fault=", fault));
    EXPECT_EQ(result.status, 1) << fault;
    EXPECT_THAT(result.out, HasSubstr("precision = \"fp32\"\n\n# Still wrong: ")) << fault;
  }
}

// In int16 alone, this fault is within half a step on the quick cases.
TEST_F(CalibrateCommandTest, GivesNoAmountToAnOperatorWithADefect) {
  EXPECT_THAT(
      Do("calibrate fake:simple --level quick --op AVERAGE_POOL_2D --option fault=averages-padding")
          .out,
      HasSubstr("precision = \"fp32\"\n\n# Still wrong: "));
}

TEST_F(CalibrateCommandTest, TellsArithmeticFromADefectBesideIt) {
  const CommandResult result =
      Do(absl::StrCat("calibrate fake:simple ", kFewOperators,
                      "arithmetic=coarse-tanh --option fault=wraps-around"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out,
              HasSubstr(Allowing("TANH/float32:ulps=128") + "\n# Still wrong: ADD/int8"));
}

using ConfigFileTest = LineTest;

TEST_F(ConfigFileTest, IsRealToml) {
  Write("c.toml",
        "\xEF\xBB\xBF"
        "allow = [  # Why.\r\n  'winograd',  # [1]\r\n  \"TANH:ulps=2,steps=1\",\r\n]\r\n"
        "Out = \"run #1\"\r\nfilter = []\r\ntimeout = 30.5\r\n");
  EXPECT_EQ(Run("--config c.toml").status, 0);
  EXPECT_EQ(Field("/settings/allow", "run #1/report.json"),
            R"(["winograd","TANH:steps=1,ulps=2"])");

  Write("c.toml", "format = 1\nallow = [\"winograd\"\n");
  EXPECT_TRUE(Refused(Run("--config c.toml"), "--config, line 2"));
  Write("c.toml", "[run]\nseed = 2\n");
  EXPECT_TRUE(Refused(Run("--config c.toml"), "[table]"));
}

}  // namespace
}  // namespace delcheck
