#include "graphs/tensor_data.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/channels.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

using Formats = std::vector<const TensorFormat*>;

// What a scale is fitted to.
struct Spread {
  Range range;         // Holds 0.
  bool whole = false;  // Scale 1 would hold every value exactly.
  bool slack = true;   // The codes may reach past the range.
  double least_scale = 0;

  double reach() const { return std::max(-range.lowest, range.highest); }
};

Quantization PerTensor(double scale, double zero_point) {
  return {{static_cast<float>(scale)}, {static_cast<int64_t>(zero_point)}};
}

double SymmetricScale(TfLiteType type, const Spread& spread, Random& random) {
  const Range codes = RangeOf(type);
  const double most = std::floor((codes.highest - codes.lowest) / 2);
  if (spread.whole && spread.reach() <= most) return 1;
  const double reach = spread.reach() > 0 ? spread.reach() : 1;
  return std::max(reach * (spread.slack ? random.Real(1, 1.1) : 1) / most, spread.least_scale);
}

double MiddleCode(TfLiteType type) {
  const Range codes = RangeOf(type);
  return std::ceil((codes.lowest + codes.highest) / 2);
}

Quantization FitAsymmetric(TfLiteType type, const Spread& spread, double stretch, Random& random) {
  const Range codes = RangeOf(type);
  const double steps = codes.highest - codes.lowest;
  const double width = spread.range.highest - spread.range.lowest;
  double scale = 1;
  if (!spread.whole || width > steps) {
    const double covered = (width > 0 ? width : 1) * (spread.slack ? random.Real(1.02, 1.25) : 1);
    scale = std::max(covered / steps, spread.least_scale);
  }
  const double spare_steps = std::max(steps - width / scale, 0.0);
  const double below_zero = -spread.range.lowest / scale + random.Real(0, spare_steps);
  return PerTensor(scale * stretch, codes.lowest + std::min(std::round(below_zero), steps));
}

// The input that a Scaling refers to.
absl::StatusOr<const TensorFormat*> Referent(const Scaling& scaling, const Formats& inputs) {
  DELCHECK_RETURN_IF_ERROR(Require(
      scaling.index >= 0 && scaling.index < inputs.size() && inputs[scaling.index] != nullptr,
      "a scaling refers to an input that is not there"));
  return inputs[scaling.index];
}

absl::StatusOr<Quantization> BiasQuantization(const Scaling& scaling, const Formats& inputs) {
  DELCHECK_ASSIGN_OR_RETURN(const TensorFormat* weights, Referent(scaling, inputs));
  // The data is input 0, except in a transposed convolution, which starts with a shape.
  const auto data = std::find_if(inputs.begin(), inputs.end(), [&](const TensorFormat* input) {
    return input != nullptr && input != weights && IsQuantized(*input);
  });
  if (data == inputs.end()) return Quantization();
  Quantization bias = {weights->quantization.scales};
  for (float& scale : bias.scales) scale *= (*data)->quantization.scales[0];
  bias.zero_points.resize(bias.scales.size());
  return bias;
}

absl::StatusOr<Quantization> Quantize(TfLiteType type, const Scaling& scaling, const Spread& spread,
                                      const Formats& inputs, Random& random) {
  if (scaling.kind == Scaling::Kind::kLeftOver) return PerTensor(0.25, 3);
  if (!IsInteger(type)) return Quantization();
  switch (scaling.kind) {
    case Scaling::Kind::kGiven:
      return PerTensor(scaling.scale, static_cast<double>(scaling.zero_point));
    case Scaling::Kind::kBias:
      return BiasQuantization(scaling, inputs);
    case Scaling::Kind::kLikeInput: {
      DELCHECK_ASSIGN_OR_RETURN(const TensorFormat* input, Referent(scaling, inputs));
      return input->quantization;
    }
    default:
      break;
  }
  if (!WouldBeQuantized(type, scaling)) return Quantization();
  if (scaling.kind == Scaling::Kind::kAuto && type != kTfLiteInt16) {
    return FitAsymmetric(type, spread, scaling.scale, random);
  }
  return PerTensor(SymmetricScale(type, spread, random) * scaling.scale, MiddleCode(type));
}

// Whether the values shrink with each channel's scale, so that every channel uses all its codes.
bool FollowsChannelScales(const TensorRecipe& recipe) {
  return recipe.scaling.kind == Scaling::Kind::kPerChannel &&
         (recipe.scaling.narrowest > 0 || recipe.data.kind == Data::Kind::kUniform ||
          recipe.data.kind == Data::Kind::kAwayFromZero);
}

// Each block's scale is up to four times smaller than `scale`. It has the 8 bits of a bfloat16, as
// the quantizer's have, since back ends keep it so.
Quantization InBlocks(const TensorRecipe& recipe, double scale, Random& random) {
  std::vector<double> scales(ElementCount(recipe.shape) / recipe.scaling.index);
  for (double& each : scales) each = RoundToType(kTfLiteBFloat16, scale * random.Real(0.25, 1));
  return {{1}, {0}, 0, recipe.scaling.index, Buffer(MakeArray(kTfLiteFloat16, {}, scales).bytes)};
}

