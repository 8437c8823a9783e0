// A case as plain text, for a bug report.
#pragma once

#include <cstddef>
#include <string>

#include "harness/cases/case.h"

namespace delcheck {

// Its graphs, steps and values. Of a tensor it gives the first `most_values`.
std::string CaseText(const Case& test_case, size_t most_values);

}  // namespace delcheck
