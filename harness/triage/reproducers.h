// The reproducers/ folder of a run's output.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/report/report.h"

namespace delcheck {

inline constexpr char kReproducers[] = "reproducers";

// Saves a case in a folder `name` of `parent`, with the outputs that the reference kernels give
// where it has none of its own. No other case is overwritten: the name gets a number. Returns the
// name.
absl::StatusOr<std::string> SaveReproducer(Case test_case, const std::string& parent,
                                           const std::string& name);

// Saves the case that shows a finding under `out_dir`, and sets `reproducer`.
absl::Status SaveReproducerOf(ReportedFinding& reported, Case test_case,
                              const std::string& out_dir);

}  // namespace delcheck
