// Going through cases to describe a delegate or a compiler, not to judge it.
#pragma once

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/cases/support_matrix.h"
#include "harness/judge/calibration.h"
#include "harness/report/report.h"
#include "harness/schedule/progress.h"

namespace delcheck {

// Applies the delegate to the selected cases of the numeric suite, and runs none of them.
absl::StatusOr<SupportMatrix> SurveySupport(RunConfig config, ProgressFunction on_progress);

// Runs each selected case of the numeric suite once, whatever arithmetic `config` declares.
absl::StatusOr<Calibration> Calibrate(RunConfig config, ProgressFunction on_progress);

// Compiles the models that a run will need, if the delegate is correct and takes all that the
// compiler makes. In the report, a case has passed if the compiler took it.
absl::StatusOr<Report> FillCompileCache(const RunConfig& config, ProgressFunction on_progress);

}  // namespace delcheck
