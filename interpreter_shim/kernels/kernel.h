// What a reference kernel is. A kernel works on real numbers, so one piece of code serves every
// type, as the CPU fallback and as the oracle. evaluate.h does all that concerns storage.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/arithmetic.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An input of a node, dequantized and dense.
struct Operand : TensorFormat {
  bool is_constant = false;
  std::vector<double> values;
  // How far from `values` the element that the delegate holds may be: it was computed inside the
  // partition, or rounded to fp16. Empty when every element is exact.
  std::vector<double> radii;
  std::optional<double> shift;  // See Result, for this and the next.
  double bias_error = 0;
  // A large tensor may stay as it is stored, and have no `values`. Kernels never see that: they get
  // it decoded, some rows at a time where they can do with those. See pieces.h.
  Buffer stored;

  int rank() const { return static_cast<int>(shape.size()); }
  double radius(int64_t i) const { return radii.empty() ? 0 : radii[i]; }
};

// One node, as its kernel sees it.
struct Call {
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  Options options;
  std::vector<const Operand*> inputs;  // Null for an operand that is left out.
  // The shape rule and the version rule see types only: shapes are not set yet, and neither is
  // the quantization while a graph is being built.
  std::vector<TensorFormat> outputs;
  // Null when only values are wanted. Then `errors` and `noise` may stay empty, and the outputs'
  // quantization may not be set yet.
  const Arithmetic* arithmetic = nullptr;
  std::vector<TensorFormat> intermediates;  // They give an integer LSTM its inner scales.
  std::string custom_name;
  Bytes custom_options;

  const Operand& input(int i) const { return *inputs[i]; }
  const Operand* optional_input(int i) const {
    return i < static_cast<int>(inputs.size()) ? inputs[i] : nullptr;
  }
};

// An output of a node, in real numbers, before it is clamped and stored.
struct Result {
  std::vector<double> values;
  // How far from `values` a correct implementation may be just before its last rounding to the
  // output's type. Covers the inputs' radii. Empty means 0; infinite means "cannot be judged".
  std::vector<double> errors;
  // For long float sums, whose worst case is far above their usual error: the largest RMS error
  // that honest arithmetic shows. Empty where the bound is tight by itself.
  std::vector<double> noise;
  // A fused activation. Both ends of each interval go through it.
  double lowest = -kInfinity;
  double highest = kInfinity;
  // Set if float constants were just applied to the values, which a compiler may merge with the
  // next one: the most that they added.
  std::optional<double> shift;
  // If the values are float sums of products: the relative error that a constant takes on when a
  // compiler folds it into their bias, where each addition rounds it again.
  double bias_error = 0;
};

inline constexpr int kAnyCount = std::numeric_limits<int>::max();

struct Kernel {
  // Checks types, ranks and options, so that `compute` can rely on them. Only the inputs named in
  // `shape_inputs` have values here. An error says what is wrong; the caller names the node.
  using ShapeRule = absl::StatusOr<std::vector<Shape>> (*)(const Call&);
  // `results` comes with one entry per output and then one per `state_inputs`, with `values`
  // sized and zeroed. Fails only for bad values, such as an index out of range.
  using Compute = absl::Status (*)(const Call&, std::vector<Result>& results);
  // The operator version that the converter would write. Constant inputs have values here.
  using VersionRule = int (*)(const Call&);

  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  ShapeRule shapes = nullptr;
  Compute compute = nullptr;
  VersionRule version = nullptr;  // Null means 1.

  // The first `min_inputs` are never null. Counts are checked before the shape rule runs.
  int min_inputs = 1;
  int max_inputs = 1;
  // Inputs whose values decide an output's shape. If one is not constant, outputs are dynamic.
  std::vector<int> shape_inputs;
  // Variable tensors that the node updates in place.
  std::vector<int> state_inputs;
  // The kernel only copies or selects elements, so it keeps infinities, NaN and subnormals.
  bool moves_data = false;
  // Its bound covers the rounding of codes that are dequantized to float32, without radii for that.
  bool covers_dequantizing = false;
  // A complex element is two values. Strings go wherever data is only moved.
  bool takes_complex = false;

  Kernel(TfLiteBuiltinOperator code, ShapeRule shape_rule, Compute computation,
         VersionRule version_rule = nullptr)
      : op(code), shapes(shape_rule), compute(computation), version(version_rule) {}

  Kernel& Inputs(int count) { return Inputs(count, count); }
  Kernel& Inputs(int least, int most) {
    min_inputs = least;
    max_inputs = most;
    return *this;
  }
  Kernel& ShapeInputs(std::vector<int> positions) {
    shape_inputs = std::move(positions);
    return *this;
  }
  Kernel& StateInputs(std::vector<int> positions) {
    state_inputs = std::move(positions);
    return *this;
  }
  Kernel& TakesComplex() {
    takes_complex = true;
    return *this;
  }
  Kernel& CoversDequantizing() {
    covers_dequantizing = true;
    return *this;
  }
  Kernel& MovesData() {
    moves_data = true;
    return *this;
  }
};

}  // namespace delcheck
