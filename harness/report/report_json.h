#pragma once

#include <string>

#include "harness/report/report.h"

namespace delcheck {

// The text of report.json.
std::string RenderJson(const Report& report);

}  // namespace delcheck
