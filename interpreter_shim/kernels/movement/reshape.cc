// Operators that keep every element in its place: RESHAPE, SQUEEZE, EXPAND_DIMS and DENSIFY.
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

absl::Status KeepElements(const Call& call, std::vector<Result>& results) {
  Copier(call.input(0), call.outputs[0], results[0]).CopyAll();
  return absl::OkStatus();
}

// The second input if that is an int32 vector, and otherwise the options, which old models use.
absl::StatusOr<Sizes> RequestedShape(const Call& call) {
  const Operand* shape = call.optional_input(1);
  if (shape != nullptr && shape->rank() == 1 && shape->type == kTfLiteInt32) {
    return ReadVector(*shape, "the shape");
  }
  const auto params = call.options.As<TfLiteReshapeParams>();
  DELCHECK_RETURN_IF_ERROR(
      Require(params.num_dimensions >= 0 && params.num_dimensions <= std::size(params.shape),
              "new_shape has too many dimensions"));
  const Sizes sizes(params.shape, params.shape + params.num_dimensions);
  return sizes == Sizes{0} ? Sizes{} : sizes;  // Old converters wrote a scalar as [0].
}

template <typename Dimensions>
int64_t ProductOfPositive(const Dimensions& sizes) {
  Shape positive;
  absl::c_copy_if(sizes, std::back_inserter(positive), [](int64_t size) { return size > 0; });
  return ElementCount(positive);
}

ShapesOr ReshapeShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes requested, RequestedShape(call));
  DELCHECK_RETURN_IF_ERROR(
      Require(absl::c_count(requested, -1) <= 1, "only one dimension may be -1"));

  // Where both shapes have a 0, the dimensions other than 0 decide what -1 stands for.
  const bool asks_for_zero = absl::c_linear_search(requested, 0);
  const int64_t total = asks_for_zero ? ProductOfPositive(input.shape) : ElementCount(input.shape);
  Sizes sizes = requested;
  absl::c_replace(sizes, int64_t{-1}, total / ProductOfPositive(requested));

  DELCHECK_ASSIGN_OR_RETURN(const Shape shape, CheckedShape(sizes));
  if (ElementCount(shape) != ElementCount(input.shape)) {
    return InvalidInput("cannot reshape ", ShapeText(input.shape), " to [",
                        absl::StrJoin(requested, ", "), "]");
  }
  return std::vector<Shape>{shape};
}

ShapesOr SqueezeShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  const auto params = call.options.As<TfLiteSqueezeParams>();
  const int count = params.num_squeeze_dims;
  DELCHECK_RETURN_IF_ERROR(Require(count >= 0 && count <= std::size(params.squeeze_dims),
                                   "squeeze_dims has too many entries"));

  // An empty list names every dimension of size 1.
  std::vector<bool> named(input.rank(), count == 0);
  for (int i = 0; i < count; ++i) {
    DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(params.squeeze_dims[i], input.rank()));
    DELCHECK_RETURN_IF_ERROR(Require(input.shape[axis] == 1, "a squeezed dimension must be 1"));
    named[axis] = true;
  }
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!named[axis] || input.shape[axis] != 1) sizes.push_back(input.shape[axis]);
  }
  return OneOutput(sizes);
}

ShapesOr ExpandDimsShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_ASSIGN_OR_RETURN(const int given, ReadNumber(call.input(1), "the axis"));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, input.rank() + 1));
  Sizes sizes(input.shape.begin(), input.shape.end());
  sizes.insert(sizes.begin() + axis, 1);
  return OneOutput(sizes);
}

// Every operand is dense by the time that a kernel sees it, so DENSIFY is a plain copy.
ShapesOr DensifyShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_RETURN_IF_ERROR(Require(call.input(0).is_constant, "the input must be a constant"));
  return SameShapeAsInput(call);
}

}  // namespace

std::vector<Kernel> ReshapeKernels() {
  return {
      Mover(kTfLiteBuiltinReshape, ReshapeShapes, KeepElements).Inputs(1, 2).TakesComplex(),
      Kernel(kTfLiteBuiltinSqueeze, SqueezeShapes, KeepElements).MovesData().TakesComplex(),
      Mover(kTfLiteBuiltinExpandDims, ExpandDimsShapes, KeepElements).TakesComplex(),
      Kernel(kTfLiteBuiltinDensify, DensifyShapes, KeepElements).MovesData(),
  };
}

}  // namespace delcheck
