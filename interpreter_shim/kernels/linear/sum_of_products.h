// What all linear operators share: the types that they take, and the value and error bound of
//
//   output = sum(input * weights) + bias.
//
// An operator only says which products go into which output. The bound comes from running that
// same function on magnitudes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/kernels/kernel.h"
#include "interpreter_shim/kernels/linear/matrix.h"

namespace delcheck {

// The last dimension of the output is its channel.
struct WeightedOperands {
  const Operand& input;
  const Operand& weights;
  const Operand* bias = nullptr;
  int channel_dimension = 0;  // Of the weights.

  int channels() const { return weights.shape[channel_dimension]; }
};

// Checks that types, quantization and the length of the bias go together. Check ranks first.
absl::Status CheckWeightedOperands(const WeightedOperands& operands, const TensorFormat& output);

struct Products {
  // Adds each output's products to `sums`. The arrays are laid out as the operands are.
  std::function<void(const double* input, const double* weights, double* sums, Summing)> add;
  // The most products in one output.
  int64_t terms = 0;
  // With quantized weights, float input is quantized at run time in runs of this many elements.
  int64_t row_size = 0;
  // Windows overlap, so a Winograd or FFT transform applies.
  bool transformable = false;
  // More terms join each sum later, so that not even whole numbers are sure to add up exactly.
  bool partial = false;
};

// The products of a matrix of rows with weights of shape [channels, depth].
Products RowProducts(const WeightedOperands& operands);

// `result.values` comes sized and zeroed. Without `arithmetic`, only the values are computed.
void SumProducts(const WeightedOperands& operands, const Products& products,
                 const Arithmetic* arithmetic, const TensorFormat& output, Result& result);

// The same tensor with its last two dimensions swapped.
Operand Adjoint(const Operand& operand);

// Whether the input and the weights have these types. Operator versions depend on it.
inline bool HasTypes(const WeightedOperands& operands, TfLiteType input, TfLiteType weights) {
  return operands.input.type == input && operands.weights.type == weights;
}

// To the converter, the single scale of weights with one channel is per channel too.
inline bool HasChannelScales(const WeightedOperands& operands) {
  return operands.weights.quantization.scales.size() == static_cast<size_t>(operands.channels());
}

}  // namespace delcheck
