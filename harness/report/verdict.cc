#include "harness/report/verdict.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace delcheck {
namespace {

void RequireClaim(const std::string& op, const Tally& tally, Report& report) {
  if (tally.claimed() > 0) return;
  AddNothingClaimed(op, "the delegate declined all of " + Counted(tally.declined, "case"), report);
}

}  // namespace

int64_t Shortfall(const EntryTally& tally) {
  if (tally.reached == 0) return 0;
  // A shard may reach cases that no other knows of, in its search for the edge of a claim.
  const int64_t unreached = std::max<int64_t>(tally.matched - tally.reached, 0);
  return std::max<int64_t>(tally.needed - tally.hits - unreached, 0);
}

void JudgeEntries(Report& report) {
  report.stale_entries.clear();
  report.lost_claims.clear();
  for (const EntryTally& tally : report.entry_tallies) {
    const int64_t lacking = Shortfall(tally);
    if (lacking == 0) continue;
    const std::string place = absl::StrCat("line ", tally.line, ": ", tally.entry);
    if (tally.is_claim) {
      report.lost_claims.push_back(absl::StrCat(place, " has lost ", Counted(lacking, "case"),
                                                tally.lost_case.empty() ? "" : ", such as ",
                                                tally.lost_case));
    } else {
      report.stale_entries.push_back(place + " no longer fails");
    }
  }
  if (report.settings.shards == 1) report.entry_tallies.clear();
}

void AddNothingClaimed(const std::string& op, const std::string& message, Report& report) {
  report.findings.insert(report.findings.begin(), {{Rule::kNothingClaimed, message}, {"", op}});
}

void RequireClaims(Report& report) {
  const bool already_said =
      std::any_of(report.findings.begin(), report.findings.end(),
                  [](const auto& each) { return each.finding.rule == Rule::kNothingClaimed; });
  // What did not run might have been claimed.
  if (already_said || report.WhyIncomplete()) return;
  // A shard may well hold only what the delegate declines.
  if (report.settings.shards > 1) return;
  // Only the numeric suite counts by operator.
  if (report.settings.ops.empty() || report.operators.empty()) {
    return RequireClaim("", report.summary, report);
  }
  for (const std::string& op : report.settings.ops) {
    Tally total;
    for (const auto& [type, tally] : report.operators[op]) total += tally;
    // What was not run may well be claimed, and the report says that it was left out.
    if (total.not_run == 0 || report.summary.claimed() == 0) RequireClaim(op, total, report);
  }
}

}  // namespace delcheck
