// Which input pixels meet which filter taps, for every kind of convolution.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/linear/matrix.h"
#include "interpreter_shim/kernels/linear/sum_of_products.h"

namespace delcheck {

// How a filter moves along one spatial dimension.
struct FilterAxis {
  int size = 1;
  int stride = 1;
  int dilation = 1;
};

// Tensors are [batch, height, width, channels], or [batch, depth, height, width, channels].
class Geometry {
 public:
  // `filter` has one entry for each spatial dimension of `input`.
  static absl::StatusOr<Geometry> Forward(const Shape& input, const std::vector<FilterAxis>& filter,
                                          TfLitePadding padding, int output_channels);

  // The transpose of the convolution that takes `output` as its input.
  static absl::StatusOr<Geometry> Transposed(const Shape& input,
                                             const std::vector<FilterAxis>& filter,
                                             TfLitePadding padding, const Shape& output);

  const Shape& output_shape() const { return output_; }

  // For weights of shape [output channels, taps, input channels of a group], or with the output
  // channels last. That layout has a single group.
  Products DenseProducts(WeightLayout layout, int groups) const;

  // For weights of shape [taps, output channels].
  Products DepthwiseProducts() const;

 private:
  struct Axis : FilterAxis {
    int input_size = 1;
    int output_size = 1;
    int padding_before = 0;
  };

  Geometry() = default;

  int64_t TapCount() const;
  int64_t OutputPixelCount() const;
  Products Describe(int depth) const;

  // The input position that `tap` reads for output position `at`, or -1 if there is none.
  int64_t Source(const Axis& axis, int64_t at, int tap) const;
  // The line of input pixels that a line of taps reads for a line of outputs, or -1.
  int64_t SourceLine(int64_t output_line, int64_t tap_line) const;
  // Calls `visit(pixel, taps, shift)` for each output pixel in [first, end), where `shift` is to be
  // added to each tap's source. Padding has no taps.
  template <typename Visit>
  void ForEachPixel(int64_t first, int64_t end, Visit visit) const;

  void AddDense(WeightLayout layout, int groups, const double* input, const double* weights,
                double* sums, Summing summing) const;
  void AddDepthwise(const double* input, const double* weights, double* sums) const;

  Shape input_;
  Shape output_;
  std::array<Axis, 3> axes_;  // A 2-D convolution has a depth of 1.
  bool transposed_ = false;
};

}  // namespace delcheck
