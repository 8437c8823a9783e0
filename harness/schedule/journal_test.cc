#include "harness/schedule/journal.h"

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
    auto journal = std::make_unique<Journal>();
    DELCHECK_RETURN_IF_ERROR(journal->Open(path_, {"--seed 1"}, resume));
    return journal;
  }

  // As the disk holds it after a power cut.
  absl::StatusOr<std::unique_ptr<Journal>> ResumeAfterReboot(const std::string& lines) const {
    EXPECT_OK(WriteFile(path_, "delcheck journal 1\nsetting --seed 1\nboot earlier\n" + lines));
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

TEST_F(JournalTest, BlamesASyncedCaseAndDropsATornLine) {
  ASSERT_OK(ResumeAfterReboot(std::string("start-synced a\nresult {\"ca\0\0", 28)).status());
  ASSERT_OK_AND_ASSIGN(const auto journal, Open(/*resume=*/true));
  EXPECT_TRUE(journal->Blames("a"));
  EXPECT_THAT(ReadText(path_), HasSubstr("start-synced a\nboot "));
}

TEST_F(JournalTest, AnUnsyncedCaseMayHaveFinishedSoTheNextSittingSyncsAll) {
  ASSERT_OK_AND_ASSIGN(const auto journal, ResumeAfterReboot("start a\n"));
  EXPECT_FALSE(journal->Find({"a"}));
  journal->Start("a", /*sync=*/false);
  EXPECT_THAT(ReadText(path_), EndsWith("start-synced a\n"));
}

TEST_F(JournalTest, RefusesWhatItCannotContinue) {
  ASSERT_OK(WriteFile(path_, std::string("delcheck journal 2\n")));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("format"));
  ASSERT_OK(WriteFile(path_, std::string("{}")));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("no journal"));
  ASSERT_OK(Journal().Open(path_, {"--seed 1", "--op ADD"}, /*resume=*/false));
  EXPECT_THAT(ErrorOf(Open(/*resume=*/true)), HasSubstr("had --op ADD"));
}

}  // namespace
}  // namespace delcheck
