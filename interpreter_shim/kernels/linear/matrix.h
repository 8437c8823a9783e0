// The inner loops of every sum of products. Only matrix.cc includes Eigen, which is slow to
// compile.
#pragma once

#include <cstdint>

namespace delcheck {

// Which index of a weight matrix picks the output channel.
enum class WeightLayout {
  kChannelsFirst,  // [channels, depth]
  kChannelsLast,   // [depth, channels]
};

// sums[rows, channels] += input[rows, depth] x weights. All three are row-major.
struct MatrixProduct {
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t channels = 0;
  WeightLayout layout = WeightLayout::kChannelsFirst;
  int64_t sums_stride = channels;  // From one row of the sums to the next.
};

void AddMatrixProduct(const MatrixProduct& product, const double* input, const double* weights,
                      double* sums);

// sums[i] += a[i] * b[i].
void AddElementwiseProducts(int64_t count, const double* a, const double* b, double* sums);

}  // namespace delcheck
