#include "workflows/bench.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/cases/variants.h"
#include "harness/judge/case_judge.h"
#include "harness/report/bench_compare.h"
#include "workflows/bench_workloads.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

constexpr char kBenchFile[] = "bench.json";
constexpr int kMostRounds = 1000;
// A whole model gives no pace to follow.
constexpr double kTimeoutSeconds = 600;
// A round has as many runs as fit in this time, and as give outputs of this size.
constexpr double kRoundSeconds = 0.02;
constexpr double kRoundBytes = 8 << 20;
constexpr double kLeastRuns = 3;
constexpr double kMostRuns = 100;
// What looks slower is measured this many times as often again. Noise only adds time, so only a
// false alarm goes away.
constexpr int kSecondLooks = 3;

std::vector<size_t> RunsOf(const Case& test_case) {
  std::vector<size_t> runs;
  for (size_t i = 0; i < test_case.steps.size(); ++i) {
    if (test_case.steps[i].invokes()) runs.push_back(i);
  }
  return runs;
}

bool WentWell(const Case& test_case, const Observation& seen) {
  return !seen.gap && seen.findings.empty() && seen.steps.size() == test_case.steps.size() &&
         absl::c_all_of(seen.steps,
                        [](const StepResult& step) { return step.status == kTfLiteOk; });
}

// One workload on one side: it is checked once, and then timed in rounds.
class Series {
 public:
  // `is_cpu`: nothing there is under test, so its results are not judged.
  Series(Case test_case, Checker& checker, bool is_cpu, BenchSide& side)
      : case_(std::move(test_case)), checker_(checker), is_cpu_(is_cpu), side_(side) {
    case_.strict = false;
    case_.timed = true;
    Observation seen = checker_.Observe(case_);
    if (!Holds(case_, seen)) return;
    const std::vector<size_t> runs = RunsOf(case_);
    if (!seen.steps[runs.back()].seconds) {
      Fail(Outcome::kNotRun, "this host does not time its steps");
      return;
    }
    if (!is_cpu_) {
      side_.nodes_on_cpu = std::max(0, static_cast<int>(case_.model.graphs.front().nodes.size()) -
                                           static_cast<int>(ClaimedNodes(seen, 0).size()));
    }
    double bytes = 1;
    for (const Array& output : seen.steps.back().outputs)
      bytes += static_cast<double>(output.bytes.size());
    const double fitting =
        std::min(kRoundSeconds / std::max(*seen.steps.back().seconds, 1e-9), kRoundBytes / bytes);
    runs_ = static_cast<size_t>(std::clamp(fitting, kLeastRuns, kMostRuns));
    for (const size_t run : runs) checked_.push_back(std::move(seen.steps[run].outputs));
  }

  bool is_alive() const { return runs_ > 0; }

  void RunRound() {
    if (!is_alive()) return;
    Case timed = case_;
    for (size_t run = checked_.size(); run <= runs_; ++run)
      timed.steps.push_back(Step::Invoke(static_cast<int>(run % checked_.size())));
    Observation seen = checker_.Observe(timed);
    // The rounds so far stand.
    if (seen.gap && checker_.OutOfTime() && !side_.rounds.empty()) return;
    if (!WentWell(timed, seen)) {
      if (Holds(timed, seen)) Fail(Outcome::kNotRun, "a round did not run to its end");
      return;
    }
    const BenchRound round = RoundOf(timed, seen);
    // The runs of a model with state all differ, and each would take the reference to follow.
    if (HasState(case_.model)) {
      timed.steps.resize(case_.steps.size());
      seen.steps.resize(case_.steps.size());
    }
    const auto is_as_checked = [&](size_t run) {
      return seen.steps[run].outputs == checked_[timed.steps[run].input_set];
    };
    if (absl::c_all_of(RunsOf(timed), is_as_checked) || Holds(timed, seen))
      side_.rounds.push_back(round);
  }

 private:
  static BenchRound RoundOf(const Case& timed, const Observation& seen) {
    const size_t first = RunsOf(timed).front();
    BenchRound round;
    std::vector<double> later;
    for (size_t i = 0; i < seen.steps.size(); ++i) {
      const double seconds = seen.steps[i].seconds.value_or(0);
      if (i < first) round.compile_seconds += seconds;
      if (i > first) later.push_back(seconds);
    }
    round.first_run_seconds = seen.steps[first].seconds.value_or(0);
    round.median_seconds = Quantile(later, 0.5);
    round.fastest_seconds = Quantile(later, 0);
    round.memory_bytes = std::max(seen.steps[first].memory_bytes.value_or(0), 0.0);
    return round;
  }

