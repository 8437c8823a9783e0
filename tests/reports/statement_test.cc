// Provenance, and `report --statement`.
#include "harness/report/statement.h"

#include <functional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/reports/browser_test_util.h"
#include "tests/reports/sample_test_util.h"
#include "workflows/claim_limits.h"

namespace delcheck {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Texts = std::vector<std::string>;

Report WholePass() {
  Report report;
  report.settings = {{"/secret/place/libnpu.so"}, "shim", "fp16", {"winograd"}, "standard"};
  report.provenance.date = "2027-01-31T09:30:00Z";
  report.summary = report.suites["numeric"] = report.operators["ADD"]["int8"] = {5, 0, 2};
  return report;
}

std::string Markdown(const Report& report) {
  return DocumentAsMarkdown(StatementOf(report, {"numeric"}));
}

std::string TopOf(const std::string& markdown) { return markdown.substr(0, markdown.find("## ")); }

TEST(StatementTest, SaysAtTheTopWhatKeepsARunFromStandingForTheDelegate) {
  const std::string whole = Markdown(WholePass());
  EXPECT_EQ(TopOf(whole), "# Conformance statement: libnpu.so\n\n**PASS**\n\n");
  EXPECT_THAT(whole, AllOf(HasSubstr("fp16: "), HasSubstr("winograd: "), Not(HasSubstr("secret"))));

  const std::vector<std::pair<std::string, std::function<void(Report&)>>> changes = {
      {"quick level", [](Report& r) { r.settings.level = "quick"; }},
      {"shard 1 of 3", [](Report& r) { r.settings.shards = 3; }},
      {"filtered: --op ADD", [](Report& r) { r.settings.ops = {"ADD"}; }},
      {"filtered: --exclude x", [](Report& r) { r.settings.selection = {"--exclude x"}; }},
      {"filtered: the cases", [](Report& r) { r.settings.selection = {"the cases that failed"}; }},
      {"without these suites: numeric", [](Report& r) { r.suites.clear(); }},
      {"budget left out 9 cases", [](Report& r) { r.gaps = {{BudgetSpent(), 9}}; }},
      {"incomplete: interrupted", [](Report& r) { r.partial = true; }},
      {"incomplete: 4 cases", [](Report& r) { r.gaps = {{{GapCause::kDeviceDown, "down"}, 4}}; }},
      {"failed: 1 finding", [](Report& r) { r.findings.emplace_back(); }},
      {"baseline that is broken", [](Report& r) { r.lost_claims = {"ADD"}; }},
      {"Nothing was checked", [](Report& r) { r.summary = {0, 0, 7}; }},
  };
  for (const auto& [words, change] : changes) {
    Report report = WholePass();
    change(report);
    EXPECT_THAT(TopOf(Markdown(report)), AllOf(HasSubstr(words), Not(HasSubstr("**PASS**"))));
  }
}

TEST(StatementTest, NamesEachWaiverWithItsReason) {
  Report report = WholePass();
  report.known_findings.push_back({{Rule::kCrash}, {}, {"numeric/PAD/int8/a", "sizes/b"}});
  report.known_findings.back().reason = "Rank 6 is not meant to work.";
  report.gaps = {{{GapCause::kNoMemory, "full"}, 3, Outcome::kNotRun, "A small board.", {}, {"X"}}};
  EXPECT_THAT(Markdown(report),
              AllOf(HasSubstr("**PASS, with 2 waivers**"),
                    HasSubstr("| process.crash | PAD, sizes | 2 | Rank 6 is not meant to work. |"),
                    HasSubstr("| not run | X | 3 | A small board. |"),
                    HasSubstr("- 3 cases not run (X): full.")));
}

TEST(StatementTest, GivesTheExactSizeAtWhichClaimsEnd) {
  Report report = WholePass();
  const std::string ladder = "sizes/ADD/int8/channels=";
  report.offers = {{ladder + "32", true}, {ladder + "48", true}, {ladder + "49", false}};
  FindClaimLimits(report);
  EXPECT_THAT(Markdown(report), HasSubstr("| ADD | int8 | 5 | channels above 48 (exact) |"));
}

TEST(StatementTest, KeepsTextAsTextInMarkdown) {
  std::string text = Markdown(SampleReport("<b>|![x](http://www.y)`*_a_\n# h\\"));
  const size_t code = text.rfind("\n\n    ");
  EXPECT_EQ(text.find('\n', code + 2), text.size() - 1);
  text.resize(code);
  for (const char* markup : {"<b>", "![", "p://", "www.", "\n# h", ")`", "*_a"})
    EXPECT_THAT(text, Not(HasSubstr(markup)));
  EXPECT_THAT(text, HasSubstr(R"(&lt;b&gt;\|!\[x\](http\://www\.y)\`\*\_a\_)"));
}

TEST_F(BrowserTest, ShowsAStatementWithItsWarningOnTop) {
  const nlohmann::json seen =
      Inspect(DocumentAsHtml(StatementOf(SampleReport(kMarkup), {"numeric"})), R"js({
    verdict: page.querySelector('.verdict').textContent,
    colour: getComputedStyle(page.querySelector('.verdict')).backgroundColor,
    warning: page.querySelector('aside').innerText,
    above: page.querySelector('aside').getBoundingClientRect().bottom <=
        page.querySelector('h2').getBoundingClientRect().top,
    headings: all('h2').map(heading => heading.textContent),
    cells: all('td').map(cell => cell.textContent),
    links: all('a').length,
  })js");
  EXPECT_EQ(seen["foreign"], 0);
  EXPECT_EQ(seen["links"], 0);
  EXPECT_EQ(seen["overflow"], 0);
  EXPECT_EQ(seen["verdict"], "FAIL");
  EXPECT_EQ(seen["colour"], "rgb(194, 47, 47)");
  EXPECT_EQ(seen["above"], true);
  EXPECT_THAT(seen["warning"], AllOf(HasSubstr("It failed"), HasSubstr("quick level")));
  EXPECT_THAT(seen["cells"].get<Texts>(), testing::Contains(kMarkup));
  EXPECT_EQ(
      seen["headings"].get<Texts>(),
      (Texts{"What was tested", "Open findings", "Declared arithmetic", "Waivers", "Support matrix",
             "What was not checked", "Files that were loaded, by SHA-256"}));
}

