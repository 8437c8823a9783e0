#include "interpreter_shim/kernels/linear/geometry.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// Windows are copied into a matrix a block at a time. A block of 256 KiB stays in the cache, but
// with fewer than 64 rows the matrix product would spend its time on packing the weights.
constexpr int64_t kBlockElements = 32768;
constexpr int64_t kFewestBlockRows = 64;
// Even so, a block of huge windows keeps to 128 MiB, or to one row.
constexpr int64_t kMostBlockElements = 1 << 24;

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
                                                    double* sums) {
    geometry.AddDense(layout, groups, input, weights, sums);
  };
  return products;
}

Products Geometry::DepthwiseProducts() const {
  Products products = Describe(1);
  products.add = [geometry = *this](const double* input, const double* weights, double* sums) {
    geometry.AddDepthwise(input, weights, sums);
  };
  return products;
}

int64_t Geometry::TapCount() const {
  return int64_t{axes_[0].size} * axes_[1].size * axes_[2].size;
}

int64_t Geometry::OutputPixelCount() const {
  return ElementCount(Shape(output_.begin(), output_.end() - 1));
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

void Geometry::FindSources(int64_t pixel, std::vector<int64_t>& sources) const {
  const auto& [depth, height, width] = axes_;
  const int64_t x = pixel % width.output_size;
  const int64_t line = pixel / width.output_size;
  const int64_t y = line % height.output_size;
  const int64_t plane = line / height.output_size;
  const int64_t z = plane % depth.output_size;
  const int64_t batch = plane / depth.output_size;
  const auto descend = [this](int64_t outer, const Axis& axis, int64_t at, int tap) -> int64_t {
    const int64_t source = outer < 0 ? -1 : Source(axis, at, tap);
    return source < 0 ? -1 : outer * axis.input_size + source;
  };
  auto next = sources.begin();
  for (int i = 0; i < depth.size; ++i) {
    const int64_t source_plane = descend(batch, depth, z, i);
    for (int j = 0; j < height.size; ++j) {
      const int64_t source_line = descend(source_plane, height, y, j);
      for (int k = 0; k < width.size; ++k) {
        const int64_t source = descend(source_line, width, x, k);
        *next++ = source < 0 ? -1 : source * input_.back();
      }
    }
  }
}

void Geometry::AddDense(WeightLayout layout, int groups, const double* input, const double* weights,
                        double* sums) const {
  const int64_t group_inputs = input_.back() / groups;
  const int64_t channels = output_.back();
  const int64_t pixels = OutputPixelCount();
  MatrixProduct product{0, TapCount() * group_inputs, channels / groups, layout, channels};
  const int64_t block_rows =
      std::min({pixels, std::max(kFewestBlockRows, kBlockElements / product.depth),
                kMostBlockElements / product.depth + 1});
  std::vector<double> windows(block_rows * product.depth);
  std::vector<int64_t> sources(TapCount());
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t first = 0; first < pixels; first += block_rows) {
      product.rows = std::min(block_rows, pixels - first);
      double* next = windows.data();
      for (int64_t pixel = first; pixel < first + product.rows; ++pixel) {
        FindSources(pixel, sources);
        for (const int64_t source : sources) {
          next = source < 0
                     ? std::fill_n(next, group_inputs, 0.0)
                     : std::copy_n(input + source + group * group_inputs, group_inputs, next);
        }
      }
      const int64_t channel = group * product.channels;
      AddMatrixProduct(product, windows.data(), weights + channel * product.depth,
                       sums + first * channels + channel);
    }
  }
}

void Geometry::AddDepthwise(const double* input, const double* weights, double* sums) const {
  const int64_t channels = output_.back();
  const int64_t multiplier = channels / input_.back();
  const int64_t pixels = OutputPixelCount();
  std::vector<int64_t> sources(TapCount());
  std::vector<double> repeated(channels);
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    FindSources(pixel, sources);
    for (size_t tap = 0; tap < sources.size(); ++tap) {
      if (sources[tap] < 0) continue;
      const double* factors = input + sources[tap];
      if (multiplier > 1) {
        for (int64_t i = 0; i < channels; ++i) repeated[i] = factors[i / multiplier];
        factors = repeated.data();
      }
      AddElementwiseProducts(channels, factors, weights + tap * channels, sums + pixel * channels);
    }
  }
}

}  // namespace delcheck
