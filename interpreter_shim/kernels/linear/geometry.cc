#include "interpreter_shim/kernels/linear/geometry.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "absl/types/span.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/linear/lanes.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

// Windows are copied into a matrix, a block of rows at a time. With fewer rows, the matrix product
// would spend its time on packing the weights.
constexpr int64_t kBlockRows = 128;
// A block of huge windows keeps to 128 MiB, or to one row.
constexpr int64_t kMostBlockElements = 1 << 24;

// A position in the filter, and the offset of the input pixel that it reads.
struct Tap {
  int64_t index = 0;
  int64_t source = 0;
};

// One output pixel of a depthwise convolution.
struct DepthwisePixel {
  absl::Span<const Tap> taps;
  int64_t channels;
  const double* weights;
  double* sums;

  // Channels [first, end), in ever narrower vectors. With kShared they all read one input channel.
  template <bool kShared, int kLanes, int kVectors = 1>
  void Add(const double* input, int64_t first, int64_t end) const {
    using Vector = Lanes<kLanes>;
    for (; first + kVectors * kLanes <= end; first += kVectors * kLanes) {
      Vector parts[kVectors] = {};
      for (const Tap& tap : taps) {
        const double* const x = input + tap.source;
        const double* const w = weights + tap.index * channels;
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i) {
          const int64_t at = first + i * kLanes;
          kShared ? parts[i].AddProduct(*x, Vector::At(w + at))
                  : parts[i].AddProduct(Vector::At(x + at), Vector::At(w + at));
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) Vector::At(sums + first + i * kLanes).Add(parts[i]);
    }
    if constexpr (kVectors > 1) {
      Add<kShared, kLanes, kVectors / 2>(input, first, end);
    } else if constexpr (kLanes > 1) {
      Add<kShared, kLanes / 2>(input, first, end);
    }
  }
};

}  // namespace

absl::StatusOr<Geometry> Geometry::Forward(const Shape& input,
                                           const std::vector<FilterAxis>& filter,
                                           TfLitePadding padding, int output_channels) {
  Geometry geometry;
  geometry.input_ = input;
  geometry.output_ = input;
  geometry.output_.back() = output_channels;
  for (size_t i = 0; i < filter.size(); ++i) {
    const FilterAxis& along = filter[i];
    DELCHECK_RETURN_IF_ERROR(Require(along.size > 0, "the filter is empty"));
    DELCHECK_ASSIGN_OR_RETURN(const Window window, SlideWindow(padding, input[i + 1], along.size,
                                                               along.stride, along.dilation));
    geometry.axes_[geometry.axes_.size() - filter.size() + i] = {
        along, input[i + 1], window.output_size, window.padding_before};
    geometry.output_[i + 1] = window.output_size;
  }
  return geometry;
}

absl::StatusOr<Geometry> Geometry::Transposed(const Shape& input,
                                              const std::vector<FilterAxis>& filter,
                                              TfLitePadding padding, const Shape& output) {
  DELCHECK_RETURN_IF_ERROR(Require(*std::min_element(output.begin(), output.end()) >= 0,
                                   "the output shape has a negative dimension"));
  DELCHECK_RETURN_IF_ERROR(
      Require(output[0] == input[0], "the output shape and the input differ in batch size"));
  DELCHECK_ASSIGN_OR_RETURN(Geometry geometry, Forward(output, filter, padding, input.back()));
  geometry.input_ = input;
  geometry.output_ = output;
  geometry.transposed_ = true;
  for (size_t i = 0; i < filter.size(); ++i) {
    Axis& axis = geometry.axes_[geometry.axes_.size() - filter.size() + i];
    axis.input_size = input[i + 1];
    axis.output_size = output[i + 1];
  }
  return geometry;
}

Products Geometry::DenseProducts(WeightLayout layout, int groups) const {
  Products products = Describe(input_.back() / groups);
  products.add = [geometry = *this, layout, groups](const double* input, const double* weights,
                                                    double* sums, Summing summing) {
    geometry.AddDense(layout, groups, input, weights, sums, summing);
  };
  return products;
}

Products Geometry::DepthwiseProducts() const {
  Products products = Describe(1);
  products.add = [geometry = *this](const double* input, const double* weights, double* sums,
                                    Summing) { geometry.AddDepthwise(input, weights, sums); };
  return products;
}

int64_t Geometry::TapCount() const {
  return int64_t{axes_[0].size} * axes_[1].size * axes_[2].size;
}

int64_t Geometry::OutputPixelCount() const {
  return std::accumulate(output_.begin(), output_.end() - 1, int64_t{1}, std::multiplies<>());
}

Products Geometry::Describe(int depth) const {
  Products products;
  products.terms = depth;
  for (const Axis& axis : axes_) {
    // Of a transposed convolution's taps, only one in every `period` lands on a given output.
    const int period = transposed_ ? axis.stride / std::gcd(axis.stride, axis.dilation) : 1;
    products.terms *= (axis.size - 1) / period + 1;
  }
  products.row_size = ElementCount(Shape(input_.begin() + 1, input_.end()));
  products.transformable = TapCount() > 1;
  return products;
}

