// How to make a tensor for a test: its type and shape, where it comes from, what it holds, and
// how it is quantized. A recipe is small; no data exists until a GraphBuilder follows it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/model/shape.h"

namespace delcheck {

enum class Source {
  kRuntime,  // A graph input.
  kConstant,
  kFp16,          // A float16 constant behind DEQUANTIZE.
  kSparse,        // A sparse constant behind DENSIFY.
  kSparseDirect,  // A sparse constant that the node reads itself.
  kVariable,      // A variable tensor, which starts at zero.
  kOmitted,       // Index -1.
  kAbsent,        // Not in the node's list at all. Only for trailing operands.
  kRepeat,        // The same tensor as the node's first input.
};

// What a tensor holds, in real numbers.
struct Data {
  enum class Kind { kUniform, kAwayFromZero, kIntegers, kGiven, kEveryCode, kAmong };

  Kind kind = Kind::kUniform;
  // Crosses every clamp (0, +-1, 6) and is not symmetric.
  double lowest = -5;
  double highest = 7.5;
  double density = 1;  // The share of elements that are not forced to 0.
  std::vector<double> values;

  // Integer and bool tensors that are not quantized get whole numbers in the range.
  static Data Uniform(double lowest, double highest, double density = 1);
  // Either sign, with the magnitude in [least, most]: for divisors.
  static Data AwayFromZero(double least, double most);
  // Exact inputs: small whole numbers, which every direct algorithm adds and multiplies exactly.
  // A quantized tensor with a fitted scale gets scale 1, so that it holds them exactly too.
  static Data Integers(int lowest, int highest, double density = 1);
  // These values in order, repeated if the tensor is larger. The same in every input set.
  static Data Given(std::vector<double> values);
  // Every code of a quantized type in turn, scaled to cover the range.
  static Data EveryCode(double lowest, double highest);
  // Each element drawn from these values: for ties and extreme values.
  static Data Among(std::vector<double> values);
};

// How a tensor is quantized.
struct Scaling {
  enum class Kind {
    kAuto,
    kNone,
    kSymmetric,
    kPerChannel,
    kBias,
    kLikeInput,
    kGiven,
    kLeftOver,
    kBlocks
  };

  // kAuto: int8 and uint8 get a scale and a zero point fitted to the data, with some seeded slack
  // so that zero points differ between tensors. int16 gets a symmetric scale, other types none.
  Kind kind = Kind::kAuto;
  int index = 0;  // The channel dimension, an input's position, or a block's size.
  double scale = 1;
  int64_t zero_point = 0;
  // For kPerChannel: if set, the least scale over the largest, whatever the kind of data.
  double narrowest = 0;

  // Plain integers.
  static Scaling None();
  // Zero point 0 and codes in [-max, max], as int8 and int4 weights have.
  static Scaling Symmetric();
  // Symmetric, with the channels' scales far apart.
  static Scaling PerChannel(int dimension);
  // Symmetric, with a scale for each run of `size` elements.
  static Scaling Blocks(int size) { return {Kind::kBlocks, size}; }
  // The scale of input 0 times that of the input at `weights`, per channel if that one is.
  static Scaling Bias(int weights);
  static Scaling LikeInput(int position);
  static Scaling Given(double scale, int64_t zero_point);
  // Parameters on a float tensor, which must be ignored.
  static Scaling LeftOver();
  // Fitted as kAuto is, with the scale then multiplied by `factor`. Below 1, values saturate.
  static Scaling Stretched(double factor);
};

// On a float tensor every Scaling but LeftOver does nothing, so one recipe serves all types.
struct TensorRecipe {
  std::string name;  // Short: it goes into case ids.
  TfLiteType type = kTfLiteFloat32;
  Shape shape;
  Source source = Source::kRuntime;
  Data data;
  Scaling scaling;
  Shape sparse_block;  // For the sparse sources; see Sparsify.

  TensorRecipe& From(Source where) {
    source = where;
    return *this;
  }
  TensorRecipe& Holding(Data what) {
    data = std::move(what);
    return *this;
  }
  TensorRecipe& Scaled(const Scaling& how) {
    scaling = how;
    return *this;
  }
};

// A graph input with the default data and scaling.
TensorRecipe Input(std::string name, TfLiteType type, Shape shape);
TensorRecipe Constant(std::string name, TfLiteType type, Shape shape);

// An int32 constant that holds these values: a vector, a scalar, or of a given shape.
TensorRecipe Ints(std::string name, const std::vector<int>& values);
TensorRecipe IntScalar(std::string name, int value);
TensorRecipe Ints(std::string name, Shape shape, const std::vector<int>& values);

// An output's shape comes from the kernel, and a fitted scale from the values that it computes.
struct OutputRecipe {
  TfLiteType type = kTfLiteFloat32;
  Scaling scaling;
};

}  // namespace delcheck
