#include "harness/report/baseline_review.h"

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Results = std::vector<CaseResult>;

CaseResult Passed(const std::string& id) { return {{id}, Outcome::kPassed}; }
CaseResult Declined(const std::string& id) { return {{id}, Outcome::kDeclined}; }

CaseResult Wrong(const std::string& id, double error = 1) {
  Finding finding{Rule::kWrongValue, "Off."};
  finding.mismatch = Mismatch{{0}, 10, 10, 10, 10 + error, 1, 1};
  return {{id}, Outcome::kFailed, {finding}};
}

Report Reviewed(const std::string& text, const Results& results, const Coverage& coverage = {}) {
  Report report;
  ReviewBaseline(Baseline::Parse(text).value(), results, coverage, report);
  return report;
}

std::string Updated(const std::string& text, const Results& results,
                    const Coverage& coverage = {}) {
  return UpdateBaseline(Baseline::Parse(text).value(), results, coverage).text;
}

TEST(BaselineTest, ReadsWhatEditorsSave) {
  ASSERT_OK_AND_ASSIGN(
      const Baseline baseline,
      Baseline::Parse("\xEF\xBB\xBF"
                      "Format 1\r\n\r\n# Note\r\n"
                      " NUMERIC.BIAS\tnumeric/add/*\t[Deep] [error<=0.5] [flaky] Leans. \r\n"
                      "Claims  numeric/ADD/int8/*  3 OF 4"));
  ASSERT_EQ(baseline.entries().size(), 2);
  EXPECT_EQ(baseline.entries()[0].Text(),
            "numeric.bias  numeric/add/*  [flaky] [deep] [error<=0.5] Leans.");
  EXPECT_EQ(baseline.entries()[0].line, 4);
  EXPECT_EQ(baseline.entries()[1].Text(), "claims  numeric/ADD/int8/*  3 of 4");
}

TEST(BaselineTest, NamesTheLineThatIsMalformed) {
  const auto error = [](const std::string& line) { return ErrorOf(Baseline::Parse("#\n" + line)); };
  EXPECT_THAT(error("format 2"), HasSubstr("line 2: this delcheck reads format 1"));
  EXPECT_THAT(error("numeric.bias;a;b"), HasSubstr("is no rule"));
  EXPECT_THAT(error("numerics.* a Why."), HasSubstr("is no rule"));
  EXPECT_THAT(error("numeric.bias a [flaky]"), HasSubstr("needs a case pattern and a reason"));
  EXPECT_THAT(error("numeric.bias a [error<=0,5] Why."), HasSubstr("[error<=0.25]"));
  EXPECT_THAT(error("claims a 5 of 4"), HasSubstr("two counts"));
  EXPECT_THAT(error("# Hides the next line.\rnumeric.bias a b"), HasSubstr("not CR"));
}

TEST(BaselineTest, AWildcardCoversSeveralRules) {
  ASSERT_OK_AND_ASSIGN(const Baseline baseline,
                       Baseline::Parse("Memory.* a Why.\n* b Why.\nclaims * 1 of 1"));
  EXPECT_NE(baseline.Find(Rule::kWrotePastOutput, "a"), nullptr);
  EXPECT_EQ(baseline.Find(Rule::kCrash, "a"), nullptr);
  EXPECT_NE(baseline.Find(Rule::kCrash, "b"), nullptr);
  EXPECT_EQ(baseline.Find(Rule::kCrash, "c"), nullptr);
  EXPECT_TRUE(Reviewed("numeric.* a Why.", {Wrong("a")}).Passed());
  EXPECT_THAT(Reviewed("memory.* a Why.", {Wrong("a")}).stale_entries,
              ElementsAre("line 1: memory.*  a no longer fails"));
}