int64_t Geometry::Source(const Axis& axis, int64_t at, int tap) const {
  const int64_t offset = int64_t{tap} * axis.dilation - axis.padding_before;
  if (transposed_ && (at - offset) % axis.stride != 0) return -1;
  const int64_t source = transposed_ ? (at - offset) / axis.stride : at * axis.stride + offset;
  return source >= 0 && source < axis.input_size ? source : -1;
}

int64_t Geometry::SourceLine(int64_t output_line, int64_t tap_line) const {
  const auto& [depth, height, width] = axes_;
  const int64_t plane = output_line / height.output_size;
  const int64_t batch = plane / depth.output_size;
  const int64_t z = Source(depth, plane % depth.output_size, tap_line / height.size);
  const int64_t y = Source(height, output_line % height.output_size, tap_line % height.size);
  return z < 0 || y < 0 ? -1 : (batch * depth.input_size + z) * height.input_size + y;
}

template <typename Visit>
void Geometry::ForEachPixel(int64_t first, int64_t end, Visit visit) const {
  const Axis width = axes_[2];
  const int64_t channels = input_.back();
  std::vector<int64_t> source_lines(TapCount() / width.size);
  std::vector<Tap> taps(TapCount());
  for (int64_t line = first / width.output_size; line * width.output_size < end; ++line) {
    for (size_t i = 0; i < source_lines.size(); ++i) source_lines[i] = SourceLine(line, i);
    const int64_t line_start = line * width.output_size;
    const int64_t line_end = std::min(end, line_start + width.output_size);
    size_t count = 0;
    int64_t shift = 0;
    bool was_inside = false;
    for (int64_t pixel = std::max(first, line_start); pixel < line_end; ++pixel) {
      const int64_t at = pixel - line_start;
      // A window that meets no padding has the same taps as the one before it.
      const bool is_inside =
          !transposed_ && Source(width, at, 0) >= 0 && Source(width, at, width.size - 1) >= 0;
      if (std::exchange(was_inside, is_inside) && is_inside) {
        shift += width.stride * channels;
      } else {
        count = shift = 0;
        for (int column = 0; column < width.size; ++column) {
          const int64_t x = Source(width, at, column);
          for (int64_t i = 0; x >= 0 && i < source_lines.size(); ++i) {
            if (source_lines[i] < 0) continue;
            taps[count++] = {i * width.size + column,
                             (source_lines[i] * width.input_size + x) * channels};
          }
        }
      }
      visit(pixel, absl::MakeConstSpan(taps.data(), count), shift);
    }
  }
}

void Geometry::AddDense(WeightLayout layout, int groups, const double* input, const double* weights,
                        double* sums, Summing summing) const {
  const int64_t group_inputs = input_.back() / groups;
  const int64_t channels = output_.back();
  const int64_t pixels = OutputPixelCount();
  MatrixProduct product{pixels, TapCount() * group_inputs, channels / groups, layout, channels};
  const auto is_identity = [](const Axis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.input_size == axis.output_size;
  };
  if (groups == 1 && std::all_of(axes_.begin(), axes_.end(), is_identity)) {
    // Each pixel is its own window.
    return AddMatrixProduct(product, input, weights, sums, summing);
  }
  const int64_t block_rows =
      std::max(std::min(kBlockRows, kMostBlockElements / product.depth), int64_t{1});
  std::vector<double> windows;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t first = 0; first < pixels; first += block_rows) {
      product.rows = std::min(block_rows, pixels - first);
      windows.clear();
      windows.resize(product.rows * product.depth);
      ForEachPixel(first, first + product.rows,
                   [&](int64_t pixel, absl::Span<const Tap> taps, int64_t shift) {
                     double* const window = &windows[(pixel - first) * product.depth];
                     for (const Tap& tap : taps) {
                       std::copy_n(input + shift + tap.source + group * group_inputs, group_inputs,
                                   window + tap.index * group_inputs);
                     }
                   });
      const int64_t channel = group * product.channels;
      AddMatrixProduct(product, windows.data(), weights + channel * product.depth,
                       sums + first * channels + channel, summing);
    }
  }
}

void Geometry::AddDepthwise(const double* input, const double* weights, double* sums) const {
  const int64_t channels = output_.back();
  // Each input channel feeds this many neighbouring output channels.
  const int64_t multiplier = channels / input_.back();
  // It is faster to repeat each, unless strides would leave most of that unread.
  if (const int64_t count = ElementCount(input_);
      multiplier > 1 && count * multiplier <= 16 * ElementCount(output_)) {
    std::vector<double> repeated(count * multiplier);
    for (int64_t i = 0; i < count; ++i)
      std::fill_n(&repeated[i * multiplier], multiplier, input[i]);
    Geometry widened = *this;
    widened.input_.back() = output_.back();
    return widened.AddDepthwise(repeated.data(), weights, sums);
  }
  WithLaneCount(channels, [&](auto lanes) {
    ForEachPixel(
        0, OutputPixelCount(), [=](int64_t index, absl::Span<const Tap> taps, int64_t shift) {
          constexpr int kLanes = decltype(lanes)::value;
          const DepthwisePixel pixel{taps, channels, weights, sums + index * channels};
          if (multiplier == 1) return pixel.Add<false, kLanes, 4>(input + shift, 0, channels);
          for (int64_t i = 0; i * multiplier < channels; ++i)
            pixel.Add<true, kLanes>(input + shift + i, i * multiplier, (i + 1) * multiplier);
        });
  });
}

}  // namespace delcheck
