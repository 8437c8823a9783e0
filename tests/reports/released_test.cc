// What users have stored, or named in their scripts, keeps working. The files in released/ were
// written by a release: add to them, but never change one.
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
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

using ReleasedTest = CommandTest;

TEST_F(ReleasedTest, RulesKeepTheirIds) {
  const std::vector<std::string> words =
      absl::StrSplit(Delcheck({"list", "rules"}).out, absl::ByAnyChar(" \n"));
  const std::vector<std::string> ids =
      absl::StrSplit(ReadText(Released("rule_ids.txt")), '\n', absl::SkipEmpty());
  ASSERT_THAT(ids, ::testing::Not(IsEmpty()));
  EXPECT_THAT(words, ::testing::IsSupersetOf(ids));
}

// A line of the file has the first two parts of some ids, and then four characters for each: three
// bytes of its hash, in Base64. That is every case of the standard level.
TEST_F(ReleasedTest, CasesKeepTheirIds) {
  std::map<std::string, std::set<std::string>> hashes;
  for (const absl::string_view line :
       absl::StrSplit(Delcheck({"list", "cases"}).out, '\n', absl::SkipEmpty())) {
    const std::string id(line);
    const uint64_t hash = Random(0, id).Next();
    const std::string bytes = {static_cast<char>(hash), static_cast<char>(hash >> 8),
                               static_cast<char>(hash >> 16)};
    hashes[id.substr(0, id.find('/', id.find('/') + 1))].insert(absl::WebSafeBase64Escape(bytes));
  }
  int released = 0;
  for (const absl::string_view line :
       absl::StrSplit(ReadText(Released("case_ids.txt")), '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> words = absl::StrSplit(line, ' ');
    int lost = 0;
    for (const absl::string_view hash : absl::StrSplit(words.second, absl::ByLength(4))) {
      lost += hashes[words.first].count(std::string(hash)) == 0;
      ++released;
    }
    EXPECT_EQ(lost, 0) << "ids are gone from " << words.first;
  }
  EXPECT_GT(released, 30'000);
}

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
