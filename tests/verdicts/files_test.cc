// A run knows what it tested, and loses no file and no secret.
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/verdicts/verdict_test_util.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class FilesTest : public VerdictTest {
 protected:
  // Another build of the same library, of the same size and date. The last byte is of no use to
  // the loader.
  void Install(const std::string& target, const std::string& name, char build) const {
    std::string contents = ReadText(PluginPath(target)) + build;
    Write(name, contents);
    fs::last_write_time(folder_ / name, fs::last_write_time(PluginPath(target)));
  }
};

TEST_F(FilesTest, AJournalDoesNotOutliveTheLibrariesThatItTested) {
  Install("delcheck_unruly", "libmine.so", 'a');
  Install("delcheck_empty", "libdriver.so", 'a');
  const auto resume = [this] {
    return CheckNeg("./libmine.so", {"--option", "driver=./libdriver", "--resume"}).out;
  };
  resume();
  EXPECT_THAT(resume(), Not(HasSubstr("ran again")));
  Install("delcheck_unruly", "libmine.so", 'b');
  EXPECT_THAT(resume(), HasSubstr("libmine.so has changed"));
  Install("delcheck_empty", "libdriver.so", 'b');
  EXPECT_THAT(resume(), HasSubstr("libdriver.so has changed"));
  EXPECT_THAT(resume(), Not(HasSubstr("ran again")));
}

TEST_F(FilesTest, ShardsOfOtherBuildsOrSettingsDoNotMerge) {
  const auto merge_with = [this](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--shard", "2/2", "--out", "two"});
    CheckNeg("./libmine.so", flags);
    return Delcheck({"report", "one", "two"});
  };
  Install("delcheck_unruly", "libmine.so", 'a');
  CheckNeg("./libmine.so", {"--shard", "1/2", "--out", "one"});
  EXPECT_EQ(merge_with({}).status, 0);
  EXPECT_THAT(Read("two/junit.xml"), HasSubstr("shard-2-of-2"));
  EXPECT_TRUE(Refused(merge_with({"--compile", "cp {in} {out}"}), "--compile"));
  EXPECT_FALSE(fs::exists(folder_ / "delcheck-out/report.json")) << "the earlier pass is stale";
  EXPECT_TRUE(Refused(merge_with({"--timeout", "99"}), "--timeout"));
  Install("delcheck_unruly", "libmine.so", 'b');
  EXPECT_TRUE(Refused(merge_with({}), "libmine.so has other contents"));
}

TEST_F(FilesTest, NoPassSurvivesAFailedRunAndAFailureSurvivesATypingError) {
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--option", "does=find-no-device"},
        {"--sed", "2"},
        {"--baseline", "missing.txt"}}) {
    ASSERT_EQ(CheckUnruly("").status, 0);
    EXPECT_EQ(CheckUnruly("", flags).status, 2);
    EXPECT_THAT(Read("delcheck-out/report.json") + Read("delcheck-out/junit.xml"), IsEmpty());
  }
  Write("c.toml", "level = \"quick\"\nlvel = 1\nout = \"there\"\n");
  ASSERT_EQ(CheckUnruly("", {"--out", "there"}).status, 0);
  fs::remove(folder_ / "there/report.json");
  EXPECT_EQ(CheckUnruly("", {"--config", "c.toml"}).status, 2);
  EXPECT_THAT(Read("there/junit.xml"), IsEmpty());
  ASSERT_EQ(CheckUnruly("miscompute").status, 1);
  EXPECT_EQ(CheckUnruly("", {"--sed", "2"}).status, 2);
  EXPECT_EQ(Field("/verdict"), "fail");
}

