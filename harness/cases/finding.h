// A finding is data. The console, JSON, JUnit, HTML and GoogleTest show renderings of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/rules.h"

namespace delcheck {

// The worst element of a tensor that is out of bounds. In stored numbers.
struct Mismatch {
  std::vector<int> coordinates;
  double expected = 0;
  double lowest = 0;
  double highest = 0;
  double actual = 0;
  int64_t wrong_elements = 0;
  int64_t elements = 0;
};

struct Finding {
  Rule rule = Rule::kWrongValue;
  std::string message;  // What happened, in a sentence with the actual values.
  Severity severity = Describe(rule).severity;
  std::optional<int> node;    // In the primary graph.
  std::optional<int> tensor;  // In the primary graph.
  std::optional<int> step;    // Of the case, where the judge knows it.
  std::optional<Mismatch> mismatch;
  std::string detail;  // Several lines, such as a stack trace.
  std::string log;     // The last lines that the delegate and the runtime reported or printed.
};

inline bool IsError(const Finding& finding) { return finding.severity == Severity::kError; }

// Null if there is none.
inline const Finding* FirstError(const std::vector<Finding>& findings) {
  const auto error = std::find_if(findings.begin(), findings.end(), IsError);
  return error == findings.end() ? nullptr : &*error;
}

}  // namespace delcheck
