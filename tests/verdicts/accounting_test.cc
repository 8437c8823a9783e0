// A verdict accounts for every case, and blames nobody without evidence.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/sanitizer.h"
#include "tests/verdicts/verdict_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class AccountingTest : public VerdictTest {
 protected:
  // With a compiler that fails on about half of the models.
  CommandResult CheckPickily(std::vector<std::string> flags = {}) const {
    Write("picky.sh", "cksum <$1 | grep -q '^[0-9]*[02468] ' && cp $1 $2\n");
    flags.insert(flags.end(), {"--compile", "sh picky.sh {in} {out}", "--level", "standard"});
    return CheckNeg("fake:simple", flags);
  }
};

TEST_F(AccountingTest, ACaseThatCouldHaveRunLeavesTheRunIncomplete) {
  const CommandResult result = CheckPickily();
  EXPECT_TRUE(Refused(result, "did not run: the compiler failed"));
  EXPECT_THAT(result.out, HasSubstr("INCOMPLETE"));
  EXPECT_EQ(Field("/verdict"), "incomplete");
  EXPECT_GT(Count("/summary/passed"), 0);
  EXPECT_THAT(Read("delcheck-out/junit.xml"), HasSubstr("<error"));
  EXPECT_TRUE(Refused(Delcheck({"report", "delcheck-out", "--out", "merged"}), "did not run"));
}

TEST_F(AccountingTest, AKnownGapIsAcceptedByExclusionOrByTheBaselineUntilItCloses) {
  CheckPickily();
  std::vector<std::string> flags;
  for (int i = 0; i < Count("/summary/not_run"); ++i)
    flags.insert(flags.end(), {"--exclude", Field(absl::StrCat("/gaps/0/cases/", i))});
  EXPECT_EQ(CheckPickily(flags).status, 0);

  EXPECT_EQ(CheckPickily({"--baseline", "known.txt", "--update-baseline"}).status, 0);
  EXPECT_THAT(Read("known.txt"), HasSubstr("not-run  numeric/NEG/float32/"));
  EXPECT_THAT(CheckPickily({"--baseline", "known.txt"}).out, HasSubstr("as the baseline accepts"));
  EXPECT_EQ(CheckNeg("fake:simple", {"--level", "standard", "--baseline", "known.txt"}).status, 1);
  EXPECT_THAT(Field("/stale_entries/0"), HasSubstr("not-run"));
}

TEST_F(AccountingTest, AnUpdateKeepsTheClaimsOfCasesThatDidNotRun) {
  const std::vector<std::string> update = {"--level", "standard", "--baseline", "known.txt",
                                           "--update-baseline"};
  ASSERT_EQ(CheckNeg("fake:simple", update).status, 0);
  const std::string before = Read("known.txt");
  ASSERT_THAT(before, HasSubstr("claims"));
  CheckPickily(update);
  EXPECT_THAT(Read("known.txt"), ::testing::StartsWith(before));
}

TEST_F(AccountingTest, ACaseThatNoResultCouldFailIsNoPass) {
  EXPECT_TRUE(Refused(CheckUnruly("miscompute", {"--allow", "NEG:ulps=1e9"}),
                      "nothing of NEG/float32 could be judged"));
  EXPECT_EQ(Count("/summary/passed"), 0);
  EXPECT_GT(Count("/summary/unjudged"), 0);
  Write("known.txt", "unjudged numeric/NEG/* It is only an estimate.\n");
  EXPECT_EQ(
      CheckUnruly("miscompute", {"--allow", "NEG:ulps=1e9", "--baseline", "known.txt"}).status, 0);
}

TEST_F(AccountingTest, ALimitOnTheErrorCountsWhereverItStands) {
  Write("known.txt",
        "numeric.wrong-value numeric/NEG/* [BUG-1] Too large [error<=0.0001]\nnumeric.* "
        "numeric/NEG/* Extreme.\n");
  EXPECT_EQ(CheckUnruly("miscompute", {"--baseline", "known.txt"}).status, 1);
  EXPECT_THAT(Field("/grown_errors/0"), HasSubstr("above its limit of 0.0001"));
}

