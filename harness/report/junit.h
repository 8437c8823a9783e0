#pragma once

#include <string>

#include "harness/report/report.h"

namespace delcheck {

// The text of junit.xml. CI servers slow down under tens of thousands of tests, so one stands for a
// finding, for an operator and type, or for a suite. Something fails just when the run does.
std::string RenderJUnit(const Report& report);

}  // namespace delcheck
