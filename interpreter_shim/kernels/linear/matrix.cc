#include "interpreter_shim/kernels/linear/matrix.h"

#include <algorithm>
#include <type_traits>
#include <vector>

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
// In each dimension. A smaller product does not repay the conversion.
constexpr int64_t kLeastForFloats = 16;

// Rows of the input, from a panel's first term on.
template <typename Number>
struct Rows {
  const Number* first;
  int64_t count;
  int64_t stride;
};

// The weights of a few channels over a stretch of the depth, in the order in which tiles read them.
template <int kLanes, typename Number>
class Panel {
 public:
  static constexpr int kTileChannels = 2 * kLanes;

  Panel(const MatrixProduct& product, const double* weights, int64_t first_term,
        int64_t first_channel)
      : sums_stride_(product.sums_stride),
        depth_(std::min(kPanelDepth, product.depth - first_term)),
        channels_(std::min<int64_t>(kTileChannels, product.channels - first_channel)) {
    // A float sum rounds both factors, their product and each addition.
    const double raised =
        std::is_same_v<Number, float> ? 1 + static_cast<double>(depth_ + 4) * 0x1p-24 : 1;
    const bool channels_first = product.layout == WeightLayout::kChannelsFirst;
    const int64_t channel_stride = channels_first ? product.depth : 1;
    const int64_t term_stride = channels_first ? 1 : product.channels;
    weights += first_channel * channel_stride + first_term * term_stride;
    for (int64_t term = 0; term < depth_; ++term, weights += term_stride) {
#pragma GCC unroll 8
      for (int channel = 0; channel < kTileChannels; ++channel) {
        weights_[term][channel] =
            channel < channels_ ? static_cast<Number>(raised * weights[channel * channel_stride])
                                : 0;
      }
    }
  }

  // `sums` points at the panel's first channel in the first row.
  void AddProducts(const Rows<Number>& rows, double* sums) const {
    int64_t row = 0;
    for (; row + kTileRows <= rows.count; row += kTileRows)
      AddTile<kTileRows>(rows.first + row * rows.stride, rows.stride, sums + row * sums_stride_);
    for (; row < rows.count; ++row)
      AddTile<1>(rows.first + row * rows.stride, rows.stride, sums + row * sums_stride_);
  }

 private:
  using Vector = Lanes<kLanes, Number>;

  template <int kRows>
  void AddTile(const Number* input, int64_t stride, double* sums) const {
    // The rows of sums are far apart, so the processor does not foresee them.
    for (int row = 0; row < kRows; ++row) {
      __builtin_prefetch(sums + row * sums_stride_ + channels_ - 1);
    }
    Vector left[kRows] = {};
    Vector right[kRows] = {};
    for (int64_t term = 0; term < depth_; ++term) {
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        const Number factor = input[row * stride + term];
        left[row].AddProduct(factor, Vector::At(&weights_[term][0]));
        right[row].AddProduct(factor, Vector::At(&weights_[term][kLanes]));
      }
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) AddRow(left[row], right[row], sums + row * sums_stride_);
  }

  void AddRow(const Vector& left, const Vector& right, double* sums) const {
    Number all[kTileChannels];
    Vector::At(all) = left;
    Vector::At(all + kLanes) = right;
    if (channels_ == kTileChannels) {
#pragma omp simd
      for (int channel = 0; channel < kTileChannels; ++channel) sums[channel] += all[channel];
    } else {
      for (int channel = 0; channel < channels_; ++channel) sums[channel] += all[channel];
    }
  }

  const int64_t sums_stride_;
  const int64_t depth_;
  const int64_t channels_;
  alignas(64) Number weights_[kPanelDepth][kTileChannels];  // 0 past the last channel.
};

template <typename Number>
void AddBlock(const MatrixProduct& product, const Rows<Number>& rows, const double* weights,
              int64_t first_term, double* sums) {
  constexpr int kPerDouble = std::is_same_v<Number, float> ? 2 : 1;
  WithLaneCount(product.channels / kPerDouble, [&](auto lanes) {
    using Weights = Panel<kPerDouble* decltype(lanes)::value, Number>;
    for (int64_t channel = 0; channel < product.channels; channel += Weights::kTileChannels)
      Weights(product, weights, first_term, channel).AddProducts(rows, sums + channel);
  });
}

// Whether a panel's sum with such a magnitude may underflow or overflow in float.
bool IsTooExtreme(double x) { return Or(!(x < 0x1p56), And(x < 0x1p-60, x != 0)); }

// False if any is too extreme.
bool ToFloats(const Rows<double>& rows, int64_t depth, float* floats) {
  for (int64_t row = 0; row < rows.count; ++row, floats += depth) {
    const auto fails = [from = rows.first + row * rows.stride, floats](int64_t i) {
      floats[i] = static_cast<float>(from[i]);
      return IsTooExtreme(from[i]);
    };
    if (AnyIndex(depth, fails)) return false;
  }
  return true;
}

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
                      double* sums, Summing summing) {
  if (product.rows == 1 && product.depth > kPanelDepth &&
      product.layout == WeightLayout::kChannelsFirst) {
    return WithLaneCount(product.channels, [&](auto lanes) {
      for (int64_t channel = 0; channel < product.channels; ++channel)
        sums[channel] += DotProduct<decltype(lanes)::value>(
            input, weights + channel * product.depth, product.depth);
    });
  }
  const bool in_floats =
      summing == Summing::kFromAbove &&
      std::min({product.rows, product.depth, product.channels}) >= kLeastForFloats &&
      !AnyIndex(product.depth * product.channels,
                [weights](int64_t i) { return IsTooExtreme(weights[i]); });
  std::vector<float> floats(
      in_floats ? std::min(kBlockRows, product.rows) * std::min(kPanelDepth, product.depth) : 0);
  for (int64_t row = 0; row < product.rows; row += kBlockRows) {
    double* const block_sums = sums + row * product.sums_stride;
    for (int64_t term = 0; term < product.depth; term += kPanelDepth) {
      const Rows<double> rows{input + row * product.depth + term,
                              std::min(kBlockRows, product.rows - row), product.depth};
      const int64_t depth = std::min(kPanelDepth, product.depth - term);
      if (in_floats && ToFloats(rows, depth, floats.data())) {
        AddBlock<float>(product, {floats.data(), rows.count, depth}, weights, term, block_sums);
      } else {
        AddBlock(product, rows, weights, term, block_sums);
      }
    }
  }
}

}  // namespace delcheck
