#include "harness/report/report.h"

#include <set>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace delcheck {

std::vector<std::string> RunSettings::Lines() const {
  std::vector<std::string> lines = {
      "the delegate " + delegate.name, "--host " + host,
      "--precision " + precision,      "--level " + level,
      absl::StrCat("--seed ", seed),   absl::StrCat("--shard I/", shards)};
  for (const auto& [key, value] : delegate.options)
    lines.push_back("--option " + key + "=" + value);
  for (const std::string& spec : allow) lines.push_back("--allow " + spec);
  for (const std::string& op : ops) lines.push_back("--op " + op);
  lines.insert(lines.end(), selection.begin(), selection.end());
  return lines;
}

void Report::Count(const CaseResult& result, const std::string& reason) {
  summary.Count(result.outcome);
  suites[SuiteOf(result.label.id)].Count(result.outcome);
  if (!result.label.op.empty()) operators[result.label.op][result.label.type].Count(result.outcome);
  if (result.outcome != Outcome::kNotRun && result.outcome != Outcome::kUnjudged) return;
  const CaseLabel& label = result.label;
  // No other case stands in for somebody's own, or for a whole model.
  const bool is_unique =
      label.origin == Origin::kCaseFolder || absl::StartsWith(label.id, "model/whole/");
  const std::string subject = !label.op.empty() ? label.op + "/" + label.type
                              : is_unique       ? label.id
                                                : SuiteOf(label.id);
  AddGap({result.gap.value_or(Gap()), 1, result.outcome, reason, {label.id}, {subject}});
}

void Report::AddGap(const ReportedGap& more) {
  constexpr size_t kMostNamed = 100;
  const auto alike = absl::c_find_if(gaps, [&](const ReportedGap& each) {
    return std::tie(each.gap.cause, each.outcome, each.gap.why, each.reason) ==
           std::tie(more.gap.cause, more.outcome, more.gap.why, more.reason);
  });
  if (alike == gaps.end()) return gaps.push_back(more);
  alike->count += more.count;
  for (const std::string& id : more.cases) {
    if (alike->cases.size() < kMostNamed) alike->cases.push_back(id);
  }
  for (const std::string& subject : more.subjects) {
    const auto place = absl::c_lower_bound(alike->subjects, subject);
    if (place == alike->subjects.end() || *place != subject) alike->subjects.insert(place, subject);
  }
}

bool Report::BaselineHolds() const {
  return stale_entries.empty() && lost_claims.empty() && grown_errors.empty();
}

bool Report::FoundNoError() const {
  return BaselineHolds() && absl::c_none_of(findings, [this](const ReportedFinding& reported) {
           return IsError(reported.finding) || settings.warnings_are_errors;
         });
}

std::optional<std::string> Report::WhyIncomplete() const {
  if (partial) return "interrupted; the report is partial";
  // The cases that were skipped after deaths say less than the deaths do.
  const auto weight = [](const ReportedGap& each) {
    return std::tuple(each.outcome == Outcome::kNotRun, each.gap.counts() && each.reason.empty(),
                      each.gap.cause != GapCause::kAfterDeaths, each.count);
  };
  const auto worst = absl::c_max_element(
      gaps, [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
  if (worst == gaps.end()) return std::nullopt;
  // Another shard may hold what this one lacks.
  const bool is_whole = settings.shards == 1;
  const bool counts =
      worst->outcome == Outcome::kNotRun && worst->gap.counts() && worst->reason.empty();
  if (summary.not_run == summary.cases() && (is_whole || counts))
    return "no case could be run: " + worst->gap.Text();
  if (counts)
    return absl::StrCat(Counted(worst->count, "case"), " did not run: ", worst->gap.Text());
  if (!is_whole) return std::nullopt;

  std::set<std::string> spared;  // Subjects that were checked, or that the budget kept from it.
  for (const auto& [suite, tally] : suites) {
    if (tally.checked() > 0) spared.insert(suite);
  }
  for (const auto& [op, types] : operators) {
    for (const auto& [type, tally] : types) {
      if (tally.checked() > 0) spared.insert(op + "/" + type);
    }
  }
  for (const ReportedGap& each : gaps) {
    if (each.gap.cause == GapCause::kBudget)
      spared.insert(each.subjects.begin(), each.subjects.end());
  }
  for (const ReportedGap& each : gaps) {
    // A warning is a result too, so the extreme case that gave one is no gap.
    if (each.outcome != Outcome::kUnjudged || !each.reason.empty()) continue;
    if (!each.gap.counts() &&
        (summary.checked() > 0 || !findings.empty() || !known_findings.empty()))
      continue;
    for (const std::string& subject : each.subjects) {
      if (spared.count(subject) == 0)
        return absl::StrCat("nothing of ", subject, " could be judged: ", each.gap.why);
    }
  }
  return std::nullopt;
}

}  // namespace delcheck
