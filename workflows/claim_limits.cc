#include "workflows/claim_limits.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite.h"
#include "suites/support.h"

namespace delcheck {
namespace {

constexpr char kNumeric[] = "numeric";
constexpr char kSizes[] = "sizes";

// The cases of both suites have ids that read SUITE/OPERATOR/TYPE/...
CaseResult ResultOf(const std::string& id, bool claimed) {
  std::vector<std::string> parts = absl::StrSplit(id, absl::MaxSplits('/', 3));
  parts.resize(3);
  return {{id, parts[1], parts[2]}, claimed ? Outcome::kPassed : Outcome::kDeclined};
}

}  // namespace

void NoteOffers(const std::vector<CaseResult>& results, Report& report) {
  for (const CaseResult& result : results) {
    const std::string suite = SuiteOf(result.label.id);
    if (result.label.origin != Origin::kSuite || result.outcome == Outcome::kNotRun ||
        (suite != kNumeric && suite != kSizes))
      continue;
    const bool claimed = result.outcome != Outcome::kDeclined;
    if (result.label.op.empty()) continue;
    // Most are of operators and types that the delegate has nothing to do with.
    if (report.settings.shards > 1 ||
        report.operators[result.label.op][result.label.type].claimed() > 0)
      report.offers[result.label.id] = claimed;
  }
}

void FindClaimLimits(Report& report) {
  if (report.settings.shards > 1) return;
  const std::map<std::string, bool> offers = std::exchange(report.offers, {});
  const absl::StatusOr<Level> level = ParseLevel(report.settings.level);
  if (offers.empty() || !level.ok()) return;

  std::vector<PlannedCase> numeric;
  std::vector<CaseResult> sizes;
  std::set<TfLiteBuiltinOperator> limited;
  for (const auto& [id, claimed] : offers) {
    CaseResult result = ResultOf(id, claimed);
    if (SuiteOf(id) == kSizes) {
      sizes.push_back(std::move(result));
    } else if (const auto op = ParseOperatorName(result.label.op)) {
      if (!claimed) limited.insert(*op);
      numeric.push_back({std::move(result.label)});
    }
  }
  std::vector<SupportRow> rows;
  if (!limited.empty()) {
    const SuiteRequest request{report.settings.seed, *level, {limited.begin(), limited.end()}};
    std::vector<CaseResult> ordinary;
    for (const PlannedCase& planned : PlanOffers(numeric, request))
      ordinary.push_back(ResultOf(planned.label.id, offers.at(planned.label.id)));
    rows = SummarizeOffers(ordinary, request);
  }
  for (const SupportRow& row : rows) {
    if (row.claimed == 0 || row.declined == 0) continue;
    ClaimLimits& limits = report.limits[row.op][row.type];
    for (const Limit& limit : row.limits) limits.inferred.push_back(limit.property);
    limits.unexplained = static_cast<int64_t>(row.unexplained.size());
  }

  rows.clear();
  for (const auto& [op, types] : report.operators) {
    for (const auto& [type, tally] : types) rows.push_back({op, type});
  }
  AddSizeLimits(sizes, rows);
  for (const SupportRow& row : rows) {
    for (const Limit& limit : row.limits)
      report.limits[row.op][row.type].sizes.push_back(limit.property);
  }
}

}  // namespace delcheck
