#include "graphs/blocks/canvas.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// The shape of an operand of this form beside one of shape `partner`.
Shape ShapeOfForm(const std::string& form, Shape partner) {
  const size_t rank = partner.size();
  if (form == "scalar" || rank == 0) return {};
  if (form == "one") return Shape(rank, 1);
  if (form == "ranked") std::fill(partner.begin(), partner.end() - 1, 1);
  if (form == "full" || form == "altered" || form == "ranked") return partner;
  if (form == "larger") {
    partner.front() = partner.front() == 1 ? 2 : partner.front();
    return partner;
  }
  if (rank > 1 && (form == "mask" || form == "cutoff")) return {partner.end() - 2, partner.end()};
  if (rank > 1 && form == "row") return {partner[rank - 2], 1};
  if (form == "plane") {
    partner.back() = 1;
    return partner;
  }
  if (rank > 1 && form == "sample") {
    std::fill(partner.begin() + 1, partner.end() - 1, 1);
    return partner;
  }
  return {partner.back()};
}

// A causal mask, in which each row keeps at least one element.
std::vector<double> Mask(const Shape& shape, double hidden) {
  std::vector<double> values(ElementCount(shape));
  const size_t width = shape.empty() ? 1 : shape.back();
  for (size_t i = 0; i < values.size(); ++i) values[i] = i % width > i / width ? hidden : 0;
  return values;
}

Data DataOfForm(const std::string& form, const Shape& shape, TfLiteType type, bool divides) {
  if (IsDiscrete(type)) return Data::Integers(2, 5);
  if (divides) return Data::AwayFromZero(0.5, 2);
  // A scale that held the usual -10000 would leave no code for anything else.
  if (form == "mask") return Data::Given(Mask(shape, IsFloat(type) ? -1e4 : -20));
  if (form == "cutoff") return Data::Given(Mask(shape, IsFloat(type) ? -1e9 : -40));
  if (form == "positive") return Data::Uniform(0.5, 2);
  if (form == "sign") return Data::AwayFromZero(0.95, 1.05);
  if (form == "pruned") return Data::Uniform(-2, 2, 0.5);
  if (form == "nearly0" || form == "nearly1") {
    std::vector<double> values(ElementCount(shape), form == "nearly1" ? 1 : 0);
    values.back() = -1.5;
    return Data::Given(std::move(values));
  }
  return Data::AwayFromZero(0.25, 2);
}

}  // namespace

Canvas::Canvas(const Program& program, TfLiteType type, Random random, int input_sets)
    : program_(program),
      type_(type),
      random_(random),
      builder_(Random(random_.Next()), input_sets) {}

TensorFormat Canvas::FormatOf(int tensor) const {
  if (tensor < 0) return {kTfLiteFloat32, {1, 1, 1, 1}};
  return builder_.graph().tensors[tensor];
}

int Canvas::Node(TfLiteBuiltinOperator op, const Options& options, const std::vector<int>& inputs,
                 const Scaling& scaling) {
  return builder_.AddNode(op, options, inputs, {{FormatOf(inputs.front()).type, scaling}}).front();
}

int Canvas::Ints(const char* name, const std::vector<int>& values) {
  return builder_.AddTensor(delcheck::Ints(name, values));
}

Data Canvas::InputData() const {
  const std::string data = program_.attributes.Text("data");
  if (data == "exact" && IsFloat(type_)) return Data::Integers(-3, 4);
  if (data == "small") return Data::Uniform(-1, 1.5);
  if (data == "tiny") return Data::Uniform(-0.002, 0.003);
  if (data == "large") return Data::Uniform(-300, 450);
  if (data == "offset") return Data::Uniform(98, 102);
  if (data == "positive") return Data::Uniform(0, 6);
  if (data == "negative") return Data::Uniform(-6, -0.5);
  if (data == "bright") return Data::Uniform(5, 6);
  if (data == "sparse") return Data::Uniform(0, 6, 0.1);
  return {};
}

int Canvas::Named(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '.');
  std::vector<int>& tensors = named_[parts.front()];
  if (tensors.empty()) {
    const bool is_constant = name == "x" && program_.attributes.Text("input") == "const";
    tensors = {builder_.AddTensor(Input(name, type_, program_.shape)
                                      .From(is_constant ? Source::kConstant : Source::kRuntime)
                                      .Holding(name == "x" && program_.attributes.Has("poles")
                                                   ? Data::Given({0})
                                                   : InputData()))};
  }
  return tensors[parts.size() == 1 ? 0 : std::stoul(parts[1]) % tensors.size()];
}

