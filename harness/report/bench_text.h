#pragma once

#include <string>

#include "harness/report/bench_report.h"

namespace delcheck {

// "1.25 ms".
std::string SecondsText(double seconds);

// For the console.
std::string BenchText(const BenchReport& report, const std::string& out_dir);

}  // namespace delcheck
