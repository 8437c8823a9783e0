// A whole run: choose the cases, run them and the user's models, and report.
#pragma once

#include "absl/status/statusor.h"
#include "graphs/level.h"
#include "harness/cases/run_config.h"
#include "harness/judge/checker.h"
#include "harness/report/report.h"
#include "workflows/session.h"

namespace delcheck {

// Writes the report and the reproducers into the output folder. An error means that the job could
// not be done; whatever the delegate does wrong is in the report.
absl::StatusOr<Report> CheckDelegate(const RunConfig& config, const FrontEnd& front_end = {});

// Whether the delegate claims any case of the numeric suite at this level.
bool ClaimsAnything(Level level, Checker& checker);

// Whether a run with `may_skip` found nothing wrong only because it checked nothing.
bool WasSkipped(const RunConfig& config, const Report& report);

}  // namespace delcheck
