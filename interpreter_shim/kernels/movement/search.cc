// Operators that find elements by their values: TOPK_V2 and WHERE.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

ShapesOr TopKShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(Require(call.outputs.size() == 2, "it needs two outputs"));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the first output", {input.type}));
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(call.outputs[1], "the second output"));
  DELCHECK_RETURN_IF_ERROR(Require(input.rank() >= 1, "the input must not be a scalar"));
  DELCHECK_ASSIGN_OR_RETURN(const int k, ReadNumber(call.input(1), "k"));
  DELCHECK_RETURN_IF_ERROR(
      Require(k >= 0 && k <= input.shape.back(), "k must be between 0 and the last dimension"));
  DELCHECK_RETURN_IF_ERROR(Require(input.shape.back() <= RangeOf(call.outputs[1].type).highest,
                                   "the second output's type cannot hold every index"));
  Shape shape = input.shape;
  shape.back() = k;
  return std::vector<Shape>{shape, shape};
}

// The positions of a row's elements, largest first, and the earlier one first among equals.
Positions Ranking(const Operand& input, int64_t first, int size) {
  Positions order(size);
  absl::c_iota(order, first);
  // NaN goes last, because sorting needs a consistent order.
  absl::c_stable_sort(order, [&values = input.values](int64_t a, int64_t b) {
    return std::isnan(values[b]) ? !std::isnan(values[a]) : values[a] > values[b];
  });
  return order;
}

// Inexact elements may change places. The element that ends at a place then lies between that
// place's values in the sorted lower ends and in the sorted upper ends of the row, and any element
// whose own interval reaches there may be the one.
void WidenForCloseRivals(const Operand& input, const Positions& ranking, int k,
                         int64_t first_output, std::vector<Result>& results) {
  std::vector<double> lower;
  std::vector<double> upper;
  for (const int64_t i : ranking) {
    lower.push_back(input.values[i] - input.radius(i));
    upper.push_back(input.values[i] + input.radius(i));
  }
  const auto is_nan = [](double x) { return std::isnan(x); };
  if (absl::c_any_of(lower, is_nan) || absl::c_any_of(upper, is_nan)) {
    for (Result& result : results) std::fill_n(result.errors.begin() + first_output, k, kInfinity);
    return;
  }
  if (lower == upper) return;

  std::vector<double> least = lower;
  std::vector<double> most = upper;
  std::sort(least.rbegin(), least.rend());
  std::sort(most.rbegin(), most.rend());
  for (int place = 0; place < k; ++place) {
    if (least[place] != most[place]) {
      const double value = input.values[ranking[place]];
      double& error = results[0].errors[first_output + place];
      error = std::max({error, value - least[place], most[place] - value});
    }
    int64_t farthest = 0;
    for (size_t rival = 0; rival < ranking.size(); ++rival) {
      if (lower[rival] > most[place] || upper[rival] < least[place]) continue;
      farthest = std::max(farthest, std::abs(ranking[rival] - ranking[place]));
    }
    results[1].errors[first_output + place] = static_cast<double>(farthest);
  }
}

absl::Status TopK(const Call& call, std::vector<Result>& results) {
  if (results[0].values.empty()) return absl::OkStatus();
  const Operand& input = call.input(0);
  const int size = input.shape.back();
  const int k = call.outputs[0].shape.back();
  if (call.arithmetic != nullptr) {
    for (Result& result : results) result.errors.resize(result.values.size());
  }
  std::vector<Positions> rankings;
  Positions winners;
  for (int64_t first = 0; first < input.values.size(); first += size) {
    rankings.push_back(Ranking(input, first, size));
    winners.insert(winners.end(), rankings.back().begin(), rankings.back().begin() + k);
  }
  Copier(input, call.outputs[0], results[0]).Gather(winners);
  for (size_t i = 0; i < winners.size(); ++i) {
    results[1].values[i] = static_cast<double>(winners[i] % size);
  }
  if (call.arithmetic == nullptr) return absl::OkStatus();
  for (int64_t row = 0; row < rankings.size(); ++row) {
    WidenForCloseRivals(input, rankings[row], k, row * k, results);
  }
  return absl::OkStatus();
}

int TopKVersion(const Call& call) {
  for (const TfLiteType type : {call.input(0).type, call.input(1).type, call.outputs[1].type}) {
    if (type == kTfLiteInt16) return 3;
  }
  return Int8IsVersion2(call);
}

Positions NonZero(const Operand& condition) {
  Positions positions;
  for (int64_t i = 0; i < condition.values.size(); ++i) {
    if (condition.values[i] != 0) positions.push_back(i);
  }
  return positions;
}

ShapesOr WhereShapes(const Call& call) {
  const Operand& condition = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteInt64}));
  DELCHECK_RETURN_IF_ERROR(Require(condition.rank() >= 1, "the condition must not be a scalar"));
  return OneOutput({static_cast<int64_t>(NonZero(condition).size()), condition.rank()});
}

absl::Status Where(const Call& call, std::vector<Result>& results) {
  const Operand& condition = call.input(0);
  Result& result = results[0];
  auto next = result.values.begin();
  for (const int64_t position : NonZero(condition)) {
    const std::vector<int> coordinates = Coordinates(condition.shape, position);
    next = std::copy(coordinates.begin(), coordinates.end(), next);
  }
  // One element that may or may not be zero can shift every row.
  for (size_t i = 0; i < condition.radii.size(); ++i) {
    if (condition.radii[i] > 0 && condition.radii[i] >= std::abs(condition.values[i])) {
      result.errors.assign(result.values.size(), kInfinity);
      break;
    }
  }
  return absl::OkStatus();
}

int WhereVersion(const Call& call) { return call.input(0).type == kTfLiteBool ? 1 : 2; }

}  // namespace

std::vector<Kernel> SearchKernels() {
  return {
      Mover(kTfLiteBuiltinTopkV2, TopKShapes, TopK, TopKVersion),
      Kernel(kTfLiteBuiltinWhere, WhereShapes, Where, WhereVersion).ShapeInputs({0}).MovesData(),
  };
}

}  // namespace delcheck
