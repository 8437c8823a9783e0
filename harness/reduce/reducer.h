// Shrinks a failing case while the same rule still fires. The search knows nothing of graphs: it
// asks each pass of passes.h for simpler cases, and keeps those that still fail.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/clock.h"
#include "harness/cases/finding.h"

namespace delcheck {

using CaseTrial = std::function<CaseResult(const Case&, Patience)>;

struct ReduceOptions {
  double seconds = 5;  // No trial starts after this, or once the clock is out of time.
  // The data is somebody's own, so replacing it with synthetic values comes first.
  bool private_data = false;
};

struct Reduction {
  Case test_case;   // Keeps the original's id.
  Finding finding;  // What the rule says of `test_case`.
  // False if every weight, input and name is synthetic. Options, zero points and the constants
  // that decide shapes, such as axes and paddings, do not count as data.
  bool holds_original_data = true;
  // The count that could not be made smaller, if it is not small: "257 runs or more (256 pass)".
  std::string onset;
};

// Empty if `rule` does not fire on `test_case` itself. A hang is reduced with a short timeout, and
// the result is empty unless the reduced case outlasts the full one too.
std::optional<Reduction> Reduce(const Case& test_case, Rule rule, const CaseTrial& run,
                                const Clock& clock, const ReduceOptions& options = {});

}  // namespace delcheck
