// What the pointwise cases share. An operator describes each of its types as a Variant, and the
// functions here take that through shapes, broadcasts, sources, options and extreme values.
#pragma once

#include <string>
#include <vector>

#include "graphs/combinations.h"
#include "graphs/operator_case.h"

namespace delcheck::pointwise {

// A type, and whether it is quantized: int8 and int16 come both ways.
struct Storage {
  TfLiteType type = kTfLiteFloat32;
  bool quantized = false;
};

inline constexpr Storage kFloat32 = {kTfLiteFloat32};
inline constexpr Storage kFloat16 = {kTfLiteFloat16};
inline constexpr Storage kInt8 = {kTfLiteInt8, true};
inline constexpr Storage kUInt8 = {kTfLiteUInt8, true};
inline constexpr Storage kInt16 = {kTfLiteInt16, true};
inline constexpr Storage kPlainInt8 = {kTfLiteInt8};
inline constexpr Storage kPlainUInt8 = {kTfLiteUInt8};
inline constexpr Storage kPlainInt16 = {kTfLiteInt16};
inline constexpr Storage kInt32 = {kTfLiteInt32};
inline constexpr Storage kInt64 = {kTfLiteInt64};
inline constexpr Storage kBool = {kTfLiteBool};

// Fitted if the storage is quantized, and none otherwise.
Scaling ScalingOf(Storage storage);

// Ranges that suit an operator that is defined everywhere. The first is the most ordinary.
std::vector<Data> UsualData(Storage storage);

// An input of a Variant: a recipe that still lacks its shape, source and data.
struct Slot {
  std::string name;
  TfLiteType type = kTfLiteFloat32;
  Scaling scaling;
  std::vector<Data> data;  // To choose from.

  TensorRecipe Recipe(Shape shape, Data held) const;
  TensorRecipe Recipe(Shape shape) const;  // With the first data.
};

// One operator on one type. In each list the first entry is the most ordinary.
struct Variant {
  // `weight` is the number of standard float32 cases. Other types get a share of it, by how many
  // delegates take them.
  Variant(Storage stored_as, const std::vector<std::string>& input_names, int weight);

  Storage storage;
  int count;
  std::vector<Slot> inputs;
  std::vector<OutputRecipe> outputs;  // To choose from.
  std::vector<Options> options = {Options()};
  bool first_may_broadcast = true;
  bool second_may_be_zero = true;
  bool may_repeat = true;  // The same tensor may be both inputs.

  // For operators that do not rescale: every tensor takes the quantization of the input at `first`.
  void ShareQuantization(int first = 0);

  std::vector<Choice> Rows(const CaseList& cases) const;
};

// A shape from a pattern such as "nhw1", with a letter or a 1 for each dimension.
class Sizes {
 public:
  explicit Sizes(Choice& choose);

  Shape operator()(const std::string& pattern) const;

 private:
  std::vector<int> by_letter_;
};

// Patterns of ranks 0 to 8.
const std::vector<std::string>& ShapePatterns();

// The bulk of an operator's cases: shapes, sources, data, options and output scales, crossed. With
// them come a large tensor, saturation, left-over quantization and extreme floats, as the type has.
void AddUnaryCases(CaseList& cases, const Variant& variant);
void AddBinaryCases(CaseList& cases, const Variant& variant);

// Every code of a quantized input, or a fine grid of floats, under each option.
void AddSweep(CaseList& cases, Level level, const Variant& variant, double lowest, double highest);

// Each of `first` against each of `second`.
std::vector<TensorRecipe> EveryPair(const Variant& variant, const std::vector<double>& first,
                                    const std::vector<double>& second);

// Extreme: output scales far finer and far coarser than would fit.
void AddOddOutputScales(CaseList& cases, const Variant& variant);

// One of `Params`, whose first field is the activation, for each fused clamp.
template <typename Params>
std::vector<Options> EachActivation() {
  return {Params{kTfLiteActNone}, Params{kTfLiteActRelu}, Params{kTfLiteActRelu6},
          Params{kTfLiteActNone}, Params{kTfLiteActReluN1To1}};
}

}  // namespace delcheck::pointwise