TEST(BaselineTest, TheIndexFindsWhatAScanWould) {
  const std::vector<std::string> patterns = {"*",
                                             "*/int8/*",
                                             "numeric/*",
                                             "NUMERIC/AD?/*",
                                             "numeric/ADD/int8/a",
                                             "a/b/",
                                             "a/b/*",
                                             "numeric/[AM]*/int8/a",
                                             "numeric/ADD",
                                             "a/\\[x]"};
  std::string text;
  for (const std::string& pattern : patterns) {
    absl::StrAppend(&text, "numeric.bias ", pattern, " r\n");
  }
  ASSERT_OK_AND_ASSIGN(const Baseline baseline, Baseline::Parse(text));
  for (const char* id :
       {"numeric/add/int8/A", "numeric/MUL/int8/a", "numeric/ADD", "a/b/", "a/[x]"}) {
    std::vector<size_t> expected;
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (MatchesGlob(patterns[i], id)) expected.push_back(i);
    }
    EXPECT_EQ(baseline.Matching(id), expected) << id;
  }
}

TEST(ReviewTest, ClaimsHoldAtAnotherLevel) {
  const std::string a = "numeric/ADD/int8/a";
  const std::string b = "numeric/ADD/int8/b";
  const std::string c = "numeric/ADD/int8/c";
  const auto at = [&](Level level) {
    Coverage coverage{level};
    coverage.ids_at = [&](Level other) {
      return other == Level::kQuick ? std::vector{a} : std::vector{a, b, c};
    };
    return coverage;
  };
  const std::string standard = Updated("", {Passed(a), Declined(b), Passed(c)});
  EXPECT_TRUE(Reviewed(standard, {Passed(a)}, at(Level::kQuick)).Passed());
  EXPECT_THAT(Reviewed(standard, {Declined(a)}, at(Level::kQuick)).lost_claims,
              ElementsAre(HasSubstr(a)));
  const std::string quick = Updated("", {Passed(a)}, at(Level::kQuick));
  EXPECT_TRUE(
      Reviewed(quick, {Passed(a), Declined(b), Declined(c)}, at(Level::kStandard)).Passed());
  EXPECT_FALSE(Reviewed(quick, {Declined(a), Passed(b), Passed(c)}, at(Level::kStandard)).Passed());
}

TEST(ReviewTest, AnExclusionCostsOnlyItsOwnClaim) {
  const Coverage without_b{Level::kStandard, {"numeric/ADD/int8/b"}};
  const std::string text = Updated("", {Passed("numeric/ADD/int8/a")}, without_b);
  EXPECT_TRUE(Reviewed(text, {Passed("numeric/ADD/int8/a")}, without_b).Passed());
  EXPECT_FALSE(Reviewed(text, {Declined("numeric/ADD/int8/a")}, without_b).Passed());
}

TEST(ReviewTest, AnEntryIsStaleOnlyIfAllOfItsCasesPassed) {
  const std::string text = "numeric.wrong-value numeric/ADD/* Why.";
  const Results passing = {Passed("numeric/ADD/a")};
  EXPECT_THAT(Reviewed(text, passing).stale_entries, ElementsAre(HasSubstr("line 1")));
  EXPECT_TRUE(Reviewed(text, {Passed("numeric/ADD/a"), Wrong("numeric/ADD/b")}).Passed());
  EXPECT_TRUE(Reviewed(text, {Passed("numeric/MUL/a")}).Passed());
  EXPECT_TRUE(Reviewed(text, passing, {Level::kStandard, {"numeric/ADD/b"}}).Passed());
  EXPECT_TRUE(Reviewed(text, {passing[0], {{"numeric/ADD/b"}, Outcome::kNotRun}}).Passed());
  EXPECT_TRUE(Reviewed("numeric.wrong-value * [flaky] Why.", passing).Passed());
  EXPECT_TRUE(Reviewed("numeric.wrong-value * [deep] Why.", passing).Passed());
}