TEST_F(AccountingTest, OptionsAreMergedWithAConfigsByKey) {
  Write("c.toml",
        "format = \"markdown\"\noption = [\"does=miscompute\"]\nsuite = \"numeric, lifecycle\"\n");
  const std::string unruly = PluginPath("delcheck_unruly");
  EXPECT_EQ(CheckNeg(unruly, {"--config", "c.toml", "--option", "other=1"}).status, 1);
  EXPECT_EQ(CheckNeg(unruly, {"--config", "c.toml", "--option", "does=nothing"}).status, 0);
  EXPECT_THAT(Delcheck({"ops", unruly, "--op", "NEG", "--config", "c.toml"}).out,
              HasSubstr("| NEG |"));
  for (const char* flag : {"--config", "--baseline"})
    EXPECT_TRUE(Refused(CheckNeg(unruly, {flag, ""}), "must not be empty"));
}

TEST_F(AccountingTest, AGraphSuiteNamesTheOperatorsThatItLacks) {
  const std::string run = "$0 run --level quick --filter 'lifecycle/rerun/*' ";
  EXPECT_EQ(Shell(run + "fake:simple --op ADD").status, 0);
  EXPECT_TRUE(Refused(Shell(run + "$1 --op NEG --op ADD"), "no graph holds ADD"));
  EXPECT_THAT(Shell(run + "$1 --option does=miscompute").out, HasSubstr("fails by itself"));
  EXPECT_TRUE(Refused(CheckNeg("fake:simple", {"--exclude", "*"}), "is not excluded"));
}

TEST_F(AccountingTest, ABudgetHidesNoHang) {
  EXPECT_TRUE(
      Refused(CheckUnruly("hang-once", {"--level", "standard", "--budget", "3"}), "may hang"));
}

TEST_F(AccountingTest, AnOwnCaseIsNoPassUnlessItsOutputsAreCompared) {
  Delcheck({"export", "--level", "quick", "--filter", "numeric/NEG/float32/*", "--out", "saved"});
  fs::rename(fs::directory_iterator(folder_ / "saved")->path(), folder_ / "own");
  Write("own/case.json", R"({"format": 1, "steps": [{"do": "apply"}, {"do": "allocate"}]})");
  EXPECT_TRUE(Refused(Delcheck({"run", "fake:simple", "--cases", "own"}), "no step gave outputs"));
  fs::remove(folder_ / "own/case.json");
  fs::rename(folder_ / "own/model.tflite", folder_ / "own/neg.tflite");
  EXPECT_TRUE(Refused(Delcheck({"run", "fake:simple", "--cases", "."}), "but no model.tflite"));
}

TEST_F(AccountingTest, APartnerThatFailsEverythingLeavesTheRunIncomplete) {
  EXPECT_TRUE(Refused(Shell("$0 run fake:simple --level quick --filter 'pairwise/*' --with $1 "
                            "--with-option does=fail-always"),
                      "fails the case by itself"));
}

