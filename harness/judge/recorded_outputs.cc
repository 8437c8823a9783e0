#include "harness/judge/recorded_outputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "absl/strings/str_format.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// With no tolerance, the bits must agree.
std::optional<Mismatch> FirstMismatch(const Array& recorded, const Array& output,
                                      std::optional<double> tolerance) {
  const std::vector<double> expected = ToNumbers(recorded);
  const std::vector<double> actual = ToNumbers(output);
  const size_t width = BitsPerElement(recorded.type) / 8;
  const auto agree = [&](size_t i) {
    if (std::isnan(expected[i]) && std::isnan(actual[i])) return true;
    if (tolerance)
      return actual[i] == expected[i] || std::abs(actual[i] - expected[i]) <= *tolerance;
    return actual[i] == expected[i] &&
           std::memcmp(&recorded.bytes[i * width], &output.bytes[i * width], width) == 0;
  };

  std::optional<Mismatch> mismatch;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (agree(i)) continue;
    if (!mismatch) {
      const double room = tolerance.value_or(0);
      mismatch = {Coordinates(recorded.shape, static_cast<int64_t>(i)), expected[i],
                  expected[i] - room, expected[i] + room, actual[i]};
      mismatch->elements = ElementCount(recorded.shape);
    }
    ++mismatch->wrong_elements;
  }
  return mismatch;
}

std::optional<Finding> Compare(size_t index, const Array& recorded, const Array& output,
                               std::optional<double> tolerance) {
  if (recorded.type != output.type || recorded.shape != output.shape) {
    return Finding{Rule::kWrongShape,
                   absl::StrFormat("output %d is %s %s, but %s %s was recorded", index,
                                   TypeName(output.type), ShapeText(output.shape),
                                   TypeName(recorded.type), ShapeText(recorded.shape))};
  }
  if (!IsNumeric(recorded.type)) return std::nullopt;
  const std::optional<Mismatch> mismatch = FirstMismatch(recorded, output, tolerance);
  if (!mismatch) return std::nullopt;
  Finding finding{tolerance ? Rule::kWrongValue : Rule::kNotBitExact,
                  absl::StrFormat("output %d has %.9g where %.9g was recorded; %d of %d differ",
                                  index, mismatch->actual, mismatch->expected,
                                  mismatch->wrong_elements, mismatch->elements)};
  finding.mismatch = mismatch;
  return finding;
}

double FixedTolerance(const Array& recorded, const Tensor& tensor, Precision precision) {
  if (!IsFloat(recorded.type)) return IsQuantized(tensor) ? 1 : 0;
  double largest = 0;
  for (const double value : ToNumbers(recorded)) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const bool full = precision == Precision::kFp32 && recorded.type != kTfLiteFloat16;
  return largest * (full ? 1e-4 : 1e-2);
}

}  // namespace

std::vector<Finding> JudgeBitExact(const std::vector<Array>& recorded,
                                   const std::vector<Array>& outputs) {
  for (size_t i = 0; i < std::min(recorded.size(), outputs.size()); ++i) {
    if (auto finding = Compare(i, recorded[i], outputs[i], std::nullopt)) return {*finding};
  }
  return {};
}

std::vector<Finding> JudgeNearRecorded(const std::vector<Array>& recorded,
                                       const std::vector<Array>& outputs, const Model& model,
                                       const Arithmetic& arithmetic) {
  const Graph& graph = model.graphs.front();
  for (size_t i = 0; i < std::min(recorded.size(), outputs.size()); ++i) {
    const double tolerance =
        FixedTolerance(recorded[i], graph.tensors[graph.outputs[i]], arithmetic.precision);
    if (auto finding = Compare(i, recorded[i], outputs[i], tolerance)) return {*finding};
  }
  return {};
}

}  // namespace delcheck