TEST(ReviewTest, AnEntryThatSpansWhatWasNotPlannedIsNotJudged) {
  const auto is_stale = [](const std::string& pattern, bool all_suites, bool all_operators) {
    return !Reviewed("numeric.wrong-value " + pattern + " Why.", {Passed("numeric/ADD/int8/a")},
                     {Level::kStandard, {}, all_suites, all_operators})
                .Passed();
  };
  EXPECT_TRUE(is_stale("*/int8/*", true, true));
  EXPECT_FALSE(is_stale("*/int8/*", false, true));
  EXPECT_TRUE(is_stale("numeric/*/int8/*", false, true));
  EXPECT_FALSE(is_stale("numeric/*/int8/*", true, false));
  EXPECT_TRUE(is_stale("numeric/ADD/*", false, false));
}

TEST(ReviewTest, AKnownErrorMustNotGrow) {
  const std::string text = "numeric.wrong-value * [error<=2] Why.";
  EXPECT_TRUE(Reviewed(text, {Wrong("a", -2)}).Passed());
  EXPECT_THAT(Reviewed(text, {Wrong("a", 1), Wrong("b", -3)}).grown_errors,
              ElementsAre("line 1: the error is 3, above its limit of 2, in b"));
  EXPECT_FALSE(Reviewed(text, {Wrong("a", std::nan(""))}).Passed());
}

TEST(ReviewTest, AClaimIsLostOnlyIfTheOtherCasesCannotMakeUpForIt) {
  const std::string text = "claims * 2 of 3";
  EXPECT_TRUE(Reviewed(text, {Passed("a"), Wrong("b"), Declined("c")}).Passed());
  EXPECT_THAT(Reviewed(text, {Passed("a"), Declined("b"), Declined("c")}).lost_claims,
              ElementsAre(HasSubstr("has lost 1 case")));
  EXPECT_TRUE(Reviewed(text, {Declined("c")}, {Level::kStandard, {"a", "b"}}).Passed());
  EXPECT_FALSE(Reviewed(text, {Declined("b"), Declined("c")}, {Level::kStandard, {"a"}}).Passed());
  // A lower level.
  EXPECT_TRUE(Reviewed(text, {Passed("a"), Declined("c")}).Passed());
  EXPECT_FALSE(Reviewed(text, {Declined("a"), Declined("c")}).Passed());
}

// Twenty cases of one operator and type, of which `first` to `last` are claimed.
Results Claiming(int first, int last) {
  Results results;
  for (int i = 10; i < 30; ++i) {
    const std::string id = absl::StrCat("numeric/ADD/int8/", i);
    results.push_back(i >= first && i <= last ? Passed(id) : Declined(id));
  }
  return results;
}

// Keeps the first `count` results, as a filter or a shard would.
Coverage LeaveOutAfter(size_t count, Results& results) {
  Coverage coverage;
  for (; results.size() > count; results.pop_back()) {
    coverage.left_out.push_back(results.back().label.id);
  }
  return coverage;
}

TEST(ReviewTest, NoGainHidesTheLossOfARecordedClaim) {
  const std::string text = Updated("", Claiming(12, 20));
  EXPECT_TRUE(Reviewed(text, Claiming(12, 20)).Passed());
  EXPECT_TRUE(Reviewed(text, Claiming(10, 29)).Passed());
  EXPECT_THAT(Reviewed(text, Claiming(13, 29)).lost_claims,
              ElementsAre(HasSubstr("has lost 1 case, such as numeric/ADD/int8/12")));
  EXPECT_EQ(Updated(text, Claiming(13, 21)), Updated("", Claiming(13, 21)));
}

TEST(ReviewTest, APartOfARunSeesTheLossOfARecordedClaim) {
  const std::string text = Updated("", Claiming(12, 20));
  Results same = Claiming(12, 20);
  Results fewer = Claiming(13, 20);
  const Coverage coverage = LeaveOutAfter(5, same);
  LeaveOutAfter(5, fewer);
  EXPECT_TRUE(Reviewed(text, same, coverage).Passed());
  EXPECT_THAT(Reviewed(text, fewer, coverage).lost_claims, ElementsAre(HasSubstr("int8/12")));
  EXPECT_EQ(Updated(text, same, coverage), text);
  EXPECT_EQ(Updated(text, fewer, coverage), Updated("", Claiming(13, 20)));
}

