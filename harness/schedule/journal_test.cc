#include "harness/schedule/journal.h"

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

class JournalTest : public ::testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Journal>> Open(bool resume) const {
    if (!resume) std::filesystem::remove(path_);
    DELCHECK_RETURN_IF_ERROR(Journal::WhyStale(path_, {"--seed 1"}, {}).status());
    auto journal = std::make_unique<Journal>();
    DELCHECK_RETURN_IF_ERROR(journal->Open(path_, {"--seed 1"}, {}));
    return journal;
  }

  // As the disk holds it after a power cut.
  absl::StatusOr<std::unique_ptr<Journal>> ResumeAfterReboot(const std::string& lines) const {
    EXPECT_OK(WriteFile(path_, "delcheck journal 2\nsetting --seed 1\nboot earlier\n" + lines));
    return Open(/*resume=*/true);
  }

  ScratchDir folder_;
  const std::string path_ = folder_ / "journal.txt";
};

TEST_F(JournalTest, GivesBackResultsButNotWhatWasNotRun) {
  const CaseLabel odd = {"user/two\nlines", "ADD", "int8"};
  ASSERT_OK_AND_ASSIGN(const auto first, Open(/*resume=*/false));
  first->Start(odd.id, /*sync=*/false);
  first->Record({odd, Outcome::kFailed, {{Rule::kBias, "too\nhigh"}}});
  first->Start("later", /*sync=*/true);
  first->Record({{"later"}, Outcome::kNotRun});

  ASSERT_OK_AND_ASSIGN(const auto second, Open(/*resume=*/true));
  const CaseResult result = second->Find(odd).value_or(CaseResult());
  EXPECT_EQ(result.outcome, Outcome::kFailed);
  EXPECT_EQ(result.label.type, "int8");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].message, "too\nhigh");
  EXPECT_FALSE(second->Find({"later"}));

  ASSERT_OK_AND_ASSIGN(const auto afresh, Open(/*resume=*/false));
  EXPECT_FALSE(afresh->Find(odd));
}

TEST_F(JournalTest, BlamesACaseThatEndedTwoRunsAndDropsATornLine) {
  ASSERT_OK(ResumeAfterReboot(std::string("start-synced a\nresult {\"ca\0\0", 28)).status());
  ASSERT_OK_AND_ASSIGN(const auto journal, Open(/*resume=*/true));
  EXPECT_TRUE(journal->Suspects("a"));
  EXPECT_FALSE(journal->Find({"a"}));
  EXPECT_THAT(ReadText(path_), HasSubstr("start-synced a\nboot "));

  journal->Start("a", /*sync=*/false);
  ASSERT_OK_AND_ASSIGN(const auto third, Open(/*resume=*/true));
  EXPECT_EQ(third->Find({"a"}).value_or(CaseResult()).outcome, Outcome::kFailed);
}

TEST_F(JournalTest, AnUnsyncedCaseMayHaveFinishedSoTheNextSittingSyncsAll) {
  ASSERT_OK_AND_ASSIGN(const auto journal, ResumeAfterReboot("start a\n"));
  EXPECT_FALSE(journal->Find({"a"}));
  journal->Start("a", /*sync=*/false);
  EXPECT_THAT(ReadText(path_), EndsWith("start-synced a\n"));
}

TEST_F(JournalTest, RefusesWhatItCannotContinue) {
  ASSERT_OK(WriteFile(path_, std::string("delcheck journal 3\n")));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("format"));
  ASSERT_OK(WriteFile(path_, std::string("{}")));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("no journal"));
  std::filesystem::remove(path_);
  ASSERT_OK(Journal().Open(path_, {"--seed 1", "--op ADD"}, {}));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("only the other has --op ADD"));
}

TEST_F(JournalTest, IsStaleOnceAnythingThatItTestedHasOtherContents) {
  const std::string late = folder_ / "libdriver.so";
  ASSERT_OK(WriteFile(late, std::string("one")));
  Journal journal;
  ASSERT_OK(journal.Open(path_, {}, {{"libmine.so", "1"}}));
  journal.AddContent(late, FileDigest(late));
  const auto why = [this](const Journal::Digests& now) {
    return Journal::WhyStale(path_, {}, now)->value_or("");
  };
  EXPECT_EQ(why({{"libmine.so", "1"}}), "");
  EXPECT_EQ(why({{"libmine.so", "2"}}), "libmine.so has changed");
  EXPECT_EQ(why({{"libmine.so", "1"}, {"libmore.so", "1"}}), "libmore.so is new");
  ASSERT_OK(WriteFile(late, std::string("two")));
  EXPECT_EQ(why({{"libmine.so", "1"}}), late + " has changed");

  ASSERT_OK(WriteFile(path_, std::string("delcheck journal 1\nsetting --host shim\n")));
  EXPECT_THAT(why({}), HasSubstr("release 0.1"));
}

}  // namespace
}  // namespace delcheck
