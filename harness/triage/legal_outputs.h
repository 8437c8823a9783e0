// What the runs of a case may give, as data that needs no delcheck to judge by.
#pragma once

#include <optional>
#include <vector>

#include "harness/cases/acceptance.h"
#include "harness/cases/case.h"

namespace delcheck {

struct LegalOutputs {
  // By run, then by output: its exact, lowest and highest stored numbers, as float64 and stacked
  // along a new first axis. Runs that must give the same count once.
  std::vector<std::vector<Array>> runs;
  // By step. Absent unless it invokes, and the reference can follow it.
  std::vector<std::optional<size_t>> run_of_step;
  bool is_telling = true;  // Every output is covered, and a plainly wrong one would be outside.
};

LegalOutputs FindLegalOutputs(const Case& test_case, const Acceptance& acceptance);

}  // namespace delcheck