TEST(ReviewTest, OnlyTheCountHoldsForAnotherListOfCases) {
  const std::string text = Updated("", Claiming(12, 20));
  const auto renamed = [](Results results) {
    results.front().label.id = "numeric/ADD/int8/new";
    return results;
  };
  EXPECT_TRUE(Reviewed(text, renamed(Claiming(12, 20))).Passed());
  EXPECT_FALSE(Reviewed(text, renamed(Claiming(13, 20))).Passed());
}

TEST(UpdateTest, UsesAWildcardOnlyWhereNoCasePasses) {
  const Results results = {Wrong("numeric/ADD/int8/a", 1), Wrong("numeric/ADD/int8/b", 4),
                           Declined("numeric/ADD/int8/c"), Wrong("numeric/MUL/int8/a"),
                           Passed("numeric/MUL/int8/b"),   Wrong("cases/my [1]*")};
  const std::string text = Updated("", results);
  EXPECT_EQ(text, R"(format 1
numeric.wrong-value  cases/my?\[1]\*  [error<=2] Not yet explained: Off.
numeric.wrong-value  numeric/ADD/int8/*  [standard] [error<=8] Not yet explained: Off.
numeric.wrong-value  numeric/MUL/int8/a  [error<=2] Not yet explained: Off.
claims  numeric/ADD/int8/*  2 of 3 [which=AAOlpgM]
claims  numeric/MUL/int8/*  2 of 2
)");
  CaseResult last = results.back();
  Baseline::Parse(text)->Excuse(last);
  EXPECT_EQ(last.outcome, Outcome::kKnown);
  EXPECT_TRUE(Reviewed(text, results).Passed());
  EXPECT_EQ(Updated(text, results), text);
}

TEST(UpdateTest, KeepsCommentsReasonsAndUntouchedLines) {
  const std::string text = Updated(
      "\xEF\xBB\xBF# Ours.\r\n"
      "numeric.wrong-value   numeric/ADD/int8/a   Fixed since.\r\n"
      "numeric.wrong-value   numeric/ADD/int8/b   [error<=1] See ticket 7.\r\n"
      "\r\n"
      "claims   numeric/ADD/int8/*   3 of 3   Needed for speech.\r\n"
      "process.hang \t lifecycle/*   Not reached.",
      {Passed("numeric/ADD/int8/a"), Wrong("numeric/ADD/int8/b", 3),
       Declined("numeric/ADD/int8/c")});
  EXPECT_EQ(text,
            "\xEF\xBB\xBF# Ours.\r\n"
            "numeric.wrong-value  numeric/ADD/int8/b  [error<=6] See ticket 7.\r\n"
            "\r\n"
            "claims  numeric/ADD/int8/*  2 of 3 [which=AAOlpgM] Needed for speech.\r\n"
            "process.hang \t lifecycle/*   Not reached.\r\n");
}

TEST(UpdateTest, AFilteredRunSaysNothingOfTheCasesThatItLeftOut) {
  const Coverage coverage = {Level::kStandard, {"numeric/ADD/int8/c"}};
  const Results results = {Wrong("numeric/ADD/int8/a"), Wrong("numeric/ADD/int8/b")};
  const std::string written = Updated("", results, coverage);
  EXPECT_EQ(Baseline::Parse(written)->Find(Rule::kWrongValue, "numeric/ADD/int8/c"), nullptr);
  EXPECT_TRUE(Reviewed(written, {results[0], results[1], Declined("numeric/ADD/int8/c")}).Passed());
  const std::string text = "claims numeric/ADD/int8/* 3 of 3\n";
  EXPECT_EQ(Updated(text, {Passed("numeric/ADD/int8/a"), Passed("numeric/ADD/int8/b")}, coverage),
            text);
}

}  // namespace
}  // namespace delcheck