int Canvas::NewOperand(const std::string& text, int partner, const Scaling& scaling, bool divides) {
  const TensorFormat format = FormatOf(partner);
  TensorRecipe recipe = Constant("operand", format.type, {}).Scaled(scaling);
  if (IsNumber(text)) {
    const double value = std::stod(text);
    const bool is_zero = IsDiscrete(format.type) ? std::abs(value) < 1 : value == 0;
    recipe.data = Data::Given({divides && is_zero ? 4 : value});
  } else {
    const std::string form = text.substr(2);
    recipe.shape = ShapeOfForm(form, format.shape);
    recipe.data = DataOfForm(form, recipe.shape, format.type, divides);
    if (text.front() == 'i') recipe.source = Source::kRuntime;
    if (text.front() == 'c' && has_fp16_constants() && form != "cutoff")
      recipe.source = Source::kFp16;
    if (form == "altered" && last_operand_ >= 0 && ShapeOf(last_operand_) == recipe.shape &&
        !divides) {
      std::vector<double> values = builder_.ValuesOf(last_operand_);
      values.back() = -values.back();
      recipe.data = Data::Given(std::move(values));
    }
  }
  return last_operand_ = builder_.AddTensor(recipe, {partner});
}

int Canvas::NewInput(const Shape& shape, int partner, const Scaling& scaling) {
  return builder_.AddTensor(
      Input("other", FormatOf(partner).type, shape).Holding(InputData()).Scaled(scaling),
      {partner});
}

int Canvas::Reshaped(int tensor, const Shape& shape) {
  Shape written = shape;
  if (has_open_batch_) written.front() = -1;
  return Move(kTfLiteBuiltinReshape, {}, {tensor, Ints("shape", written)});
}

int Canvas::WithRank(int tensor, int least, int most) {
  Shape shape = ShapeOf(tensor);
  const size_t rank = shape.size();
  while (shape.size() < least) shape.insert(shape.begin(), 1);
  for (; shape.size() > most; shape.erase(shape.begin())) shape[1] *= shape[0];
  return shape.size() == rank ? tensor : Reshaped(tensor, shape);
}

int Canvas::WithType(int tensor, TfLiteType type, const Scaling& scaling) {
  if (FormatOf(tensor).type == type) return tensor;
  const TfLiteType from = FormatOf(tensor).type;
  if (IsDiscrete(from) ? IsFloat(type) || IsDiscrete(type) : IsFloat(from) && IsDiscrete(type)) {
    const int input = IsFloat(from) ? Within(tensor, 1000) : tensor;
    return builder_.AddNode(kTfLiteBuiltinCast, TfLiteCastParams{from, type}, {input}, {{type}})
        .front();
  }
  if (IsDiscrete(type)) return WithType(WithType(tensor, kTfLiteFloat32), type);
  const auto op = IsFloat(type) ? kTfLiteBuiltinDequantize : kTfLiteBuiltinQuantize;
  // The real runtime lacks some direct conversions.
  if (!IsFloat(type)) tensor = WithType(tensor, kTfLiteFloat32);
  return builder_.AddNode(op, {}, {tensor}, {{type, scaling}}).front();
}

int Canvas::WithScaleOf(int tensor, int other) {
  const Quantization has = FormatOf(tensor).quantization;
  const Quantization wanted = FormatOf(other).quantization;
  if (wanted.empty() || (has.scales == wanted.scales && has.zero_points == wanted.zero_points))
    return tensor;
  return Node(kTfLiteBuiltinQuantize, {}, {tensor},
              Scaling::Given(wanted.scales.front(), wanted.zero_points.front()));
}

int Canvas::Positive(int tensor, bool either_sign) {
  // A divisor may have come near zero by cancelling, and then rounding could change its sign.
  constexpr double kLeastDivisor = 5e-4;
  const auto is_fine = [either_sign](double x) {
    return either_sign ? std::abs(x) > kLeastDivisor : x > 1e-12;
  };
  if (program_.attributes.Has("poles") || absl::c_all_of(builder_.ValuesOf(tensor), is_fine))
    return tensor;
  tensor = Within(tensor, 100);
  const int square = Node(kTfLiteBuiltinMul, {}, {tensor, tensor});
  return Node(
      kTfLiteBuiltinAdd, {},
      {square, NewOperand(IsDiscrete(FormatOf(square).type) ? "1" : "0.5", square, {}, false)});
}

int Canvas::Within(int tensor, double reach) {
  double most = 0;
  for (const double value : builder_.ValuesOf(tensor)) most = std::max(most, std::abs(value));
  if (most > reach && FormatOf(tensor).type == kTfLiteInt32)
    return WithType(Within(WithType(tensor, kTfLiteFloat32), reach), kTfLiteInt32);
  if (most <= reach || !IsFloat(FormatOf(tensor).type)) return tensor;
  const int factor = builder_.AddTensor(
      Constant("factor", kTfLiteFloat32, {}).Holding(Data::Given({reach / 2 / most})));
  return Node(kTfLiteBuiltinMul, {}, {tensor, factor});
}

Scaling FreeScaling(const Attributes& attributes) {
  const std::string scale = attributes.Text("scale");
  return Scaling::Stretched(scale == "tight" ? 0.4 : scale == "loose" ? 3 : 1);
}

TfLiteFusedActivation ActivationOf(const Attributes& attributes) {
  const std::string name = attributes.Text("act");
  if (name == "relu") return kTfLiteActRelu;
  return name == "relu6" ? kTfLiteActRelu6 : name == "relu1" ? kTfLiteActReluN1To1 : kTfLiteActNone;
}

int AxisOf(int axis, size_t rank) {
  const int count = static_cast<int>(rank);
  return axis >= -count && axis < count ? axis : count - 1;
}

}  // namespace delcheck