// As Quantize, with a scale for each channel if the recipe asks. One channel keeps the scale. Its
// neighbours get 1/3 and 1/9 of it, give or take a fifth.
absl::StatusOr<Quantization> QuantizeChannels(const TensorRecipe& recipe, const Spread& spread,
                                              const Formats& inputs, Random& random) {
  DELCHECK_ASSIGN_OR_RETURN(Quantization quantization,
                            Quantize(recipe.type, recipe.scaling, spread, inputs, random));
  if (recipe.scaling.kind == Scaling::Kind::kBlocks && !quantization.empty())
    return InBlocks(recipe, quantization.scales[0], random);
  if (recipe.scaling.kind != Scaling::Kind::kPerChannel || quantization.empty())
    return quantization;
  const int dimension = recipe.scaling.index;
  DELCHECK_RETURN_IF_ERROR(Require(dimension >= 0 && dimension < recipe.shape.size(),
                                   "the channel dimension is out of range"));
  const int channels = std::max(recipe.shape[dimension], 1);
  quantization.dimension = dimension;
  quantization.scales.resize(channels, float{quantization.scales[0]});
  quantization.zero_points.resize(channels, int64_t{quantization.zero_points[0]});
  if (!FollowsChannelScales(recipe)) return quantization;
  const double least = recipe.scaling.narrowest;
  const double shares[] = {1, least > 0 ? std::sqrt(least) : 1.0 / 3, least > 0 ? least : 1.0 / 9};
  for (int channel = 1; channel < channels; ++channel) {
    quantization.scales[channel] *= static_cast<float>(shares[channel % 3] * random.Real(0.8, 1));
  }
  return quantization;
}

// The range of the clamped results, widened past each limit that they reach: were the limit the
// end of the code range too, a delegate that ignores it would be right all the same.
Spread SpreadOf(const std::vector<const Result*>& results) {
  Spread spread;
  spread.whole = true;
  Range unclamped;
  for (const Result* result : results) {
    for (const double value : result->values) {
      if (!std::isfinite(value)) continue;
      unclamped = {std::min(unclamped.lowest, value), std::max(unclamped.highest, value)};
      spread.whole = spread.whole && value == std::floor(value);
    }
  }
  const Range limits = {std::min(results[0]->lowest, 0.0), std::max(results[0]->highest, 0.0)};
  Range& range = spread.range;
  range = {std::max(unclamped.lowest, limits.lowest), std::min(unclamped.highest, limits.highest)};
  const double width = range.highest - range.lowest;
  const double margin = width > 0 ? width / 8 : 1;
  const double whole_margin = spread.whole ? std::ceil(margin) : margin;
  if (unclamped.lowest < limits.lowest) range.lowest -= whole_margin;
  if (unclamped.highest > limits.highest) range.highest += whole_margin;
  return spread;
}

void DrawReals(Range range, Random& random, std::vector<double>& values) {
  ForEachIndex(0, values.size(), [range, random, x = values.data()](int64_t i) {
    x[i] = random.After(i).Real(range.lowest, range.highest);
  });
  random = random.After(values.size());
}

void DrawWhole(const Data& data, const Range& held, Random& random, std::vector<double>& values) {
  const double lowest = std::max(std::ceil(data.lowest), held.lowest);
  const double highest = std::min(std::floor(data.highest), held.highest);
  // A sign takes a draw of its own, after that of its value.
  const int draws = data.kind == Data::Kind::kAwayFromZero && held.lowest < 0 ? 2 : 1;
  ForEachIndex(0, values.size(), [=, x = values.data()](int64_t i) {
    Random own = random.After(i * draws);
    const double value = std::min(std::floor(own.Real(lowest, highest + 1)), highest);
    x[i] = draws == 2 && own.Chance(0.5) ? -value : value;
  });
  random = random.After(values.size() * draws);
}

// Codes of the other sign are left out when the range has only one: it is a function's domain.
void FillWithEveryCode(const Data& data, const TensorFormat& format, std::vector<double>& values) {
  const int64_t count = static_cast<int64_t>(values.size());
  if (!IsQuantized(format)) {
    const double step = (data.highest - data.lowest) / std::max<double>(values.size() - 1.0, 1);
    for (int64_t i = 0; i < count; ++i) values[i] = data.lowest + step * static_cast<double>(i);
    return;
  }
  ForEachChannelRun(format, count, [&](const ChannelRun& run) {
    double first = RangeOf(format.type).lowest - run.zero_point;
    double last = RangeOf(format.type).highest - run.zero_point;
    if (data.lowest >= 0) first = std::clamp(std::ceil(data.lowest / run.scale), first, last);
    if (data.highest <= 0) last = std::clamp(std::floor(data.highest / run.scale), first, last);
    for (int64_t i = run.begin; i < run.end; ++i) {
      values[i] = run.scale * (first + std::fmod(static_cast<double>(i), last - first + 1));
    }
  });
}

