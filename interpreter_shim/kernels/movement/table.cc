#include "interpreter_shim/kernels/movement/table.h"

#include <cmath>
#include <map>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

// Where each of `wanted` first stands among `keys`.
Positions Locate(const Operand& keys, const Operand& wanted) {
  std::map<double, int64_t> places;
  for (size_t i = 0; i < keys.values.size(); ++i) places.emplace(keys.values[i], i);
  Positions found;
  for (const double key : wanted.values)
    found.push_back(places.emplace(key, kNowhere).first->second);
  return found;
}

ShapesOr HashtableLookupShapes(const Call& call) {
  for (const int position : {0, 1}) {
    DELCHECK_RETURN_IF_ERROR(CheckType(call.input(position), "a list of keys", {kTfLiteInt32}));
    DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(position), "a list of keys", 1, 1));
  }
  Shape shape = call.input(2).shape;
  DELCHECK_RETURN_IF_ERROR(
      Require(!shape.empty() && shape[0] == call.input(1).shape[0], "it needs a row for each key"));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {call.input(2).type}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs.back(), "the hits", {kTfLiteUInt8}));
  shape[0] = call.input(0).shape[0];
  return std::vector<Shape>{shape, call.input(0).shape};
}

// A key that is missing gives zeros.
absl::Status HashtableLookup(const Call& call, std::vector<Result>& results) {
  const int64_t size = SplitAtAxis(call.input(2).shape, 0).inner;
  const Positions rows = Locate(call.input(1), call.input(0));
  Positions positions;
  for (size_t i = 0; i < rows.size(); ++i) {
    results[1].values[i] = rows[i] == kNowhere ? 0 : 1;
    for (int64_t k = 0; k < size; ++k)
      positions.push_back(rows[i] == kNowhere ? kNowhere : rows[i] * size + k);
  }
  Copier(call.input(2), call.outputs[0], results[0]).Gather(positions);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Operand> FindInTable(const Operand& keys, const Operand& values,
                                    const Operand& wanted, const Operand& fallback) {
  DELCHECK_RETURN_IF_ERROR(Require(keys.type == wanted.type && values.type == fallback.type &&
                                       keys.values.size() == values.values.size() &&
                                       !fallback.values.empty(),
                                   "the operands do not fit the table"));
  const auto is_inexact = [](double number) { return std::abs(number) >= kFirstInexactInteger; };
  DELCHECK_RETURN_IF_ERROR(Require(
      absl::c_none_of(keys.values, is_inexact) && absl::c_none_of(values.values, is_inexact),
      "the table has an integer beyond 2^53, which the reference kernels would round"));
  Operand found = {{values.type, wanted.shape}};
  for (const int64_t place : Locate(keys, wanted))
    found.values.push_back(place == kNowhere ? fallback.values[0] : values.values[place]);
  if (!AllZero(wanted.radii)) found.radii.assign(found.values.size(), kInfinity);
  return found;
}

std::vector<Kernel> TableKernels() {
  return {Kernel(kTfLiteBuiltinHashtableLookup, HashtableLookupShapes, HashtableLookup)
              .Inputs(3)
              .MovesData()};
}

}  // namespace delcheck
