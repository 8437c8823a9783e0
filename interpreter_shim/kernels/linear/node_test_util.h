// A node with its operands, for the tests of this folder.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/expectation.h"

namespace delcheck {

inline Operand Floats(Shape shape, std::vector<double> values) {
  return {{kTfLiteFloat32, std::move(shape)}, true, std::move(values)};
}

inline Operand Filled(const Shape& shape, double value) {
  return Floats(shape, std::vector<double>(ElementCount(shape), value));
}

inline Operand RandomFloats(const Shape& shape, double limit, Random& random) {
  Operand operand = Filled(shape, 0);
  for (double& value : operand.values) value = static_cast<float>(random.Real(-limit, limit));
  return operand;
}

inline Operand Int32s(const std::vector<double>& values) {
  return {{kTfLiteInt32, {static_cast<int>(values.size())}}, true, values};
}

// Symmetric, per tensor.
inline Operand Quantized(TfLiteType type, Shape shape, float scale, std::vector<double> codes) {
  for (double& code : codes) code *= scale;
  return {{type, std::move(shape), {{scale}, {0}}}, true, std::move(codes)};
}

struct TestNode {
  TfLiteBuiltinOperator op;
  Options options;
  std::vector<std::optional<Operand>> inputs;
  TensorFormat output;

  // The call points into this node.
  Call MakeCall() const {
    Call call = {op, options, {}, {output}};
    for (const auto& input : inputs) call.inputs.push_back(input ? &*input : nullptr);
    return call;
  }

  // The output, then the new states.
  absl::StatusOr<std::vector<Bounded>> Run(const Arithmetic& arithmetic = {}) const {
    Call call = MakeCall();
    call.arithmetic = &arithmetic;
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    return ComputeBounded(call);
  }

  // For a node that is known to be valid.
  Expectation Expect(const Arithmetic& arithmetic = {}) const {
    return Run(arithmetic).value().front().expectation;
  }
};

}  // namespace delcheck
