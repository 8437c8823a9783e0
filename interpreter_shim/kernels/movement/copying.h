// A moving operator is a list of positions and one copy. An operator and its inverse share the
// list: one gathers from it and the other scatters to it.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Row-major positions in a tensor. A copy skips kNowhere.
using Positions = std::vector<int64_t>;
inline constexpr int64_t kNowhere = -1;

// For each element of a `walked` tensor, its position in `shape`, which has the same rank.
// `coordinate(axis, i)` says where index i of that axis lies in `shape`.
Positions MapAxes(const Shape& walked, const Shape& shape,
                  absl::FunctionRef<int64_t(int axis, int i)> coordinate);

// The positions in `shape` of a box of the given size.
Positions Box(const Shape& shape, const std::vector<int>& corner, const Shape& size);

// The positions in `shape`, in the order in which its transposition holds them.
Positions Transposed(const Shape& shape, const std::vector<int>& permutation);

// Copies elements with their radii from an input to an output.
//
// The real kernels copy stored codes without a look at the quantization, and some real models give
// the two sides different parameters. So, to agree with them, a copy keeps the code of a per-tensor
// quantized element, not its real value. The real value stays where `format` has no quantization.
class Copier {
 public:
  Copier(const Operand& input, const TensorFormat& format, Result& output);

  // output[i] = input[positions[i]]
  void Gather(const Positions& positions);
  // output[positions[i]] = input[i]
  void Scatter(const Positions& positions);
  // output[i] = input[i]
  void CopyAll();
  // output[i] = input[0]
  void Fill();

 private:
  // output[to(i)] = input[from(i)], for i below `count`.
  template <typename From, typename To>
  void Copy(int64_t count, From from, To to);

  const Operand& input_;
  Result& output_;
  double gain_ = 1;
  double shift_ = 0;
};

// The whole of an operator whose one output is gathered from its first input.
absl::Status GatherFromInput(const Call& call, const Positions& positions,
                             std::vector<Result>& results);

}  // namespace delcheck
