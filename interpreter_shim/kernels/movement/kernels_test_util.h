// Terse operands and calls for the tests of this folder.
#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"

namespace delcheck::movement_test {

inline Operand Floats(Shape shape, std::vector<double> values) {
  return {{kTfLiteFloat32, std::move(shape)}, /*is_constant=*/true, std::move(values)};
}

// Holds 1, 2, 3, ...
inline Operand Counting(const Shape& shape) {
  std::vector<double> values(ElementCount(shape));
  std::iota(values.begin(), values.end(), 1);
  return Floats(shape, values);
}

inline Operand As(TfLiteType type, Operand operand) {
  operand.type = type;
  return operand;
}

inline Operand Indices(Shape shape, std::vector<double> values) {
  return As(kTfLiteInt32, Floats(std::move(shape), std::move(values)));
}

inline Operand Vector(const std::vector<double>& values) {
  return Indices({static_cast<int>(values.size())}, values);
}

inline Operand Scalar(double value) { return Indices({}, {value}); }

struct TestNode {
  TfLiteBuiltinOperator op;
  std::vector<Operand> inputs;
  Options options;
  std::vector<TensorFormat> outputs = {TensorFormat()};

  // It points into this object.
  Call ToCall() const {
    Call call = {op, options, {}, outputs};
    for (const Operand& input : inputs) call.inputs.push_back(&input);
    return call;
  }
};

// The outputs, with the kernel's float32 errors as their radii.
inline absl::StatusOr<std::vector<Operand>> Evaluate(const TestNode& node) {
  const Arithmetic arithmetic;
  Call call = node.ToCall();
  call.arithmetic = &arithmetic;
  DELCHECK_RETURN_IF_ERROR(InferShapes(call));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Result> results, Compute(call));
  std::vector<Operand> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({call.outputs[i], false, results[i].values, results[i].errors});
  }
  return outputs;
}

}  // namespace delcheck::movement_test