void FillRandomly(const Data& data, const TensorFormat& format, std::vector<double>& values,
                  Random& random) {
  const bool plain = !IsFloat(format.type) && !IsQuantized(format);
  if (plain || data.kind == Data::Kind::kIntegers) {
    const Range held = plain ? RangeOf(format.type) : Range{-kInfinity, kInfinity};
    DrawWhole(data, held, random, values);
  } else if (data.kind == Data::Kind::kAwayFromZero) {
    for (double& value : values) {
      value = random.Real(data.lowest, data.highest);
      if (random.Chance(0.5)) value = -value;
    }
  } else {
    DrawReals({data.lowest, data.highest}, random, values);
  }
}

// Zeroes elements at random, and whole blocks of a block-sparse tensor.
void Thin(const TensorRecipe& recipe, std::vector<double>& values, Random& random) {
  const bool blocked = recipe.sparse_block.size() == recipe.shape.size();
  const std::vector<int64_t> strides = Strides(recipe.shape);
  std::vector<bool> kept(values.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t corner = i;
    for (size_t axis = 0; blocked && axis < strides.size(); ++axis) {
      const int64_t coordinate = i / strides[axis] % recipe.shape[axis];
      corner -= coordinate % std::max(recipe.sparse_block[axis], 1) * strides[axis];
    }
    kept[i] = corner == i ? random.Chance(recipe.data.density) : kept[corner];
    if (!kept[i]) values[i] = 0;
  }
}

}  // namespace

bool WouldBeQuantized(TfLiteType type, const Scaling& scaling) {
  if (!IsInteger(type) || scaling.kind == Scaling::Kind::kNone) return false;
  if (scaling.kind != Scaling::Kind::kAuto && scaling.kind != Scaling::Kind::kLikeInput)
    return true;
  return type == kTfLiteInt8 || type == kTfLiteUInt8 || type == kTfLiteInt16;
}

bool IsFittedToResults(const OutputRecipe& recipe) {
  const Scaling::Kind kind = recipe.scaling.kind;
  return WouldBeQuantized(recipe.type, recipe.scaling) && kind != Scaling::Kind::kGiven &&
         kind != Scaling::Kind::kLikeInput && kind != Scaling::Kind::kLeftOver;
}

absl::StatusOr<Quantization> QuantizeInput(const TensorRecipe& recipe, const Formats& earlier,
                                           Random& random) {
  const Data& data = recipe.data;
  Spread spread;
  const double lowest = data.kind == Data::Kind::kAwayFromZero ? -data.highest : data.lowest;
  spread.range = {std::min(lowest, 0.0), std::max(data.highest, 0.0)};
  spread.whole = data.kind == Data::Kind::kIntegers;
  spread.slack = data.kind != Data::Kind::kEveryCode;
  return QuantizeChannels(recipe, spread, earlier, random);
}

absl::StatusOr<Quantization> QuantizeOutput(const OutputRecipe& recipe, const Shape& shape,
                                            const Formats& inputs,
                                            const std::vector<const Result*>& results,
                                            Random& random) {
  Spread spread = IsFittedToResults(recipe) ? SpreadOf(results) : Spread();
  for (const TensorFormat* input : inputs) {
    if (input == nullptr || !IsQuantized(*input) || input->type != recipe.type) continue;
    const double scale = input->quantization.scales[0];
    spread.whole = spread.whole && scale == 1;
    // A few results that happen to be near 0 must not give a ratio of scales that no trained
    // model has. Real kernels start to refuse ratios at 128.
    spread.least_scale = std::max(spread.least_scale, scale / 32);
  }
  spread.whole = spread.whole && spread.reach() > 0;
  return QuantizeChannels(Input("", recipe.type, shape).Scaled(recipe.scaling), spread, inputs,
                          random);
}

std::vector<double> DrawValues(const TensorRecipe& recipe, const TensorFormat& format,
                               Random& random) {
  const Data& data = recipe.data;
  std::vector<double> values(ElementCount(recipe.shape));
  if (data.kind == Data::Kind::kEveryCode) {
    FillWithEveryCode(data, format, values);
  } else if (data.kind != Data::Kind::kGiven && data.kind != Data::Kind::kAmong) {
    FillRandomly(data, format, values, random);
  } else if (!data.values.empty()) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] =
          data.values[(data.kind == Data::Kind::kGiven ? i : random.Next()) % data.values.size()];
    }
  }
  if (FollowsChannelScales(recipe) && IsQuantized(format)) {
    ForEachChannelRun(format, static_cast<int64_t>(values.size()), [&](const ChannelRun& run) {
      const double share = run.scale / format.quantization.scales[0];
      for (int64_t i = run.begin; i < run.end; ++i) values[i] *= share;
    });
  }
  if (format.quantization.block_size > 0) {
    const double to_codes = RangeOf(format.type).highest / std::max(-data.lowest, data.highest);
    ForEachChannelRun(format, static_cast<int64_t>(values.size()), [&](const ChannelRun& run) {
      for (int64_t i = run.begin; i < run.end; ++i) values[i] *= to_codes * run.scale;
    });
  }
  if (data.density < 1) Thin(recipe, values, random);
  return values;
}

}  // namespace delcheck
