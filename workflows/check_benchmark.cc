// How long a run takes over the numeric cases that a delegate passes, without its start-up: they
// are built, played in workers under the watcher, judged and journalled. For scripts/benchmark.py.
//
//   check_benchmark DELEGATE OUT_FOLDER JOBS TRIES FILTER MOST_CASES OPERATOR...
//
// Prints the best time in seconds, and then the cases' ids. Extreme cases are left out. An
// accelerator takes LiteRT from the python3 in PATH.
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "harness/host/serve.h"
#include "interpreter_shim/model/operator_names.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

// Drops from the plan what does not pass.
absl::StatusOr<double> SecondsToCheck(const RunConfig& config, std::vector<PlannedCase>& plan) {
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config));
  DELCHECK_RETURN_IF_ERROR(session->ClaimOutFolder());
  DELCHECK_RETURN_IF_ERROR(session->Start());
  DELCHECK_RETURN_IF_ERROR(session->MakeRoom(/*keeps_journal=*/true));
  session->TakeProvenance();
  // Until every worker has started and had its turn, under ids that the journal will not meet
  // again.
  std::vector<PlannedCase> warm_up = plan;
  for (PlannedCase& planned : warm_up) planned.label.id += ",warm-up";
  session->Check(std::move(warm_up));

  std::vector<PlannedCase> copy = plan;
  const Stopwatch stopwatch;
  const std::vector<CaseResult> results = session->Check(std::move(copy));
  const double seconds = stopwatch.Seconds();
  std::vector<PlannedCase> passed;
  for (size_t i = 0; i < plan.size(); ++i) {
    if (results[i].outcome == Outcome::kPassed) passed.push_back(std::move(plan[i]));
  }
  plan = std::move(passed);
  return seconds;
}

absl::Status Main(const std::vector<std::string>& arguments) {
  if (arguments.size() < 7) return absl::InvalidArgumentError("see the top of its source");
  RunConfig config{{arguments[0]}};
  config.out_dir = arguments[1];
  config.jobs = std::stoi(arguments[2]);
  config.suites = {"numeric"};
  config.filters = {arguments[4]};
  config.excludes = {"*tier=extreme*"};
  for (size_t i = 6; i < arguments.size(); ++i)
    config.ops.push_back(ParseOperatorName(arguments[i]).value());
  DELCHECK_ASSIGN_OR_RETURN(SelectedCases selected, SelectCases(config, nullptr));
  selected.plan.resize(std::min<size_t>(selected.plan.size(), std::stoi(arguments[5])));
  DELCHECK_ASSIGN_OR_RETURN(double best, SecondsToCheck(config, selected.plan));
  for (int i = 0; i < std::stoi(arguments[3]); ++i) {
    DELCHECK_ASSIGN_OR_RETURN(const double seconds, SecondsToCheck(config, selected.plan));
    best = i == 0 ? seconds : std::min(best, seconds);
  }
  std::cout << best << "\n";
  for (const PlannedCase& planned : selected.plan) std::cout << planned.label.id << "\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace delcheck

int main(int argc, char** argv) {
  delcheck::RunAsWorkerIfAsked(argc, argv);
  const absl::Status status = delcheck::Main({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 2;
}
