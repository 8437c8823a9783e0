// Running one pointwise node in a test.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/expectation.h"

namespace delcheck::pointwise {

inline Operand Shaped(TfLiteType type, const Shape& shape, const std::vector<double>& values) {
  return {{type, shape}, false, values};
}

inline Operand Vector(TfLiteType type, const std::vector<double>& values) {
  return Shaped(type, {static_cast<int>(values.size())}, values);
}

inline Operand Floats(const std::vector<double>& values) { return Vector(kTfLiteFloat32, values); }
inline Operand Int32s(const std::vector<double>& values) { return Vector(kTfLiteInt32, values); }
inline Operand Bools(const std::vector<double>& values) { return Vector(kTfLiteBool, values); }

inline TensorFormat Quantized(TfLiteType type, float scale, int zero_point) {
  return {type, {}, {{scale}, {zero_point}}};
}

inline Operand Codes(const TensorFormat& format, const std::vector<double>& codes) {
  Operand operand = Vector(format.type, codes);
  operand.quantization = format.quantization;
  for (double& value : operand.values) {
    value -= static_cast<double>(format.quantization.zero_points[0]);
    value *= format.quantization.scales[0];
  }
  return operand;
}

struct Trial {
  TfLiteBuiltinOperator op;
  std::vector<Operand> inputs;
  TensorFormat output = {};
  Options options = {};
  Arithmetic arithmetic = {};

  // Points into this trial.
  absl::StatusOr<Call> MakeCall() const {
    Call call = {op, options, {}, {output}, &arithmetic};
    for (const Operand& input : inputs) call.inputs.push_back(&input);
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    return call;
  }

  absl::StatusOr<Expectation> Expect() const {
    DELCHECK_ASSIGN_OR_RETURN(const Call call, MakeCall());
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Bounded> bounded, ComputeBounded(call));
    return bounded[0].expectation;
  }
};

}  // namespace delcheck::pointwise
