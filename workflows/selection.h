// Which cases a run, a listing or an export takes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/run_config.h"
#include "suites/profile.h"
#include "suites/suite.h"
#include "workflows/session.h"

namespace delcheck {

struct SelectedCases {
  std::vector<PlannedCase> plan;
  std::vector<std::string> left_out;  // The ids that a filter, an exclusion or the shard dropped.
  bool probe_found_nothing = false;
  std::vector<CaseResult> probe_gaps;  // Cases that it could not run, and that the plan lacks.
};

// Probes the session's delegate if a chosen suite needs that; with no session, everything counts as
// claimed. Fails if nothing is selected, unless that is only because of the shard.
// `start` is called once, before the session is used and while the planning goes on.
absl::StatusOr<SelectedCases> SelectCases(
    const RunConfig& config, Session* session,
    const std::function<absl::Status()>& start = absl::OkStatus);

// Bisects each size at which claims end. `results` line up with the plan, and both grow.
void SearchEdges(Session& session, SelectedCases& selected, std::vector<CaseResult>& results);

bool IsExcluded(const RunConfig& config, const std::string& case_id);

Profile Probe(const SuiteRequest& request, Session* session, ProbeKeeps keeps);

// Narrows `config` to the cases behind a report's errors, at that run's level and seed.
absl::Status NarrowToFailures(const std::string& report_path, RunConfig& config);

}  // namespace delcheck
