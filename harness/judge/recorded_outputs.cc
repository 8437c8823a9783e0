#include "harness/judge/recorded_outputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/compare.h"
#include "harness/judge/spread.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// Of an element, by its recorded value.
using Tolerance = std::function<double(double)>;

// With no tolerance, the bits must agree.
std::optional<Mismatch> FirstMismatch(const Array& recorded, const Array& output,
                                      const Tolerance& tolerance) {
  const std::vector<double> expected = ToNumbers(recorded);
  const std::vector<double> actual = ToNumbers(output);
  const size_t width = BitsPerElement(recorded.type) / 8;
  const auto agree = [&](size_t i) {
    if (std::isnan(expected[i]) && std::isnan(actual[i])) return true;
    if (tolerance)
      return actual[i] == expected[i] ||
             std::abs(actual[i] - expected[i]) <= tolerance(expected[i]);
    return actual[i] == expected[i] &&
           std::memcmp(&recorded.bytes[i * width], &output.bytes[i * width], width) == 0;
  };

  std::optional<Mismatch> mismatch;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (agree(i)) continue;
    if (!mismatch) {
      const double room = tolerance ? tolerance(expected[i]) : 0;
      mismatch = {Coordinates(recorded.shape, static_cast<int64_t>(i)), expected[i],
                  expected[i] - room, expected[i] + room, actual[i]};
      mismatch->elements = ElementCount(recorded.shape);
    }
    ++mismatch->wrong_elements;
  }
  return mismatch;
}

std::optional<Finding> Compare(size_t index, const Array& recorded, const Array& output,
                               const Tolerance& tolerance) {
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

double FixedShare(TfLiteType type, Precision precision) {
  if (precision == Precision::kBf16) return 8e-2;  // It has three bits fewer than fp16.
  return precision == Precision::kFp32 && type != kTfLiteFloat16 ? 1e-4 : 1e-2;
}

Tolerance FixedTolerance(const Array& recorded, const Tensor& tensor, Precision precision) {
  if (!IsFloat(recorded.type))
    return [steps = IsQuantized(tensor) ? 1.0 : 0.0](double /*value*/) { return steps; };
  double largest = 0;
  double squares = 0;
  const std::vector<double> values = ToNumbers(recorded);
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    largest = std::max(largest, std::abs(value));
    squares += value * value / static_cast<double>(values.size());
  }
  // A few large elements must not excuse all the others.
  const double share = FixedShare(recorded.type, precision);
  const double common = std::min(share * largest, PlainError(std::sqrt(squares), /*step=*/0) / 2);
  return [=](double value) {
    return std::isfinite(value) ? std::max(common, share * std::abs(value)) : 0;
  };
}

}  // namespace

std::vector<Finding> JudgeBitExact(const std::vector<Array>& recorded,
                                   const std::vector<Array>& outputs) {
  for (size_t i = 0; i < std::min(recorded.size(), outputs.size()); ++i) {
    if (auto finding = Compare(i, recorded[i], outputs[i], nullptr)) return {*finding};
  }
  return {};
}

std::vector<Finding> JudgeNearRecorded(const std::vector<Array>& recorded,
                                       const std::vector<Array>& outputs, const Model& model,
                                       const Arithmetic& arithmetic) {
  const Graph& graph = model.graphs.front();
  for (size_t i = 0; i < std::min(recorded.size(), outputs.size()); ++i) {
    const Tolerance tolerance =
        FixedTolerance(recorded[i], graph.tensors[graph.outputs[i]], arithmetic.precision);
    if (auto finding = Compare(i, recorded[i], outputs[i], tolerance)) return {*finding};
  }
  return {};
}

std::optional<std::string> ContradictRecord(const Case& test_case, const Arithmetic& arithmetic) {
  if (absl::c_all_of(test_case.recorded_outputs, [](auto& set) { return set.empty(); }))
    return std::nullopt;
  Case plain{{}, test_case.model, test_case.input_sets};
  plain.steps = PlainSteps(plain.model, plain.input_sets);
  // With state, a script's outputs may have been recorded from its own steps or from plain runs.
  // Those agree only on the first run.
  const auto same = [](const Step& a, const Step& b) {
    return a.kind == b.kind && a.input_set == b.input_set && a.interpreter == b.interpreter;
  };
  const bool has_state = HasState(plain.model);
  const bool is_plain = absl::c_equal(plain.steps, test_case.steps, same);
  const auto first = absl::c_find_if(test_case.steps, std::mem_fn(&Step::invokes));
  Observation record;
  for (const Step& step : plain.steps) {
    StepResult& result = record.steps.emplace_back();
    if (!step.invokes()) continue;
    if (step.input_set < test_case.recorded_outputs.size())
      result.outputs = test_case.recorded_outputs[step.input_set];
    if (!has_state) continue;
    if (!is_plain && (step.input_set > 0 || first == test_case.steps.end() || first->input_set > 0))
      result.outputs.clear();
    if (result.outputs.empty()) break;
  }
  const Graph& graph = plain.model.graphs.front();
  for (const Deviation& each :
       MeasureDeviations(plain, record, arithmetic).value_or(std::vector<Deviation>())) {
    const Tensor& tensor = graph.tensors[each.tensor];
    // The real runtime's own kernels are a little beyond legal rounding here and there.
    const double tolerated = IsFloat(tensor.type) ? FixedShare(tensor.type, arithmetic.precision) *
                                                        each.plain / kPlainShare
                                                  : std::min(StepOf(tensor), each.plain);
    if (each.fault.empty() || each.error <= tolerated) continue;
    return absl::StrFormat("output %d of set %d %s",
                           absl::c_find(graph.outputs, each.tensor) - graph.outputs.begin(),
                           plain.steps[each.step].input_set, each.fault);
  }
  return std::nullopt;
}

std::optional<size_t> UncomparedSet(const Case& test_case, const Observation& observation) {
  std::vector<bool> compared(test_case.input_sets.size());
  for (size_t i = 0; i < std::min(test_case.steps.size(), observation.steps.size()); ++i) {
    if (test_case.steps[i].invokes() && observation.steps[i].status == kTfLiteOk)
      compared[test_case.steps[i].input_set] = true;
  }
  for (size_t set = 0; set < test_case.recorded_outputs.size(); ++set) {
    if (!compared[set] && !test_case.recorded_outputs[set].empty()) return set;
  }
  return std::nullopt;
}

}  // namespace delcheck
