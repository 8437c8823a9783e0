#include "harness/report/junit.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "harness/report/markup.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

constexpr char kRunSuite[] = "run";

enum class Result { kPassed, kFailure, kError, kSkipped };

struct TestCase {
  std::string name;
  Result result = Result::kPassed;
  std::string message;
  std::string details;
};

using TestSuites = std::map<std::string, std::vector<TestCase>>;

// A finding carries the failure, so that one defect is one red line. What it spoils is skipped.
TestCase FromTally(const std::string& name, const Tally& tally) {
  const bool passed = tally.passed > 0 && tally.failed == 0;
  return {name, passed ? Result::kPassed : Result::kSkipped,
          TallyText(tally) + (tally.failed > 0 ? "; see the findings" : "")};
}

TestCase FromFinding(const ReportedFinding& reported, bool warnings_fail) {
  const Finding& finding = reported.finding;
  std::vector<std::string> lines = {Headline(reported), finding.message};
  for (const Fact& fact : FactsOf(reported)) lines.push_back(fact.name + ": " + fact.value);
  if (!reported.reproducer.empty()) lines.push_back("Folder: " + reported.reproducer);
  if (!finding.detail.empty()) lines.push_back(finding.detail);
  if (!finding.log.empty()) lines.push_back("Log:\n" + finding.log);
  return {Title(reported), IsError(finding) || warnings_fail ? Result::kFailure : Result::kPassed,
          finding.message, absl::StrJoin(lines, "\n")};
}

void AddComplaints(const char* name, const std::vector<std::string>& lines, TestSuites& suites) {
  if (lines.empty()) return;
  suites["baseline"].push_back({name, Result::kFailure, lines.front(), absl::StrJoin(lines, "\n")});
}

TestSuites Collect(const Report& report) {
  TestSuites suites;
  const std::optional<std::string> why =
      report.FoundNoError() || report.partial ? report.WhyIncomplete() : std::nullopt;
  suites[kRunSuite].push_back({"completed", why ? Result::kError : Result::kPassed,
                               why.value_or(TallyText(report.summary))});
  // CI servers take a name for a test's identity.
  std::map<std::string, int> uses;
  for (const ReportedFinding& reported : report.findings) {
    TestCase& test =
        suites["findings"].emplace_back(FromFinding(reported, report.settings.warnings_are_errors));
    if (const int use = ++uses[test.name]; use > 1) absl::StrAppend(&test.name, " (", use, ")");
  }
  AddComplaints("stale entries", report.stale_entries, suites);
  AddComplaints("lost claims", report.lost_claims, suites);
  AddComplaints("errors that grew", report.grown_errors, suites);
  for (const auto& [name, tally] : report.suites)
    suites["suites"].push_back(FromTally(name, tally));
  for (const auto& [op, types] : report.operators) {
    for (const auto& [type, tally] : types) {
      suites["operators"].push_back(FromTally(absl::StrCat(op, "/", type), tally));
    }
  }
  return suites;
}

void SetCounts(const std::vector<TestCase>& tests, Element element, bool is_suite) {
  const auto count = [&tests](Result result) {
    return std::count_if(tests.begin(), tests.end(),
                         [result](const TestCase& test) { return test.result == result; });
  };
  element.Set("tests", tests.size())
      .Set("failures", count(Result::kFailure))
      .Set("errors", count(Result::kError));
  if (is_suite) element.Set("skipped", count(Result::kSkipped));  // The root may not have it.
}

void AddTestCase(const TestCase& test, const std::string& suite_name, Element suite) {
  Element element = suite.Add("testcase");
  element.Set("classname", suite_name).Set("name", test.name).Set("time", 0);
  if (test.result == Result::kPassed) {
    element.Add("system-out", test.details.empty() ? test.message : test.details);
  } else if (test.result == Result::kSkipped) {
    element.Add("skipped").Set("message", test.message);
  } else {
    element.Add(test.result == Result::kError ? "error" : "failure", test.details)
        .Set("message", test.message);
  }
}

void AddProperties(const Report& report, Element suite) {
  Element properties = suite.Add("properties");
  const auto add = [&properties](const std::string& name, const std::string& value) {
    properties.Add("property").Set("name", name).Set("value", value);
  };
  for (const Fact& fact : FactsOf(report.provenance)) add(fact.name, fact.value);
  add("Settings", absl::StrJoin(report.settings.Lines(), ", "));
  for (const auto& [path, hash] : report.provenance.sha256) add("SHA-256 of " + path, hash);
}

}  // namespace

std::string RenderJUnit(const Report& report) {
  pugi::xml_document document;
  Element root = Element(document).Add("testsuites");
  std::vector<TestCase> all;
  for (const auto& [name, tests] : Collect(report)) {
    // CI servers pool the files of all shards.
    const RunSettings& settings = report.settings;
    const std::string suite_name = absl::StrCat(
        "delcheck.", name,
        settings.shards == 1 ? ""
                             : absl::StrCat(".shard-", settings.shard, "-of-", settings.shards));
    Element suite = root.Add("testsuite").Set("name", suite_name);
    SetCounts(tests, suite, /*is_suite=*/true);
    if (name == kRunSuite) AddProperties(report, suite);
    for (const TestCase& test : tests) AddTestCase(test, suite_name, suite);
    all.insert(all.end(), tests.begin(), tests.end());
  }
  root.Set("name", SettingsText(report.settings))
      .Set("time", absl::StrFormat("%.3f", report.seconds));
  SetCounts(all, root, /*is_suite=*/false);
  return root.ToXml();
}

}  // namespace delcheck
