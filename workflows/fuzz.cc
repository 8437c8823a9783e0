#include "workflows/fuzz.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "harness/report/baseline.h"
#include "harness/report/verdict.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/fuzz_cases.h"
#include "workflows/selection.h"
#include "workflows/session.h"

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
    std::string reason;
    CaseResult named{{}, result.outcome, {}, result.gap, result.worker_died};
    for (const std::string& name :
         result.gap ? NamesOf(fuzz_case, result.label) : std::vector<std::string>()) {
      named.label.id = name;
      if (const BaselineEntry* entry = baseline_.FindGap(named)) reason = entry->reason;
    }
    // The few random cases of a rare operator may all be unjudged by chance.
    if (result.outcome == Outcome::kUnjudged) result.gap->cause = GapCause::kCannotApply;
    totals_.Count(result, reason);
    if (result.findings.empty()) return;
    if (++failures_[{result.findings.front().rule, result.label.op}] > kKeptFailures) return;
    plan_.push_back(fuzz_case.planned);
    results_.push_back(std::move(result));
  }

  absl::StatusOr<Report> Conclude(Session& session) && {
    DELCHECK_ASSIGN_OR_RETURN(Report report, session.Conclude(plan_, results_));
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

class FuzzStream : public CaseStream {
 public:
  FuzzStream(double seconds, Session& session, Ledger& ledger)
      : seconds_(seconds),
        session_(session),
        ledger_(ledger),
        cases_(Probe({}, &session, ProbeKeeps::kAllClaimed), session.host.can),
        next_{session.config.seed} {}

  Round Next(const std::vector<CaseResult>& answers) override {
    const bool was_cut_short = TimeIsUp();
    for (size_t i = 0; i < answers.size(); ++i) {
      // What the end of the time cut off was never due, unlike what a dead device did.
      const bool was_due = !was_cut_short || session_.clock.WasStopped();
      if (was_due || answers[i].outcome != Outcome::kNotRun) ledger_.Record(batch_[i], answers[i]);
    }
    Round round;
    batch_.clear();
    for (int i = 0; i < kBatchPerJob * session_.config.jobs && !was_cut_short;
         ++i, ++next_.number) {
      const PlannedCase& planned = batch_.emplace_back(cases_.Plan(next_)).planned;
      // A slow delegate may be far from the batch's end when the time is up.
      round.cases.push_back({planned.label, [this, build = planned.build] {
                               return TimeIsUp() ? absl::CancelledError() : build();
                             }});
    }
    // The first batch lists most operators' cases, which on a slow machine may take all the time.
    if (!stopwatch_) stopwatch_.emplace();
    return round;
  }

 private:
  bool TimeIsUp() const {
    return stopwatch_ && (stopwatch_->Seconds() >= seconds_ || session_.clock.OutOfTime());
  }

  const double seconds_;
  Session& session_;
  Ledger& ledger_;
  FuzzCases cases_;
  FuzzId next_;
  std::vector<FuzzCase> batch_;
  std::optional<Stopwatch> stopwatch_;
};

}  // namespace

absl::StatusOr<Report> Fuzz(const RunConfig& config, double seconds) {
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config));
  DELCHECK_RETURN_IF_ERROR(session->ClaimOutFolder());
  // The ledger applies it, since it knows each case's other names.
  const Baseline baseline = std::exchange(session->baseline, {});
  DELCHECK_RETURN_IF_ERROR(session->Start());
  DELCHECK_RETURN_IF_ERROR(session->MakeRoom(/*keeps_journal=*/false));
  Ledger ledger(baseline);
  FuzzStream stream(seconds, *session, ledger);
  session->Check(stream);

  DELCHECK_ASSIGN_OR_RETURN(Report report, std::move(ledger).Conclude(*session));
  report.settings.level.clear();
  report.partial = interrupted;
  if (report.summary.cases() == 0 && !report.partial) {
    return absl::DeadlineExceededError("the time was up before any case had run");
  }
  RequireClaims(report);
  return session->Publish(std::move(report));
}

}  // namespace delcheck
