// Reading and writing a part of a tensor: SLICE, STRIDED_SLICE and DYNAMIC_UPDATE_SLICE.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck {
namespace {

ShapesOr SliceShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(1), "begin", {input.rank()}));
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(2), "size", {input.rank()}));
  const std::vector<int> begin = ToInts(call.input(1));
  const std::vector<int> size = ToInts(call.input(2));
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t room = int64_t{input.shape[axis]} - begin[axis];
    sizes.push_back(size[axis] == -1 ? room : size[axis]);
    if (begin[axis] < 0 || sizes.back() < 0 || sizes.back() > room) {
      return InvalidInput("begin ", begin[axis], " and size ", size[axis],
                          " do not fit a dimension of ", input.shape[axis]);
    }
  }
  return OneOutput(sizes);
}

absl::Status Slice(const Call& call, std::vector<Result>& results) {
  const Positions box = Box(call.input(0).shape, ToInts(call.input(1)), call.outputs[0].shape);
  return GatherFromInput(call, box, results);
}

int SliceVersion(const Call& call) {
  const Operand& input = call.input(0);
  const int of_type = VersionOfType(input.type, {{kTfLiteInt8, 2},
                                                 {kTfLiteInt16, 4},
                                                 {kTfLiteUInt32, 6},
                                                 {kTfLiteInt4, 7},
                                                 {kTfLiteFloat16, 8}});
  return std::max(of_type, input.rank() > 4 ? 5 : 1);
}

// One entry of a subscript such as x[2:, ..., None, -1].
struct Subscript {
  enum class Kind { kRange, kIndex, kNewAxis, kEllipsis };

  Kind kind = Kind::kRange;
  bool from_start = true;
  bool to_end = true;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t stride = 1;
  bool end_is_offset = false;  // The end counts from the begin.
};

// Each mask is an int with one bit for each subscript.
constexpr int kMaxSubscripts = 31;

absl::StatusOr<std::vector<Subscript>> ReadSubscripts(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const Sizes begin, ReadVector(call.input(1), "begin"));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes end, ReadVector(call.input(2), "end"));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes strides, ReadVector(call.input(3), "strides"));
  DELCHECK_RETURN_IF_ERROR(Require(begin.size() == end.size() && begin.size() == strides.size(),
                                   "begin, end and strides must have the same length"));
  DELCHECK_RETURN_IF_ERROR(
      Require(begin.size() <= kMaxSubscripts, "there are too many subscripts"));

  const auto params = call.options.As<TfLiteStridedSliceParams>();
  std::vector<Subscript> subscripts;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto in = [i](int mask) { return (mask & (1 << i)) != 0; };
    // Where masks overlap, the later one here wins.
    Subscript::Kind kind = Subscript::Kind::kRange;
    if (in(params.shrink_axis_mask)) kind = Subscript::Kind::kIndex;
    if (in(params.new_axis_mask)) kind = Subscript::Kind::kNewAxis;
    if (in(params.ellipsis_mask)) kind = Subscript::Kind::kEllipsis;
    subscripts.push_back({kind, in(params.begin_mask), in(params.end_mask), begin[i], end[i],
                          strides[i], params.offset});
  }
  return subscripts;
}

// Puts whole ranges in place of the ellipsis, or at the end, so that every axis has a subscript.
absl::Status ExpandEllipsis(int rank, std::vector<Subscript>& subscripts) {
  const auto count = [&subscripts](Subscript::Kind kind) {
    return std::count_if(subscripts.begin(), subscripts.end(),
                         [kind](const Subscript& subscript) { return subscript.kind == kind; });
  };
  const int64_t missing = rank - count(Subscript::Kind::kRange) - count(Subscript::Kind::kIndex);
  DELCHECK_RETURN_IF_ERROR(Require(missing >= 0, "there are more subscripts than dimensions"));
  DELCHECK_RETURN_IF_ERROR(
      Require(count(Subscript::Kind::kEllipsis) <= 1, "there may be only one ellipsis"));
  auto place = std::find_if(subscripts.begin(), subscripts.end(), [](const Subscript& subscript) {
    return subscript.kind == Subscript::Kind::kEllipsis;
  });
  if (place != subscripts.end()) place = subscripts.erase(place);
  subscripts.insert(place, missing, Subscript());
  return absl::OkStatus();
}

// The indices that a subscript takes from one axis.
struct Steps {
  int64_t first = 0;
  int64_t stride = 1;
  int count = 0;
};

