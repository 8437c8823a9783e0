#include "interpreter_shim/kernels/movement/copying.h"

namespace delcheck {
namespace {

constexpr auto kSamePosition = [](int64_t i) { return i; };

// Adds an innermost axis: each position becomes `size` positions, at these offsets from it.
Positions Expand(const Positions& outer, int size, absl::FunctionRef<int64_t(int)> offset) {
  Positions offsets(size);
  for (int i = 0; i < size; ++i) offsets[i] = offset(i);
  Positions expanded(outer.size() * offsets.size());
  auto next = expanded.begin();
  for (const int64_t base : outer) {
    for (const int64_t step : offsets) *next++ = base + step;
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

template <typename From, typename To>
void Copier::Copy(int64_t count, From from, To to) {
  const auto copy = [&](const std::vector<double>& source, std::vector<double>& target,
                        auto convert) {
    for (int64_t i = 0; i < count; ++i) {
      if (from(i) != kNowhere && to(i) != kNowhere) target[to(i)] = convert(source[from(i)]);
    }
  };
  const auto scale = [gain = gain_](double x) { return gain * x; };
  if (shift_ == 0) {
    copy(input_.values, output_.values, scale);  // Adding 0 would lose the sign of -0.
  } else {
    copy(input_.values, output_.values, [&](double x) { return scale(x) + shift_; });
  }
  if (!input_.radii.empty()) {
    copy(input_.radii, output_.errors, scale);
  } else if (!output_.errors.empty()) {
    copy(input_.values, output_.errors, [](double) { return 0; });  // Over an earlier copy's.
  }
}

void Copier::Gather(const Positions& positions) {
  Copy(positions.size(), [&](int64_t i) { return positions[i]; }, kSamePosition);
}

void Copier::Scatter(const Positions& positions) {
  Copy(positions.size(), kSamePosition, [&](int64_t i) { return positions[i]; });
}

void Copier::CopyAll() {
  if (gain_ != 1 || shift_ != 0) return Copy(output_.values.size(), kSamePosition, kSamePosition);
  output_.values = input_.values;
  output_.errors = input_.radii;
}

void Copier::Fill() {
  Copy(output_.values.size(), [](int64_t) { return 0; }, kSamePosition);
}

absl::Status GatherFromInput(const Call& call, const Positions& positions,
                             std::vector<Result>& results) {
  Copier(call.input(0), call.outputs[0], results[0]).Gather(positions);
  return absl::OkStatus();
}

}  // namespace delcheck
