#include "suites/fuzz.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "harness/report/verdict.h"
#include "harness/triage/triage.h"
#include "harness/worker/interruption.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/fuzz_cases.h"

namespace delcheck {
namespace {

constexpr int kBatchPerJob = 128;
// For each rule and operator, and for each entry of the baseline.
constexpr size_t kKeptFailures = 100;

// What a baseline may know the case by.
std::vector<std::string> NamesOf(const FuzzCase& fuzz_case, const CaseLabel& label) {
  std::vector<std::string> names = {label.id};
  if (!fuzz_case.origin.empty()) names.push_back(fuzz_case.origin);
  if (!label.op.empty()) {
    names.push_back(absl::StrCat(label.id, "/", label.op, "/", label.type));
  } else if (const absl::StatusOr<Case> test_case = fuzz_case.planned.build(); test_case.ok()) {
    for (const Graph& graph : test_case->model.graphs) {
      for (const Node& node : graph.nodes) {
        names.push_back(absl::StrCat(label.id, "/", OperatorName(node.op), "/graph"));
      }
    }
  }
  return names;
}

// What is remembered of the cases that have run.
class Ledger {
 public:
  explicit Ledger(const Baseline& baseline) : baseline_(baseline) {}

  void Record(const FuzzCase& fuzz_case, CaseResult result) {
    std::vector<Finding> unknown;
    for (Finding& finding : result.findings) {
      if (!RecordIfKnown(finding, result.label, fuzz_case)) {
        unknown.push_back(std::move(finding));
      }
    }
    result.findings = std::move(unknown);
    if (result.outcome == Outcome::kFailed && absl::c_none_of(result.findings, IsError)) {
      result.outcome = Outcome::kKnown;
    }
    totals_.Count(result);
    if (result.findings.empty()) return;
    if (++failures_[{result.findings.front().rule, result.label.op}] > kKeptFailures) return;
    plan_.push_back(fuzz_case.planned);
    results_.push_back(std::move(result));
  }

  absl::StatusOr<Report> Conclude(Runner& runner, const std::string& out_dir) && {
    DELCHECK_ASSIGN_OR_RETURN(Report report, Triage(plan_, results_, runner, out_dir));
    totals_.settings = std::move(report.settings);
    totals_.findings = std::move(report.findings);
    for (auto& [entry, known] : known_) totals_.known_findings.push_back(std::move(known));
    return std::move(totals_);
  }

 private:
  bool RecordIfKnown(const Finding& finding, const CaseLabel& label, const FuzzCase& fuzz_case) {
    for (const std::string& name : NamesOf(fuzz_case, label)) {
      const BaselineEntry* entry = baseline_.Find(finding.rule, name);
      if (entry == nullptr) continue;
      ReportedFinding& known = known_.emplace(entry, ReportedFinding{finding, label}).first->second;
      known.reason = entry->reason;
      if (known.cases.size() < kKeptFailures) known.cases.push_back(label.id);
      return true;
    }
    return false;
  }

  const Baseline& baseline_;
  Report totals_;
  std::map<const BaselineEntry*, ReportedFinding> known_;
  std::map<std::pair<Rule, std::string>, size_t> failures_;
  std::vector<PlannedCase> plan_;
  std::vector<CaseResult> results_;
};

void RunUntilTimeIsUp(const FuzzRequest& request, Runner& runner, Ledger& ledger) {
  FuzzCases cases(&runner);
  Stopwatch stopwatch;
  const auto time_is_up = [&] {
    return stopwatch.Seconds() >= request.seconds || runner.OutOfTime();
  };
  FuzzId next{request.seed};
  for (bool is_first = true; is_first || !time_is_up(); is_first = false) {
    std::vector<FuzzCase> batch;
    std::vector<PlannedCase> plan;
    for (int i = 0; i < kBatchPerJob * runner.options().jobs; ++i, ++next.number) {
      const PlannedCase& planned = batch.emplace_back(cases.Plan(next)).planned;
      // A slow delegate may be far from the batch's end when the time is up.
      plan.push_back({planned.label, [&time_is_up, build = planned.build] {
                        return time_is_up() ? absl::CancelledError() : build();
                      }});
    }
    // The first batch lists most operators' cases, which on a slow machine may take all the time.
    if (is_first) stopwatch = {};
    std::vector<CaseResult> results = runner.RunAll(plan);
    const bool was_cut_short = time_is_up();
    for (size_t i = 0; i < results.size(); ++i) {
      if (was_cut_short && results[i].outcome == Outcome::kNotRun) continue;
      ledger.Record(batch[i], std::move(results[i]));
    }
  }
}

}  // namespace

absl::StatusOr<Report> Fuzz(const FuzzRequest& request, RunnerOptions options,
                            const std::string& out_dir) {
  // The ledger applies it, since it knows each case's other names.
  const Baseline baseline = std::exchange(options.baseline, {});
  Runner runner(std::move(options));
  DELCHECK_RETURN_IF_ERROR(runner.Start());
  Ledger ledger(baseline);
  RunUntilTimeIsUp(request, runner, ledger);

  DELCHECK_ASSIGN_OR_RETURN(Report report, std::move(ledger).Conclude(runner, out_dir));
  report.settings.seed = request.seed;
  report.partial = interrupted;
  if (report.summary.cases() == 0 && !report.partial) {
    return absl::DeadlineExceededError("the time was up before any case had run");
  }
  DELCHECK_RETURN_IF_ERROR(RequireClaims(report));
  report.seconds = runner.seconds();
  return report;
}

}  // namespace delcheck
