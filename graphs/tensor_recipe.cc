#include "graphs/tensor_recipe.h"

#include <algorithm>
#include <cmath>

namespace delcheck {
namespace {

// The range of the finite values stands in for that of random data when a scale is fitted.
Data Listed(Data::Kind kind, std::vector<double> values) {
  Data data = {kind, 0, 0, 1, std::move(values)};
  for (const double value : data.values) {
    if (!std::isfinite(value)) continue;
    data.lowest = std::min(data.lowest, value);
    data.highest = std::max(data.highest, value);
  }
  return data;
}

}  // namespace

Data Data::Uniform(double lowest, double highest, double density) {
  return {Kind::kUniform, lowest, highest, density};
}

Data Data::AwayFromZero(double least, double most) { return {Kind::kAwayFromZero, least, most}; }

Data Data::Integers(int lowest, int highest, double density) {
  return {Kind::kIntegers, static_cast<double>(lowest), static_cast<double>(highest), density};
}

Data Data::Given(std::vector<double> values) { return Listed(Kind::kGiven, std::move(values)); }

Data Data::EveryCode(double lowest, double highest) { return {Kind::kEveryCode, lowest, highest}; }

Data Data::Among(std::vector<double> values) { return Listed(Kind::kAmong, std::move(values)); }

Scaling Scaling::None() { return {Kind::kNone}; }
Scaling Scaling::Symmetric() { return {Kind::kSymmetric}; }
Scaling Scaling::PerChannel(int dimension) { return {Kind::kPerChannel, dimension}; }
Scaling Scaling::Bias(int weights) { return {Kind::kBias, weights}; }
Scaling Scaling::LikeInput(int position) { return {Kind::kLikeInput, position}; }
Scaling Scaling::LeftOver() { return {Kind::kLeftOver}; }
Scaling Scaling::Stretched(double factor) { return {Kind::kAuto, 0, factor}; }

Scaling Scaling::Given(double scale, int64_t zero_point) {
  return {Kind::kGiven, 0, scale, zero_point};
}

TensorRecipe Input(std::string name, TfLiteType type, Shape shape) {
  return {std::move(name), type, std::move(shape)};
}

TensorRecipe Constant(std::string name, TfLiteType type, Shape shape) {
  return {std::move(name), type, std::move(shape), Source::kConstant};
}

TensorRecipe Ints(std::string name, const std::vector<int>& values) {
  return Ints(std::move(name), {static_cast<int>(values.size())}, values);
}

TensorRecipe IntScalar(std::string name, int value) { return Ints(std::move(name), {}, {value}); }

TensorRecipe Ints(std::string name, Shape shape, const std::vector<int>& values) {
  return Constant(std::move(name), kTfLiteInt32, std::move(shape))
      .Holding(Data::Given({values.begin(), values.end()}));
}

}  // namespace delcheck
