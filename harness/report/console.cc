#include "harness/report/console.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "harness/cases/clues.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

// Together these keep the summary within about 40 lines.
constexpr size_t kDetailedFindings = 3;
constexpr size_t kListedFindings = 8;
constexpr size_t kListedNotes = 2;
constexpr size_t kListedGaps = 4;
constexpr size_t kLineWidth = 200;

void AddLine(std::string& text, const std::string& line) {
  absl::StrAppend(&text, Printable(line, kLineWidth), "\n");
}

void AddDetails(std::string& text, const ReportedFinding& reported, const std::string& out_dir) {
  const Finding& finding = reported.finding;
  // A message may end in advice.
  absl::StrAppend(&text, "  ", Printable(finding.message, 2 * kLineWidth), "\n");
  if (const std::string frame = DelegateFrame(finding); !frame.empty())
    AddLine(text, "  at " + frame);
  if (!reported.only_with.empty()) AddLine(text, "  only with " + reported.only_with);
  // A step that failed is explained by the first complaint, and a death by the last words.
  const std::string logged = finding.step ? FirstComplaint(finding.log) : LastWords(finding.log);
  if (!logged.empty()) AddLine(text, "  log: " + logged);
  if (!reported.label.id.empty()) AddLine(text, "  case: " + reported.label.id);
  if (!reported.passing_neighbour.empty()) AddLine(text, "  passes: " + reported.passing_neighbour);
  if (reported.holds_user_data) AddLine(text, "  the reproducer " + PrivacyText(reported));
  if (!reported.replay.empty()) {
    absl::StrAppend(&text, "  replay: ", Printable(reported.replay), "\n");  // Never cut short.
  } else if (!reported.reproducer.empty()) {
    AddLine(text, absl::StrCat("  reproducer: ", out_dir, "/", reported.reproducer));
  }
}

void AddFindings(std::string& text, const Report& report, const std::string& out_dir) {
  if (report.findings.empty()) return;
  text += "\n";
  const size_t listed = std::min(report.findings.size(), kListedFindings);
  for (size_t i = 0; i < listed; ++i) {
    AddLine(text, Headline(report.findings[i]));
    if (i < kDetailedFindings) AddDetails(text, report.findings[i], out_dir);
  }
  if (const size_t rest = report.findings.size() - listed; rest > 0) {
    AddLine(text, absl::StrCat("... and ", rest, " more in the report"));
  }
  AddLine(text, absl::StrCat("The contract and the usual fix: delcheck explain ",
                             Describe(report.findings.front().finding.rule).id));
}

void AddNotes(std::string& text, const char* label, const std::vector<std::string>& notes) {
  for (size_t i = 0; i < std::min(notes.size(), kListedNotes); ++i) {
    const bool more = i + 1 == kListedNotes && notes.size() > kListedNotes;
    AddLine(text,
            absl::StrCat(label, more ? absl::StrCat(" (and ", notes.size() - i - 1, " more)") : "",
                         ": ", notes[i]));
  }
}

std::string ClaimsText(const Report& report) {
  const auto claimed = absl::c_count_if(report.operators, [](const auto& op) {
    return absl::c_any_of(op.second, [](const auto& type) { return type.second.claimed() > 0; });
  });
  return absl::StrFormat("  %-13s %d of %d claimed", "operators", claimed, report.operators.size());
}

}  // namespace

std::string RenderSummary(const Report& report, const std::string& out_dir) {
  std::string text;
  AddLine(text, SettingsText(report.settings));
  for (const auto& [suite, tally] : report.suites) {
    AddLine(text, absl::StrFormat("  %-13s %s", suite, TallyText(tally)));
  }
  if (!report.operators.empty()) AddLine(text, ClaimsText(report));
  AddFindings(text, report, out_dir);
  text += "\n";
  AddNotes(text, "stale baseline entry", report.stale_entries);
  AddNotes(text, "lost claim", report.lost_claims);
  AddNotes(text, "known error grew", report.grown_errors);
  if (!report.baseline_update.empty()) AddLine(text, "updated " + report.baseline_update);
  AddNotes(text, "note", report.notes);
  const std::vector<std::string> gaps = GapNotes(report);
  for (size_t i = 0; i < std::min(gaps.size(), kListedGaps); ++i) AddLine(text, gaps[i]);
  if (gaps.size() > kListedGaps)
    AddLine(text,
            absl::StrCat("... and ", gaps.size() - kListedGaps, " more causes in the report"));
  if (report.Passed() && report.summary.claimed() == 0 && report.summary.declined > 0) {
    AddLine(text,
            "The delegate declined these cases, so the CPU runs them and nothing was checked.");
  }
  AddLine(text, absl::StrFormat("%s: %s in %.1f s. See %s/report.html", VerdictText(report),
                                TallyText(report.summary), report.seconds, out_dir));
  return text;
}

std::string RenderComparison(const Comparison& comparison) {
  std::string text;
  AddLine(text, "Against " + comparison.against + ":");
  for (const std::string& line : comparison.settings) AddLine(text, "  setting: " + line);
  for (const std::string& line : comparison.worse) AddLine(text, "  worse: " + line);
  for (const std::string& line : comparison.better) AddLine(text, "  better: " + line);
  if (comparison.worse.empty() && comparison.better.empty()) AddLine(text, "  nothing changed");
  return text;
}

std::string RenderFinding(const Finding& finding) {
  std::string text = absl::StrCat(SeverityName(finding.severity), ": ", Describe(finding.rule).id,
                                  ": ", Printable(finding.message), "\n");
  for (const std::string* block : {&finding.detail, &finding.log}) {
    for (const absl::string_view line : absl::StrSplit(*block, '\n', absl::SkipEmpty())) {
      absl::StrAppend(&text, "  ", Printable(std::string(line)), "\n");
    }
  }
  return text;
}

}  // namespace delcheck
