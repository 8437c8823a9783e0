#include "interpreter_shim/kernels/linear/matrix.h"

#include <algorithm>

#include "interpreter_shim/kernels/linear/lanes.h"

namespace delcheck {
namespace {

// The sums of one tile stay in registers, two for each row: 8 of the 16 that x86-64 has.
constexpr int kTileRows = 4;
// A panel of weights takes up to 32 KiB, for the first cache, and the rows that it meets take 256
// KiB, for the second. The depth decides the order of the additions, so it must not follow the
// machine.
constexpr int64_t kPanelDepth = 256;
constexpr int64_t kBlockRows = 128;

// The weights of a few channels over a stretch of the depth, in the order in which tiles read them.
template <int kLanes>
class Panel {
 public:
  static constexpr int kTileChannels = 2 * kLanes;

  Panel(const MatrixProduct& product, const double* weights, int64_t first_term,
        int64_t first_channel)
      : product_(product),
        depth_(std::min(kPanelDepth, product.depth - first_term)),
        channels_(std::min<int64_t>(kTileChannels, product.channels - first_channel)) {
    const bool channels_first = product.layout == WeightLayout::kChannelsFirst;
    const int64_t channel_stride = channels_first ? product.depth : 1;
    const int64_t term_stride = channels_first ? 1 : product.channels;
    weights += first_channel * channel_stride + first_term * term_stride;
    for (int64_t term = 0; term < depth_; ++term, weights += term_stride) {
#pragma GCC unroll 8
      for (int channel = 0; channel < kTileChannels; ++channel) {
        weights_[term][channel] = channel < channels_ ? weights[channel * channel_stride] : 0;
      }
    }
  }

  // `input` and `sums` point at the panel's first term and first channel in the first row.
  void AddProducts(int64_t rows, const double* input, double* sums) const {
    int64_t row = 0;
    for (; row + kTileRows <= rows; row += kTileRows) {
      AddTile<kTileRows>(input + row * product_.depth, sums + row * product_.sums_stride);
    }
    for (; row < rows; ++row) {
      AddTile<1>(input + row * product_.depth, sums + row * product_.sums_stride);
    }
  }

 private:
  using Vector = Lanes<kLanes>;

  template <int kRows>
  void AddTile(const double* input, double* sums) const {
    // The rows of sums are far apart, so the processor does not foresee them.
    for (int row = 0; row < kRows; ++row) {
      __builtin_prefetch(sums + row * product_.sums_stride + channels_ - 1);
    }
    Vector left[kRows] = {};
    Vector right[kRows] = {};
    for (int64_t term = 0; term < depth_; ++term) {
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        const double factor = input[row * product_.depth + term];
        left[row].AddProduct(factor, Vector::At(&weights_[term][0]));
        right[row].AddProduct(factor, Vector::At(&weights_[term][kLanes]));
      }
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      AddRow(left[row], right[row], sums + row * product_.sums_stride);
    }
  }

  void AddRow(const Vector& left, const Vector& right, double* sums) const {
    if (channels_ == kTileChannels) {
      Vector::At(sums).Add(left);
      Vector::At(sums + kLanes).Add(right);
      return;
    }
    double all[kTileChannels];
    Vector::At(all) = left;
    Vector::At(all + kLanes) = right;
    for (int channel = 0; channel < channels_; ++channel) sums[channel] += all[channel];
  }

  const MatrixProduct product_;
  const int64_t depth_;
  const int64_t channels_;
  alignas(64) double weights_[kPanelDepth][kTileChannels];  // 0 past the last channel.
};

// For a single row, as in a decoder's step, a panel would be packed for one use.
template <int kLanes>
double DotProduct(const double* a, const double* b, int64_t depth) {
  constexpr int kSums = 16;  // On every machine, since it decides the order.
  Lanes<kLanes> parts[kSums / kLanes] = {};
  int64_t term = 0;
  for (; term + kSums <= depth; term += kSums) {
#pragma GCC unroll 8
    for (int i = 0; i < kSums / kLanes; ++i)
      parts[i].AddProduct(Lanes<kLanes>::At(a + term + i * kLanes),
                          Lanes<kLanes>::At(b + term + i * kLanes));
  }
  double sum = 0;
  for (int i = 0; i < kSums; ++i) sum += parts[i / kLanes].all[i % kLanes];
  for (; term < depth; ++term) sum += a[term] * b[term];
  return sum;
}

}  // namespace

void AddMatrixProduct(const MatrixProduct& product, const double* input, const double* weights,
                      double* sums) {
  WithLaneCount(product.channels, [&](auto lanes) {
    if (product.rows == 1 && product.depth > kPanelDepth &&
        product.layout == WeightLayout::kChannelsFirst) {
      for (int64_t channel = 0; channel < product.channels; ++channel)
        sums[channel] += DotProduct<decltype(lanes)::value>(
            input, weights + channel * product.depth, product.depth);
      return;
    }
    using Weights = Panel<decltype(lanes)::value>;
    for (int64_t row = 0; row < product.rows; row += kBlockRows) {
      for (int64_t term = 0; term < product.depth; term += kPanelDepth) {
        for (int64_t channel = 0; channel < product.channels; channel += Weights::kTileChannels) {
          Weights(product, weights, term, channel)
              .AddProducts(std::min(kBlockRows, product.rows - row),
                           input + row * product.depth + term,
                           sums + row * product.sums_stride + channel);
        }
      }
    }
  });
}

}  // namespace delcheck
