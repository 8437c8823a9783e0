#include "interpreter_shim/kernels/pointwise/approximation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

constexpr int kSegments = 512;
constexpr int kCodesPerSegment = 128;

// In output steps. Entries may come from fixed-point arithmetic rather than from floats: LiteRT's
// 8-bit RSQRT keeps 16 bits or more, which is 2^-8 steps at full scale. This leaves 2 bits spare.
constexpr double kEntrySteps = 0x1p-6;

// In output steps. A knot is rounded (1/2). LiteRT then moves it by half the error at the segment's
// middle, which it finds and applies with three more roundings (1), and scales it by 65536/65535
// (1/2).
constexpr double kKnotSteps = 2;

// A chord strays furthest near its middle, but not exactly there: 1.21 times as far for a square
// root at 0, which is the most lopsided curve that has a finite table.
constexpr double kLopsidedness = 1.25;

// The real numbers that a quantized tensor can hold.
Range RealRange(const TensorFormat& format) {
  const Range codes = RangeOf(format.type);
  const std::vector<int64_t>& zero_points = format.quantization.zero_points;
  const double zero_point = zero_points.empty() ? 0 : static_cast<double>(zero_points[0]);
  return {(codes.lowest - zero_point) * StepOf(format),
          (codes.highest - zero_point) * StepOf(format)};
}

// What interpolation does to f between two knots.
struct Segment {
  double bow = 0;   // The distance between the chord and the curve.
  double rise = 0;  // The distance between the knots.
  bool saturates = false;
};

Segment MeasureSegment(UnaryFunction f, double start, double width, Range outputs) {
  const double left = f(start);
  const double right = f(start + width);
  const double bow = std::abs((left + right) / 2 - f(start + width / 2));
  if (!std::isfinite(bow)) return {kInfinity, kInfinity, true};
  return {kLopsidedness * bow, std::abs(right - left),
          std::min(left, right) < outputs.lowest || std::max(left, right) > outputs.highest};
}

double InterpolationError(const std::vector<Segment>& segments, int k) {
  const Segment& segment = segments[k];
  // A knot is moved to suit the segment that it starts, so the next one's bow counts too.
  const double bow = std::max(segment.bow, segments[std::min(k + 1, kSegments - 1)].bow);
  // A saturated knot pulls the chord away from the curve, but not past the other knot. Elsewhere
  // the rise counts once per code, as LiteRT spaces its knots 65535/512 codes apart, not 128.
  return bow + (segment.saturates ? segment.rise : segment.rise / kCodesPerSegment);
}

}  // namespace

TableError::TableError(const Call& call, UnaryFunction f) {
  const Operand& input = call.input(0);
  const TensorFormat& output = call.outputs[0];
  if (!IsQuantized(input) || !IsQuantized(output)) return;
  const bool interpolates = input.type == kTfLiteInt16;
  entry_error_ = (interpolates ? kKnotSteps : kEntrySteps) * StepOf(output);
  if (!interpolates) return;

  first_knot_ = RealRange(input).lowest;
  segment_width_ = kCodesPerSegment * StepOf(input);
  std::vector<Segment> segments(kSegments);
  for (int k = 0; k < kSegments; ++k) {
    segments[k] =
        MeasureSegment(f, first_knot_ + k * segment_width_, segment_width_, RealRange(output));
  }
  for (int k = 0; k < kSegments; ++k) segment_errors_.push_back(InterpolationError(segments, k));
}

int TableError::SegmentOf(double x) const {
  const double position = (x - first_knot_) / segment_width_;
  return position > 0 ? static_cast<int>(std::min(position, kSegments - 1.0)) : 0;
}

double TableError::operator()(Inexact x) const {
  if (segment_errors_.empty()) return entry_error_;
  double worst = 0;
  for (int k = SegmentOf(x.lowest()), last = SegmentOf(x.highest()); k <= last; ++k) {
    worst = std::max(worst, segment_errors_[k]);
  }
  return entry_error_ + worst;
}

}  // namespace delcheck::pointwise
