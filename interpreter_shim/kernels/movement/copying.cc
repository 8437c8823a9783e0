#include "interpreter_shim/kernels/movement/copying.h"

namespace delcheck {
namespace {

// Adds an innermost axis: each position becomes `size` positions, at these offsets from it.
Positions Expand(const Positions& outer, int size, absl::FunctionRef<int64_t(int)> offset) {
  Positions offsets(size);
  for (int i = 0; i < size; ++i) offsets[i] = offset(i);
  Positions expanded;
  expanded.reserve(outer.size() * offsets.size());
  for (const int64_t base : outer) {
    for (const int64_t step : offsets) expanded.push_back(base + step);
  }
  return expanded;
}

}  // namespace

// An empty tensor's other dimensions may be of any size, so it is never walked.
Positions MapAxes(const Shape& walked, const Shape& shape,
                  absl::FunctionRef<int64_t(int axis, int i)> coordinate) {
  if (ElementCount(walked) == 0) return {};
  const std::vector<int64_t> strides = Strides(shape);
  Positions positions = {0};
  for (int axis = 0; axis < walked.size(); ++axis) {
    positions =
        Expand(positions, walked[axis], [&](int i) { return coordinate(axis, i) * strides[axis]; });
  }
  return positions;
}

Positions Box(const Shape& shape, const std::vector<int>& corner, const Shape& size) {
  return MapAxes(size, shape, [&](int axis, int i) { return corner[axis] + i; });
}

Positions Transposed(const Shape& shape, const std::vector<int>& permutation) {
  if (ElementCount(shape) == 0) return {};
  const std::vector<int64_t> strides = Strides(shape);
  Positions positions = {0};
  for (const int axis : permutation) {
    positions = Expand(positions, shape[axis], [&](int i) { return i * strides[axis]; });
  }
  return positions;
}

Copier::Copier(const Operand& input, const TensorFormat& format, Result& output)
    : input_(input), output_(output) {
  if (!input.radii.empty()) output.errors.resize(output.values.size());

  const Quantization& to = format.quantization;
  if (!IsQuantized(format) || to.per_channel() || input.quantization.per_channel()) return;
  const Quantization from = IsQuantized(input) ? input.quantization : Quantization{{1}, {0}};
  const double scale = to.scales[0];
  gain_ = scale / from.scales[0];
  shift_ = scale * (static_cast<double>(from.zero_points[0]) - to.zero_points[0]);
}

void Copier::Copy(int64_t from, int64_t to) {
  if (from == kNowhere || to == kNowhere) return;
  const double value = gain_ * input_.values[from];
  output_.values[to] = shift_ == 0 ? value : value + shift_;  // Adding 0 would lose the sign of -0.
  if (!output_.errors.empty()) output_.errors[to] = gain_ * input_.radius(from);
}

void Copier::Gather(const Positions& positions) {
  for (int64_t i = 0; i < positions.size(); ++i) Copy(positions[i], i);
}

void Copier::Scatter(const Positions& positions) {
  for (int64_t i = 0; i < positions.size(); ++i) Copy(i, positions[i]);
}

void Copier::CopyAll() {
  for (int64_t i = 0; i < output_.values.size(); ++i) Copy(i, i);
}

void Copier::Fill() {
  for (int64_t i = 0; i < output_.values.size(); ++i) Copy(0, i);
}

absl::Status GatherFromInput(const Call& call, const Positions& positions,
                             std::vector<Result>& results) {
  Copier(call.input(0), call.outputs[0], results[0]).Gather(positions);
  return absl::OkStatus();
}

}  // namespace delcheck
