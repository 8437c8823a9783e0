// Finds the tightest --precision and --allow that a delegate's results fit.
//
// Arithmetic is a property of a whole kernel, while a defect hits some of its cases. So a looser
// setting is proposed only on the evidence of an operator and type whose wrong results it explains
// nearly all of, and what else is wrong stays wrong.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// The cases of one operator and type that fail under the proposal too.
struct Leftover {
  std::string family;  // "CONV_2D/int8".
  int64_t cases = 0;
  CaseResult example;
};

struct Calibration {
  Arithmetic arithmetic;
  Tally tally;  // Under that arithmetic.
  std::vector<Leftover> leftovers;
  std::optional<std::string> why_incomplete;
};

// Takes the runs of cases that have one operator each.
class Calibrator {
 public:
  // Under the strictest arithmetic. Safe to call from several threads.
  CaseResult Judge(const Case& test_case, const Observation& observation);
  // `results` are those that Judge gave, and those of the cases that did not run.
  Calibration Conclude(std::vector<CaseResult> results) const;

  // A case that fails under the strictest arithmetic, kept to be judged again.
  struct Suspect {
    Case test_case;
    Observation observation;
    CaseResult strict_result;

    CaseResult Judge(const Arithmetic& arithmetic) const;
  };

 private:
  std::mutex mutex_;
  std::map<std::string, Suspect> suspects_;  // By id.
};

// A file for --config, with what stays wrong in comments.
std::string RenderConfig(const Calibration& calibration);

}  // namespace delcheck