absl::StatusOr<Steps> Resolve(const Subscript& subscript, int size) {
  const int64_t stride = subscript.stride;
  DELCHECK_RETURN_IF_ERROR(Require(stride != 0, "a stride must not be 0"));
  // A walk starts on the first element in its direction and stops just past the last.
  const int64_t start = stride > 0 ? 0 : size - 1;
  const int64_t stop = stride > 0 ? size : -1;
  const auto place = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, std::min(start, stop),
                      std::max(start, stop));
  };

  const int64_t first = subscript.from_start ? start : place(subscript.begin);
  if (subscript.kind == Subscript::Kind::kIndex) {
    DELCHECK_RETURN_IF_ERROR(
        Require(stride > 0 && first < size,
                "a shrunk axis needs a positive stride and an index inside the dimension"));
    return Steps{first, 1, 1};
  }
  const int64_t end = subscript.end_is_offset ? first + subscript.end : subscript.end;
  const int64_t last = subscript.to_end ? stop : place(end);
  // The real runtime sizes the output by the offset as it stands, and fills it by the clamped one.
  DELCHECK_RETURN_IF_ERROR(Require(!subscript.end_is_offset || last - first == subscript.end,
                                   "an end that is an offset must lie inside the dimension"));
  const int64_t distance = std::max<int64_t>(0, stride > 0 ? last - first : first - last);
  const int64_t step = std::abs(stride);
  return Steps{first, stride, static_cast<int>((distance + step - 1) / step)};
}

struct StridedSlicePlan {
  std::vector<Steps> steps;  // For each axis of the input.
  Sizes output;
};

absl::StatusOr<StridedSlicePlan> PlanStridedSlice(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Subscript> subscripts, ReadSubscripts(call));
  DELCHECK_RETURN_IF_ERROR(ExpandEllipsis(input.rank(), subscripts));
  StridedSlicePlan plan;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Subscript::Kind::kNewAxis) {
      plan.output.push_back(1);
      continue;
    }
    DELCHECK_ASSIGN_OR_RETURN(const Steps steps,
                              Resolve(subscript, input.shape[plan.steps.size()]));
    plan.steps.push_back(steps);
    if (subscript.kind == Subscript::Kind::kRange) plan.output.push_back(steps.count);
  }
  return plan;
}

ShapesOr StridedSliceShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_ASSIGN_OR_RETURN(const StridedSlicePlan plan, PlanStridedSlice(call));
  return OneOutput(plan.output);
}

absl::Status StridedSlice(const Call& call, std::vector<Result>& results) {
  const std::vector<Steps> steps = PlanStridedSlice(call)->steps;
  Shape counts;
  for (const Steps& axis : steps) counts.push_back(axis.count);
  const auto stepped = [&](int axis, int i) { return steps[axis].first + i * steps[axis].stride; };
  return GatherFromInput(call, MapAxes(counts, call.input(0).shape, stepped), results);
}

int StridedSliceVersion(const Call& call) {
  const Operand& input = call.input(0);
  const auto params = call.options.As<TfLiteStridedSliceParams>();
  if (params.offset) return 8;
  if (input.type == kTfLiteUInt32) return 7;
  if (params.ellipsis_mask != 0 || params.new_axis_mask != 0) return 6;
  if (input.rank() > 4) return 4;
  return VersionOfType(input.type, {{kTfLiteInt8, 2}, {kTfLiteBool, 3}});
}

ShapesOr UpdateSliceShapes(const Call& call) {
  const Operand& input = call.input(0);
  const Operand& update = call.input(1);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, update));
  DELCHECK_RETURN_IF_ERROR(CheckRank(update, "the update", input.rank(), input.rank()));
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(2), "the start indices", {input.rank()}));
  for (int axis = 0; axis < input.rank(); ++axis) {
    DELCHECK_RETURN_IF_ERROR(
        Require(update.shape[axis] <= input.shape[axis], "the update is larger than the input"));
  }
  return SameShapeAsInput(call);
}

// A start index is moved as far as it takes for the update to fit.
absl::Status UpdateSlice(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  const Operand& update = call.input(1);
  std::vector<int> corner = ToInts(call.input(2));
  for (int axis = 0; axis < input.rank(); ++axis) {
    corner[axis] = std::clamp(corner[axis], 0, input.shape[axis] - update.shape[axis]);
  }
  Copier(input, call.outputs[0], results[0]).CopyAll();
  Copier(update, call.outputs[0], results[0]).Scatter(Box(input.shape, corner, update.shape));
  return absl::OkStatus();
}

int UpdateSliceVersion(const Call& call) {
  const int of_type = VersionOfType(
      call.input(0).type,
      {{kTfLiteFloat16, 3}, {kTfLiteInt16, 4}, {kTfLiteInt4, 5}, {kTfLiteBFloat16, 6}});
  return std::max(of_type, call.input(2).type == kTfLiteInt64 ? 2 : 1);
}

}  // namespace

std::vector<Kernel> SliceKernels() {
  return {
      Mover(kTfLiteBuiltinSlice, SliceShapes, Slice, SliceVersion, /*operands=*/2),
      Mover(kTfLiteBuiltinStridedSlice, StridedSliceShapes, StridedSlice, StridedSliceVersion,
            /*operands=*/3),
      Kernel(kTfLiteBuiltinDynamicUpdateSlice, UpdateSliceShapes, UpdateSlice, UpdateSliceVersion)
          .Inputs(3)
          .MovesData(),
  };
}

}  // namespace delcheck
