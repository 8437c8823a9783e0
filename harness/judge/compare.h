// Holding one tensor's actual values against its expectation: element by element, and as a whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cases/finding.h"
#include "interpreter_shim/kernels/expectation.h"

namespace delcheck {

// kWrongShape or kWrongValue, with no node or tensor set. `subject` starts the message, as in
// "Output 0".
std::optional<Finding> Compare(const Expectation& expected, const Array& actual,
                               const std::string& subject);

// The errors of one tensor over several runs. Long sums have a worst case far above their usual
// error, so errors that all lie within their bounds can still be too large, or lean one way.
class ErrorStatistics {
 public:
  // With fewer distinct results than this, only a gross error is found.
  static constexpr size_t kLeastSamples = 1000;

  // For a run that has no mismatch.
  void Add(const Expectation& expected, const std::vector<double>& actual);

  // kPrecisionLoss or kBias, with no node or tensor set.
  std::optional<Finding> Judge(const std::string& subject) const;

 private:
  // The error and the drift are in units of the element's noise.
  struct Sample {
    double exact;  // Counted from the zero point.
    double error;
    double drift;
    int channel;  // Its place on the last axis.
    double noise;
  };

  std::optional<Finding> FindGrossError(const std::string& subject) const;

  std::vector<Sample> samples_;
};

inline constexpr double kPlainShare = 0.125;

// The least RMS error of a plainly wrong tensor, in real numbers. `step` is 0 unless it is
// quantized.
double PlainError(double rms, double step);

// Whether these values are nearer to the exact ones than any plainly wrong output is.
bool IsNearExact(const Expectation& expected, const std::vector<double>& actual);

// Whether the intervals would refuse each output that is plainly wrong: zeros, and values that are
// an eighth too large, too small, too high or too low. In a quantized tensor it takes four steps.
bool RefusesPlainlyWrong(const Expectation& expected);

}  // namespace delcheck
