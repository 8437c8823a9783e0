#include "harness/run/triage.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/cases/case_folder.h"
#include "harness/host/executor.h"
#include "harness/judge/arithmetic_flags.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// A fresh worker can take a second to open its library, so only the first few groups get one.
constexpr size_t kConfirmedGroups = 8;
constexpr size_t kReplayedPredecessors = 64;

struct Group {
  ReportedFinding reported;
  size_t first_case = 0;  // Its position in the plan.
  bool known = false;
};

std::vector<Group> GroupFindings(const std::vector<CaseResult>& results, const Baseline& baseline) {
  using Cause = std::tuple<Rule, Severity, std::string, const BaselineEntry*>;
  std::map<Cause, size_t> positions;
  std::vector<Group> groups;
  for (size_t i = 0; i < results.size(); ++i) {
    const CaseLabel& label = results[i].label;
    for (const Finding& finding : results[i].findings) {
      const BaselineEntry* entry = baseline.Find(finding.rule, label.id);
      const auto [position, is_new] =
          positions.emplace(Cause{finding.rule, finding.severity, label.op, entry}, groups.size());
      if (is_new) groups.push_back({{finding, label}, i, entry != nullptr});
      ReportedFinding& reported = groups[position->second].reported;
      if (entry != nullptr) reported.reason = entry->reason;
      if (reported.cases.empty() || reported.cases.back() != label.id) {
        reported.cases.push_back(label.id);
      }
    }
  }
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return std::pair(a.reported.finding.severity, a.reported.cases.size()) >
           std::pair(b.reported.finding.severity, b.reported.cases.size());
  });
  return groups;
}

bool Shows(const CaseResult& result, Rule rule) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [rule](const Finding& finding) { return finding.rule == rule; });
}

Confirmation Confirm(const Group& group, const Case& test_case,
                     const std::vector<PlannedCase>& plan, Runner& runner) {
  const Rule rule = group.reported.finding.rule;
  runner.StopWorkers();
  if (Shows(runner.Run(test_case), rule)) return Confirmation::kConfirmed;

  runner.StopWorkers();
  const size_t start = group.first_case - std::min(group.first_case, kReplayedPredecessors);
  for (size_t i = start; i < group.first_case && !runner.OutOfTime(); ++i) {
    if (const absl::StatusOr<Case> earlier = plan[i].build(); earlier.ok())
      runner.Observe(*earlier);
  }
  if (runner.OutOfTime()) return Confirmation::kNotTried;
  return Shows(runner.Run(test_case), rule) ? Confirmation::kNeedsEarlierCases
                                            : Confirmation::kIntermittent;
}

RunSettings SettingsOf(const RunnerOptions& options) {
  const Arithmetic& arithmetic = options.standard.arithmetic;
  return {options.worker.delegate, HostOf(options.worker) == HostKind::kShim ? "shim" : "litert",
          PrecisionName(arithmetic.precision), AllowSpecs(arithmetic)};
}

}  // namespace

absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Runner& runner,
                              const std::string& out_dir) {
  Report report;
  report.settings = SettingsOf(runner.options());
  for (const CaseResult& result : results) report.Count(result);

  for (Group& group : GroupFindings(results, runner.options().baseline)) {
    ReportedFinding& reported = group.reported;
    if (group.known) {
      report.known_findings.push_back(std::move(reported));
      continue;
    }
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, plan[group.first_case].build());
    test_case.label = reported.label;
    if (report.findings.size() < kConfirmedGroups && !runner.OutOfTime()) {
      reported.confirmation = Confirm(group, test_case, plan, runner);
    }
    reported.reproducer = absl::StrCat("reproducers/", FolderNameFor(reported.label.id));
    DELCHECK_RETURN_IF_ERROR(
        SaveReproducer(std::move(test_case), absl::StrCat(out_dir, "/", reported.reproducer)));
    report.findings.push_back(std::move(reported));
  }
  return report;
}

absl::Status SaveReproducer(Case test_case, const std::string& folder) {
  if (test_case.recorded_outputs.empty()) {
    test_case.recorded_outputs = ReferenceOutputs(test_case).value_or(test_case.recorded_outputs);
  }
  return SaveCase(test_case, folder);
}

}  // namespace delcheck
