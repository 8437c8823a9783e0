// What the cases of all operators with weights share. A case is a Layer, which is the operator's
// own part (shapes and options), in a Variant (types, sources and data).
#pragma once

#include <utility>
#include <vector>

#include "graphs/combinations.h"
#include "graphs/operator_case.h"

namespace delcheck::linear {

enum class WeightScales { kSymmetric, kPerChannel, kAsymmetric };

// The types of a layer's operands. The output has the input's.
struct Form {
  TfLiteType input = kTfLiteFloat32;
  TfLiteType weights = kTfLiteFloat32;
  TfLiteType bias = kTfLiteFloat32;
  WeightScales scales = WeightScales::kSymmetric;

  bool is_float() const { return weights == kTfLiteFloat32; }
  bool is_dynamic_range() const { return input == kTfLiteFloat32 && !is_float(); }

  constexpr Form With(WeightScales other) const { return {input, weights, bias, other}; }
  constexpr Form PerChannel() const { return With(WeightScales::kPerChannel); }
  constexpr Form WithWeights(TfLiteType type) const { return {input, type, bias, scales}; }
};

inline constexpr Form kFloatForm;
inline constexpr Form kDynamicRangeForm = kFloatForm.WithWeights(kTfLiteInt8);
inline constexpr Form kInt8Form = {kTfLiteInt8, kTfLiteInt8, kTfLiteInt32};
inline constexpr Form kUInt8Form = {kTfLiteUInt8, kTfLiteUInt8, kTfLiteInt32,
                                    WeightScales::kAsymmetric};
inline constexpr Form kInt16Form = {kTfLiteInt16, kTfLiteInt8, kTfLiteInt64};
inline constexpr Form kInt16Bias32Form = {kTfLiteInt16, kTfLiteInt8, kTfLiteInt32};

// What the operands hold.
enum class Fill {
  kMixed,       // Results cross every clamp.
  kExact,       // Small whole numbers, thinned so that even fp16 adds them exactly.
  kZeroMean,    // For the statistics.
  kSameSign,    // Sums grow with their length, past what a narrow accumulator holds.
  kSaturating,  // A quantized output's range is too small.
  // The extreme tier.
  kHuge,
  kTiny,
  kUneven,
};

struct Sources {
  Source input = Source::kRuntime;
  Source weights = Source::kConstant;
  Source bias = Source::kConstant;
};

struct Variant {
  Level level = Level::kStandard;
  Form form;
  Fill fill = Fill::kMixed;
  TfLiteFusedActivation activation = kTfLiteActNone;
  Sources sources;
  Shape sparse_block;
  bool left_over_quantization = false;

  // For the option of that name. The real kernels read an int32 bias as int64 without it.
  TfLiteType quantized_bias_type() const {
    return form.input == kTfLiteInt16 && form.bias == kTfLiteInt32 ? kTfLiteInt32 : kTfLiteFloat32;
  }
};

struct Layer {
  Options options;
  Shape input;
  Shape weights;
  int channel_dimension = 0;  // Of the weights.
  int terms = 1;              // Products in each output.
  Shape requested_output;     // For the transposed convolutions, which take it as an operand.
};

// What the real kernel of an operator runs.
struct Menu {
  struct Entry {
    Form form;
    int count;  // Of crossed cases at the standard level.
  };
  std::vector<Entry> forms;
  std::vector<Source> without_bias;  // The ways to leave the bias out.
};

// Every form, crossed with activations, sources and data. Each comes with the Choice from which to
// pick the rest of its case.
std::vector<std::pair<Variant, Choice>> CrossedVariants(const CaseList& cases, const Menu& menu);

// For shapes that delegates rewrite or treat apart: every form, with mixed and with exact data.
std::vector<Variant> SpecialShapeVariants(const Menu& menu);

// For long sums and large tensors, on which the per-element bound alone is loose.
std::vector<Variant> LargeShapeVariants(const Menu& menu);

// For an ordinary shape: left-over quantization, weights behind DENSIFY, and the extreme tier.
std::vector<Variant> RareVariants(const Menu& menu);

void AddLayer(CaseList& cases, const Variant& variant, const Layer& layer);

// Zero-mean weights with which `terms` products of default data add up to about `spread`.
Data WeightsFor(int terms, double spread);

}  // namespace delcheck::linear