TEST_F(AccountingTest, ExportKeepsTheCasesThatCrashAndFails) {
  const CommandResult result =
      Delcheck({"export", PluginPath("delcheck_unruly"), "--option", "does=crash", "--level",
                "quick", "--filter", "numeric/NEG/float32/*", "--out", "saved"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(Delcheck({"run", PluginPath("delcheck_unruly"), "--cases", "saved"}).status, 0);
  EXPECT_GT(Count("/summary/passed"), 0);
}

TEST_F(AccountingTest, ExactNeedsARecording) {
  Delcheck({"export", "--level", "quick", "--filter", "numeric/NEG/float32/*", "--out", "saved"});
  fs::remove(fs::directory_iterator(folder_ / "saved")->path() / "output_0.npy");
  EXPECT_TRUE(Refused(Delcheck({"run", "fake:simple", "--cases", "saved", "--exact"}),
                      "--exact needs output_0.npy"));
}

TEST_F(AccountingTest, ALeakOnASlowDeviceIsAnError) {
  EXPECT_EQ(Shell("$0 run $1 --option does=leak-slowly --op NEG --level quick --timeout 1 --filter "
                  "'lifecycle/leak-per-run/*'")
                .status,
            1);
  EXPECT_THAT(Rules(), ElementsAre("leak.heap"));
  Shell(
      "$0 run $1 --option does=leak-slowly --op NEG --level quick --budget 10 --filter "
      "'lifecycle/leak-per-run/*'");
  EXPECT_EQ(Count("/summary/passed"), 0);
  EXPECT_THAT(Field("/gaps/0/why"), HasSubstr("a leak from a cache"));
}

TEST_F(AccountingTest, LongUseOfASlowDeviceIsNoHang) {
  const auto expect_pass = [this](const std::string& host) {
    // 300 runs take 3 s.
    const CommandResult result = Shell(
        "$0 run $1 --option does=run-slowly --op NEG --timeout 1.5 --filter "
        "'lifecycle/many-frames/*' --host " +
        host);
    EXPECT_EQ(result.status, 0) << result.out;
    EXPECT_EQ(Count("/summary/passed"), 1);
  };
  expect_pass("shim");
  SKIP_WITHOUT_LITERT();
  expect_pass("litert");
}

TEST_F(AccountingTest, ALackOfMemoryOrThreadsIsNotTheDelegatesFault) {
  SKIP_IF_SANITIZER_HIDES("leak.mapping");  // It cannot start under a limit either.
  const std::string run = "exec $0 run $1 --op NEG --suite numeric";
  EXPECT_TRUE(Refused(Shell("ulimit -v 2000000; " + run + " --option does=need-much-memory"),
                      "out of memory"));
  EXPECT_THAT(Rules(), IsEmpty());
  EXPECT_EQ(Shell("ulimit -s 3000000; ulimit -v 2500000; " + run + " --jobs 4").status, 0);
}

TEST_F(AccountingTest, APluginIsBlamedForANullCallbackOnlyIfItDiesOfIt) {
  EXPECT_EQ(CheckUnruly("greet").status, 1);
  EXPECT_THAT(Rules(), ElementsAre("load.null-error-callback"));
  EXPECT_EQ(CheckUnruly("greet-if-heard").status, 0);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AccountingTest, ASanitizersMessageAndACoverageBuildsCountsReachTheUser) {
#ifdef __clang__
  GTEST_SKIP() << "the instrumented plugin needs GCC";
#endif
  const std::string run = "GCOV_PREFIX=$PWD/counts $0 run --op NEG --suite numeric --level quick " +
                          PluginPath("delcheck_instrumented");
  EXPECT_EQ(Shell(run).status, 0);
  EXPECT_THAT(Rules(), IsEmpty());
  EXPECT_THAT(Shell("find counts -name '*.gcda' -size +0").out, Not(IsEmpty()));
  EXPECT_THAT(Shell(run + " --option does=overflow").out, HasSubstr("signed integer overflow"));
  EXPECT_THAT(Rules(), ElementsAre("process.sanitizer-report"));
}

TEST_F(AccountingTest, APythonThatCannotRunAModelIsNoFinding) {
  SKIP_WITHOUT_LITERT();
  Write("broken/ai_edge_litert/__init__.py", "");
  Write("broken/ai_edge_litert/interpreter.py",
        "import collections\n"
        "OpResolverType = collections.namedtuple('T', 'BUILTIN BUILTIN_REF "
        "BUILTIN_WITHOUT_DEFAULT_DELEGATES')(1, 2, 3)\n"
        "def Interpreter(**_): raise SystemError('built for another NumPy')\n");
  const std::string run = "$0 run litert:reference --op NEG --suite numeric --level quick";
  EXPECT_TRUE(Refused(Shell("PYTHONPATH=broken " + run), "another NumPy"));
  EXPECT_EQ(Shell("cd broken; " + run).status, 0) << "the working directory chooses no code";
}

TEST_F(AccountingTest, AFindingCanBeConfirmedInTheRealRuntime) {
  SKIP_WITHOUT_LITERT();
  EXPECT_THAT(CheckUnruly("miscompute", {"--confirm-on", "litert"}).out,
              HasSubstr("on both hosts"));
  // Only the watcher sees this one.
  Shell(
      "$0 run fake:simple --option fault=queries-plan-in-invoke --op ADD --level quick --suite "
      "numeric --confirm-on litert");
  EXPECT_EQ(Field("/findings/0/shows_on_second_host"), "false");
}

}  // namespace
}  // namespace delcheck
