// The conformance statement, which a vendor hands to a customer.
#pragma once

#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/report/report.h"

namespace delcheck {

// `all_suites` are those that a whole run has.
Document StatementOf(const Report& report, const std::vector<std::string>& all_suites);

}  // namespace delcheck
