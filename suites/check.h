// A whole run: choose the cases, run them, and report.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"
#include "suites/selection.h"

namespace delcheck {

// Saves reproducers under `out_dir`. An error means that the job could not be done; whatever the
// delegate does wrong is in the report.
absl::StatusOr<Report> CheckDelegate(const Selection& selection, RunnerOptions options,
                                     const std::string& out_dir);

// Whether the delegate claims any case of the numeric suite at this level.
bool ClaimsAnything(Level level, Runner& runner);

// Whether a run with `may_skip` found nothing wrong only because it checked nothing.
bool WasSkipped(const Selection& selection, const Report& report);

// Compiles the models that a run of `selection` will need, if the delegate is correct and takes all
// that the compiler makes. In the report, a case has passed if the compiler took it.
absl::StatusOr<Report> FillCompileCache(const Selection& selection, RunnerOptions options);

// Saves each selected case in a folder of its own under `out_dir`, and returns how many. With a
// runner, only the cases that its delegate claims and runs, with the outputs that it gives.
absl::StatusOr<int> ExportCases(const Selection& selection, Runner* runner,
                                const std::string& out_dir);

}  // namespace delcheck