  // Whether its times mean anything.
  bool Holds(const Case& test_case, const Observation& seen) {
    const bool went_well = WentWell(test_case, seen);
    const CaseResult result = is_cpu_ && went_well ? CaseResult{{}, Outcome::kPassed}
                                                   : checker_.Conclude(test_case, seen);
    if (const Finding* error = FirstError(result.findings))
      return Fail(Outcome::kFailed, absl::StrCat(Describe(error->rule).id, ": ", error->message));
    const std::string why = result.gap ? result.gap->Text() : "";
    if (result.outcome != Outcome::kPassed && result.outcome != Outcome::kUnjudged)
      return Fail(result.outcome, why);
    // Warnings do not keep it from being timed.
    if (seen.steps.size() != test_case.steps.size() || seen.steps.back().status != kTfLiteOk)
      return Fail(Outcome::kNotRun, "it did not run to its end");
    if (side_.outcome != Outcome::kUnjudged) side_.outcome = result.outcome;
    if (!why.empty()) side_.why = why;
    return true;
  }

  // The time that a wrong result took is of no interest.
  bool Fail(Outcome outcome, std::string why) {
    side_ = {outcome, std::move(why)};
    runs_ = 0;
    return false;
  }

  Case case_;
  Checker& checker_;
  const bool is_cpu_;
  BenchSide& side_;
  size_t runs_ = 0;                          // In a round, after the first.
  std::vector<std::vector<Array>> checked_;  // The outputs that were judged, by input set.
};

absl::StatusOr<std::unique_ptr<Session>> Started(RunConfig config) {
  DELCHECK_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, Session::Open(std::move(config)));
  DELCHECK_RETURN_IF_ERROR(session->Start());
  session->checker().executor().Restart();  // Only one process at a time holds the device.
  return session;
}

struct Peer {
  std::unique_ptr<Session> session;
  bool is_shim = false;  // Its cases apply no delegate.
};

absl::StatusOr<Peer> StartPeer(RunConfig config, const std::optional<DelegateSpec>& partner,
                               BenchReport& report) {
  config.compile_command.clear();
  config.compile_cache.clear();
  RunConfig other = config;
  other.delegate = partner.value_or(DelegateSpec{kRealCpuKernels});
  absl::StatusOr<std::unique_ptr<Session>> session = Started(other);
  if (partner) {
    DELCHECK_RETURN_IF_ERROR(session.status());
    report.peer = absl::StrCat("the delegate ", partner->name);
    for (const auto& [key, value] : (*session)->Settings().delegate.options)
      absl::StrAppend(&report.peer, " ", key, "=", value);
    report.peer_is_cpu = false;
  } else if (session.ok()) {
    report.peer = absl::StrCat("the CPU path: LiteRT's optimized kernels on one thread, without ",
                               "XNNPACK (", kRealCpuKernels, ")");
  } else {
    report.peer = "delcheck's own reference kernels, which are slow on purpose and NO FAIR PEER. ";
    report.peer += config.devices.empty()
                       ? "For the real CPU path, name a --python that has ai-edge-litert"
                       : "On a board, name a CPU delegate with --with";
    config.host = RunConfig().host;
    DELCHECK_ASSIGN_OR_RETURN(auto shim, Started(config));
    return Peer{std::move(shim), true};
  }
  return Peer{*std::move(session)};
}

absl::StatusOr<std::optional<BenchReport>> ReadEarlier(std::string path) {
  if (path.empty()) return std::nullopt;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    absl::StrAppend(&path, "/", kBenchFile);
  return ReadBenchReport(path);
}

// The series of one session, by workload.
struct Lane {
  Checker& checker;
  std::vector<std::optional<Series>> series;

  template <typename Wanted>
  void RunRound(const Wanted& is_wanted) {
    for (size_t i = 0; i < series.size(); ++i) {
      if (series[i] && is_wanted(i)) series[i]->RunRound();
    }
    checker.executor().Restart();
  }
};

