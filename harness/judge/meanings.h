// A converter's decomposition of a well-known composite can be wrong. A delegate that claims such a
// node whole may follow either that or what the name means.
#pragma once

#include <optional>

#include "harness/cases/case.h"
#include "harness/cases/gap.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// The case with each composite that the delegate claimed whole spelled as its name means. Absent if
// there is none.
std::optional<Case> AsMeant(const Case& test_case, const Observation& observation);

// For a case of one composite: whether no result is legal both for its decomposition and for
// `meaning`.
bool Contradicts(const Case& alone, const Graph& meaning, const Arithmetic& arithmetic);

// What the user is told. It counts against nobody.
Gap OddDecomposition(const std::string& which);

}  // namespace delcheck
