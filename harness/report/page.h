#pragma once

#include <string>

#include "harness/report/report.h"

namespace delcheck {

// The text of report.html: one page that has no script and loads nothing.
std::string RenderPage(const Report& report);

}  // namespace delcheck
