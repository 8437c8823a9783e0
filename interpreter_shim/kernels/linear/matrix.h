// The matrix product behind every dense sum of products. It adds in the same order on every
// machine.
#pragma once

#include <cstdint>

namespace delcheck {

// Which index of a weight matrix picks the output channel.
enum class WeightLayout {
  kChannelsFirst,  // [channels, depth]
  kChannelsLast,   // [depth, channels]
};

enum class Summing {
  kInDoubles,
  // For factors that are not negative: never below the true sum, and at most 2^-14 of it above.
  // Large products then take half the time.
  kFromAbove,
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
                      double* sums, Summing summing = Summing::kInDoubles);

}  // namespace delcheck