class SignOffTest : public CommandTest {
 protected:
  void Run(const std::string& shard, const std::string& out) const {
    const CommandResult run = Delcheck({"run", "example", "--op", "SOFTMAX", "--suite", "numeric",
                                        "--shard", shard, "--out", out, "--jobs", "1"});
    ASSERT_EQ(run.status, 0) << run.out << run.err;
  }
};

TEST_F(SignOffTest, ShardsKeepTheProvenanceAndTheLimitsOfTheWholeRun) {
  Run("1/1", "whole");
  Run("1/2", "one");
  Run("2/2", "two");
  ASSERT_EQ(Delcheck({"report", "one", "two", "--statement"}).status, 0);
  const std::string hash =
      RunProgram({"/usr/bin/sha256sum", PluginPath("delcheck_example")}).out.substr(0, 64);
  ASSERT_EQ(hash.size(), 64);
  const std::string date = Field("/provenance/date");
  EXPECT_EQ(date, Field("/provenance/date", "one/report.json"));
  EXPECT_THAT(date, testing::MatchesRegex("[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}Z"));
  EXPECT_EQ(Delcheck({"--version"}).out, "delcheck " + Field("/provenance/version") + "\n");
  EXPECT_THAT(Field("/provenance/sha256"), HasSubstr("libXNNPACK"));
  for (const char* file : {"report.html", "junit.xml", "statement.html", "statement.md"}) {
    EXPECT_THAT(Read(absl::StrCat("delcheck-out/", file)),
                AllOf(HasSubstr(hash), HasSubstr(date), HasSubstr("Linux")));
  }
  EXPECT_EQ(Field("/limits"), Field("/limits", "whole/report.json"));
  EXPECT_THAT(Read("delcheck-out/statement.md"), HasSubstr("any beta but the default"));

  EXPECT_TRUE(Refused(Delcheck({"report", "two"}), "shard 1/2 is missing"));
  EXPECT_EQ(Read("delcheck-out/statement.md"), "");  // No PASS outlives its report.
  EXPECT_EQ(Delcheck({"report", "two", "--statement"}).status, 0);
  EXPECT_THAT(TopOf(Read("delcheck-out/statement.md")), HasSubstr("only shard 2 of 2"));
}

TEST_F(SignOffTest, AReportOfTheFirstReleaseGivesAStatementThatSaysWhatItLacks) {
  Delcheck({"report", SourcePath("tests/reports/released/format_1/report.json"), "--statement"});
  EXPECT_THAT(TopOf(Read("delcheck-out/statement.md")), HasSubstr("too old to name a date"));
}

}  // namespace
}  // namespace delcheck