TEST_F(FilesTest, WhatACommandWouldOverwriteMovesAside) {
  Delcheck({"export", "--level", "quick", "--filter", "numeric/ABS/float32/*", "--out", "saved"});
  const std::string model = fs::directory_iterator(folder_ / "saved")->path() / "model.tflite";
  const auto expect_kept = [this](const std::string& name, std::vector<std::string> command) {
    Write("out/" + name, "Mine.");
    command.insert(command.end(), {"--out", "out"});
    EXPECT_EQ(Delcheck(command).status, 0) << name;
    EXPECT_EQ(Read("out/earlier/1/" + name), "Mine.") << name;
    fs::remove_all(folder_ / "out");
  };
  expect_kept("journal.txt", {"run", "fake:simple", "--cases", "saved"});
  expect_kept("report.html", {"replay", "saved", "fake:simple"});
  expect_kept("output_0.npy", {"exec", model});
  expect_kept("plan.csv", {"plan", model});

  Write("saved/backup-20270101/notes.txt", "Mine.");
  Delcheck({"export", "--level", "quick", "--filter", "numeric/NEG/float32/*", "--out", "saved"});
  EXPECT_EQ(Read("saved/backup-20270101/notes.txt"), "Mine.");
  EXPECT_THAT(Delcheck({"list", "cases", "--cases", "saved"}).out,
              ::testing::AllOf(HasSubstr("NEG"), Not(HasSubstr("ABS"))));
  EXPECT_THAT(Delcheck({"list", "cases", "--cases", "saved/earlier/1"}).out, HasSubstr("ABS"));
}

TEST_F(FilesTest, TwoRunsDoNotShareAFolder) {
  fs::create_directory(folder_ / "out");
  EXPECT_TRUE(Refused(Shell("flock out $0 run $1 --op NEG --out out"),
                      "another delcheck is writing there"));
}

TEST_F(FilesTest, AnUpdateKeepsWhatWasWrittenMeanwhileAndTheFilesMode) {
  Write("known.txt", "format 1\n");
  fs::permissions(folder_ / "known.txt", fs::perms::owner_read | fs::perms::owner_write);
  Write("compile.sh", "grep -q note known.txt || echo '# My note.' >>known.txt; cp $1 $2\n");
  EXPECT_EQ(CheckUnruly("miscompute", {"--compile", "sh compile.sh {in} {out}", "--baseline",
                                       "known.txt", "--update-baseline"})
                .status,
            0);
  EXPECT_THAT(Read("known.txt"),
              ::testing::AllOf(HasSubstr("# My note."), HasSubstr("numeric.wrong-value")));
  EXPECT_EQ(fs::status(folder_ / "known.txt").permissions() & fs::perms::others_read,
            fs::perms::none);
}

TEST_F(FilesTest, ACredentialIsInNoFileAndTheReplayAsksForIt) {
  const CommandResult result = CheckUnruly("miscompute", {"--option", "api_key=hunter 22"});
  EXPECT_THAT(Field("/findings/0/log"), HasSubstr("***")) << "the delegate prints it";
  EXPECT_THAT(result.out + Shell("grep -r hunter .").out, Not(HasSubstr("hunter")));
  const std::string replay =
      absl::StrReplaceAll(Field("/findings/0/replay"), {{"delcheck replay", "$0 replay"}});
  EXPECT_THAT(Shell(replay).err, HasSubstr("DELCHECK_API_KEY"));
  EXPECT_EQ(Shell("DELCHECK_API_KEY='hunter 22'; " + replay).status, 1);
  EXPECT_THAT(CheckUnruly("", {"--option", "api_key:hunter22"}).err, HasSubstr("api_key:***"));
  CheckUnruly("", {"--option", "api_key=hunter 22"});
  EXPECT_THAT(CheckUnruly("", {"--option", "api_key=hunter 23", "--resume"}).out,
              HasSubstr("ran again"));
}

TEST_F(FilesTest, RerunningFailuresKeepsOwnCases) {
  Delcheck({"export", "--level", "quick", "--filter", "numeric/NEG/float32/*", "--out", "saved"});
  ASSERT_EQ(CheckUnruly("miscompute", {"--cases", "saved", "--suite", "numeric"}).status, 1);
  const int failed = Count("/summary/failed");
  EXPECT_EQ(
      Shell("$0 run $1 --option does=miscompute --rerun-failed delcheck-out/report.json").status,
      1);
  EXPECT_EQ(Count("/summary/failed"), failed);
  EXPECT_EQ(Count("/summary/not_run"), 0);
}

TEST_F(FilesTest, APathNeedNotBeUtf8) {
  Install("delcheck_unruly", "caf\xE9/libmine.so", 'a');
  EXPECT_EQ(CheckNeg("caf\xE9/libmine.so").status, 0);
  SKIP_WITHOUT_LITERT();
  EXPECT_EQ(CheckNeg("caf\xE9/libmine.so", {"--host", "litert"}).status, 0);
}

}  // namespace
}  // namespace delcheck