void AddNotes(const Session& session, BenchReport& report) {
  const auto is_mixed = [](const BenchWorkload& each) { return each.delegate.nodes_on_cpu > 0; };
  report.cpu_nodes_are_slow = !session.host.can.built_in && session.host.can.cpu_is_trusted;
  if (report.cpu_nodes_are_slow && absl::c_any_of(report.workloads, is_mixed)) {
    report.notes.emplace_back(
        "on this host, nodes on the CPU run on delcheck's slow reference kernels, and those times "
        "include them; --host litert gives real ones");
  }
  if (!session.config.compile_command.empty())
    report.notes.emplace_back("compile times leave out the vendor's compiler");
  if (session.clock.OutOfTime()) report.notes.emplace_back("it stopped before the last round");
}

}  // namespace

absl::StatusOr<BenchReport> Bench(RunConfig config, const BenchRequest& request) {
  if (request.rounds < kLeastRounds || request.rounds > kMostRounds)
    return InvalidInput("--rounds must be from ", kLeastRounds, " to ", kMostRounds);
  if (config.devices.size() > 1) return InvalidInput("bench times one --device at a time");
  config.timed = true;
  config.jobs = 1;
  if (!config.models.empty() && !config.timeout_seconds) config.timeout_seconds = kTimeoutSeconds;
  const std::optional<DelegateSpec> partner = std::exchange(config.partner, std::nullopt);
  DELCHECK_ASSIGN_OR_RETURN(const std::optional<BenchReport> earlier, ReadEarlier(request.against));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<PlannedWorkload> plan, PlanWorkloads(config));
  DELCHECK_ASSIGN_OR_RETURN(const auto folder, OutFolder::Claim(config.out_dir, {}));
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Started(config));
  for (const ModelRequest& model : config.models)
    session->inventory.Add(model.path, FileDigest(model.path));

  BenchReport report{session->Settings(), session->TakeProvenance()};
  report.settings.level.clear();
  if (earlier) {
    const absl::Status fits = CheckComparable(*earlier, report.settings, report.provenance);
    if (!fits.ok()) return InvalidInput(request.against, ": ", fits.message());
  }
  DELCHECK_ASSIGN_OR_RETURN(const Peer peer, StartPeer(config, partner, report));

  report.workloads.resize(plan.size());
  Lane ours{session->checker(), std::vector<std::optional<Series>>(plan.size())};
  Lane theirs{peer.session->checker(), std::vector<std::optional<Series>>(plan.size())};
  std::vector<Case> cases;
  for (size_t i = 0; i < plan.size(); ++i) {
    report.workloads[i] = {plan[i].planned.label.id, plan[i].digest};
    DELCHECK_ASSIGN_OR_RETURN(cases.emplace_back(), plan[i].planned.Build());
    ours.series[i].emplace(cases[i], ours.checker, false, report.workloads[i].delegate);
  }
  ours.checker.executor().Restart();
  for (size_t i = 0; i < plan.size(); ++i) {
    if (!ours.series[i]->is_alive()) continue;
    theirs.series[i].emplace(peer.is_shim ? WithoutSubject(cases[i]) : std::move(cases[i]),
                             theirs.checker, report.peer_is_cpu, report.workloads[i].peer);
  }
  theirs.checker.executor().Restart();

  // The two take turns, so that both meet whatever else the machine does.
  const auto run_rounds = [&](const auto& is_wanted) {
    for (int round = 0; round < request.rounds && !ours.checker.OutOfTime(); ++round) {
      ours.RunRound(is_wanted);
      theirs.RunRound(is_wanted);
    }
  };
  run_rounds([](size_t /*workload*/) { return true; });
  for (int look = 0; earlier; ++look) {
    const std::set<std::string> slower = CompareBenches(*earlier, request.against, report);
    if (slower.empty() || look == kSecondLooks) break;
    run_rounds([&](size_t workload) { return slower.count(report.workloads[workload].id) > 0; });
  }

  for (BenchWorkload& each : report.workloads) {
    if (each.delegate.outcome == Outcome::kPassed && each.delegate.rounds.empty())
      each.delegate = {Outcome::kNotRun, "there was no time for a round"};
  }
  AddNotes(*session, report);
  report.partial = interrupted;
  report.provenance = session->TakeProvenance();
  if (partner) report.provenance.sha256.merge(peer.session->TakeProvenance().sha256);
  DELCHECK_RETURN_IF_ERROR(folder->MoveAside({kBenchFile}));
  DELCHECK_RETURN_IF_ERROR(
      WriteFile(absl::StrCat(config.out_dir, "/", kBenchFile), RenderBenchJson(report)));
  return report;
}

}  // namespace delcheck
