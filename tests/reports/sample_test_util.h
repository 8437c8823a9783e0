#pragma once

#include <limits>
#include <string>

#include "harness/report/report.h"

namespace delcheck {

inline constexpr char kMarkup[] =
    "</title></svg></pre>\"'><img src=x onerror=alert(1)><script>alert(2)</script>]]>&amp;<!--";

// A report with something in every field, and `text` wherever a delegate, a model or a user
// chooses the words.
inline Report SampleReport(const std::string& text) {
  ReportedFinding reported;
  reported.finding = {Rule::kWrongValue, text, Severity::kError, 1, 2, 3};
  reported.finding.mismatch =
      Mismatch{{0, 1}, 0.1, -1e-300, std::numeric_limits<double>::infinity(), 7, 1, 4};
  reported.finding.detail = reported.finding.log = text;
  reported.label = {text, text, text};
  reported.cases = {text, "numeric/ADD/int8/b"};
  reported.operators = {"ADD", text};
  reported.confirmation = Confirmation::kIntermittent;
  reported.reproducer = "javascript:alert(1)//" + text;
  reported.reason = reported.only_with = reported.passing_neighbour = reported.replay = text;
  reported.graph = {
      {{text, text}, {"<b>w</b>", "int8 2", true}, {"sum"}, {text, text, false, true}},
      {{text, text, {0, 1}, {2}, 0}, {"MUL", "", {2, 0}, {3}, 1, true, 1, true}},
      {3}};
  reported.error_map = {{2, 2}, {{50, 0}, {0, 50}}, {{0, 100}, {0, 0}}, 0};

  Report report;
  report.settings = {{text, {{text, text}}}, "shim",  "fp16", {text}, "quick",
                     ~uint64_t{0},           {"ADD"}, {text}};
  report.seconds = 1.25;
  report.summary = report.suites[text] = report.operators[text][text] = {1, 2, 3, 4, 5};
  report.findings = report.known_findings = {reported};
  report.gaps = {{{GapCause::kCompiler, text, text}, 5}};
  report.models = {
      {text,
       {{0, "ADD", 0, Outcome::kPassed, "", 0.25},
        {1, text, std::nullopt, Outcome::kDeclined, text},
        {2, "MUL", 1, Outcome::kFailed, "", std::numeric_limits<double>::infinity()}}}};
  report.stale_entries = report.lost_claims = report.grown_errors = {text};
  report.entry_tallies = {{1, text, true, 2, 5, 4, 3}};
  report.baseline_update = text;
  report.comparison = {text, {text}, {text}, {text}};
  report.provenance = {text, text, {{text, text, text, 2}}, text, {{text, text}}};
  report.limits[text][text] = {{text}, {text}, 1};
  report.offers[text] = true;
  return report;
}

}  // namespace delcheck
