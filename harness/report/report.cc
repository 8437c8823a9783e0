#include "harness/report/report.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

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

std::vector<std::string> Differences(const std::vector<std::string>& before,
                                     const std::vector<std::string>& after) {
  std::vector<std::string> differences;
  for (const std::string& line : after) {
    if (!absl::c_linear_search(before, line)) differences.push_back("only this run has " + line);
  }
  for (const std::string& line : before) {
    if (!absl::c_linear_search(after, line)) differences.push_back("only the other has " + line);
  }
  return differences;
}

void Report::Count(const CaseResult& result) {
  summary.Count(result.outcome);
  suites[SuiteOf(result.label.id)].Count(result.outcome);
  if (!result.label.op.empty()) operators[result.label.op][result.label.type].Count(result.outcome);
  if (result.outcome == Outcome::kNotRun) AddGap({result.gap.value_or(Gap()), 1});
}

void Report::AddGap(const ReportedGap& more) {
  const auto alike =
      absl::c_find_if(gaps, [&](const ReportedGap& each) { return each.gap.why == more.gap.why; });
  if (alike == gaps.end()) return gaps.push_back(more);
  alike->count += more.count;
}

bool Report::BaselineHolds() const {
  return stale_entries.empty() && lost_claims.empty() && grown_errors.empty();
}

bool Report::Passed() const {
  return BaselineHolds() &&
         std::none_of(findings.begin(), findings.end(),
                      [](const ReportedFinding& reported) { return IsError(reported.finding); });
}

}  // namespace delcheck
