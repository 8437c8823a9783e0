// What users have stored, or named in their scripts, keeps working. The files in released/ were
// written by a release: add to them, but never change one.
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "nlohmann/json.hpp"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Released(const std::string& name) {
  return SourcePath("tests/reports/released/" + name);
}

class ReleasedTest : public CommandTest {
 protected:
  void ExpectStillListed(const std::string& kind, const std::string& file) const {
    const std::set<std::string> words =
        absl::StrSplit(Delcheck({"list", kind}).out, absl::ByAnyChar(" \n"));
    const std::vector<std::string> ids =
        absl::StrSplit(ReadText(Released(file)), '\n', absl::SkipEmpty());
    ASSERT_THAT(ids, ::testing::Not(IsEmpty()));
    for (const std::string& id : ids) EXPECT_EQ(words.count(id), 1) << id;
  }
};

TEST_F(ReleasedTest, RulesKeepTheirIds) { ExpectStillListed("rules", "rule_ids.txt"); }

// The file has every hundredth case of the standard level.
TEST_F(ReleasedTest, CasesKeepTheirIds) { ExpectStillListed("cases", "case_ids.txt"); }

TEST_F(ReleasedTest, AReportOfFormat1OpensWhole) {
  const std::string path = Released("format_1/report.json");
  ASSERT_EQ(Delcheck({"report", path}).status, 1);
  const nlohmann::json stored = nlohmann::json::parse(ReadText(path));
  for (const nlohmann::json& change :
       nlohmann::json::diff(stored, nlohmann::json::parse(Read("delcheck-out/report.json")))) {
    EXPECT_EQ(change["op"], "add") << change;
  }
}

TEST_F(ReleasedTest, AReproducerOfFormat1StillShowsItsFault) {
  const std::string folder = Released("format_1/reproducer");
  EXPECT_EQ(Delcheck({"replay", folder, "fake:simple", "--option", "fault=lags-one-run"}).status,
            1);
  EXPECT_THAT(Rules(), ElementsAre("lifecycle.stale-state"));
  EXPECT_EQ(Delcheck({"replay", folder, "fake:simple"}).status, 0);
  EXPECT_EQ(Count("/summary/passed"), 1);
}

TEST_F(ReleasedTest, ABaselineAndAConfigOfFormat1StillApply) {
  const CommandResult result =
      Delcheck({"run", "fake:simple", "--option", "fault=ignores-beta", "--op", "SOFTMAX",
                "--level", "quick", "--filter", "numeric/SOFTMAX/float32/*", "--baseline",
                Released("format_1/known.txt"), "--config", Released("format_1/delcheck.toml")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(Count("/summary/known"), 3);
  EXPECT_EQ(Field("/settings/allow"), R"(["TANH/float32:ulps=128"])");
}

}  // namespace
}  // namespace delcheck
