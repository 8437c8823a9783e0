// The statements that slide a window or have weights.
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/blocks/canvas.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// Along one axis of an image.
struct Window {
  int size = 1;
  int stride = 1;
  int dilation = 1;

  int reach() const { return (size - 1) * dilation + 1; }
};

class Linear {
 public:
  Linear(Canvas& canvas, const Statement& statement, int input)
      : canvas_(canvas),
        statement_(statement),
        input_(is_dense() ? canvas.WithRank(input, 2, 4) : canvas.WithRank(input, 4, 4)) {}

  int Add() {
    if (is_dense()) return AddDense();
    const bool pools = Describe(statement_.op).kind == OperatorKind::kPool;
    const Window h = WindowOf("h", shape_[1], pools ? 2 : 3);
    const Window w = WindowOf("w", shape_[2], pools ? 2 : 3);
    const bool is_valid =
        attributes_.Text("pad") == "valid" && h.reach() <= shape_[1] && w.reach() <= shape_[2];
    const TfLitePadding padding = is_valid ? kTfLitePaddingValid : kTfLitePaddingSame;
    const TfLiteFusedActivation act = ActivationOf(attributes_);
    if (pools) {
      return canvas_.Move(statement_.op,
                          TfLitePoolParams{padding, w.stride, h.stride, w.size, h.size, act},
                          {input_});
    }
    if (statement_.op == kTfLiteBuiltinDepthwiseConv2d) {
      const int multiplier = attributes_.Int("multiplier", 1);
      return Finish(TfLiteDepthwiseConvParams{padding, w.stride, h.stride, multiplier, act,
                                              w.dilation, h.dilation},
                    Operands({1, h.size, w.size, shape_[3] * multiplier}, 3));
    }
    const int filters = attributes_.Int("n", shape_[3]);
    const int groups = attributes_.Int("groups", 1);
    const bool is_grouped = shape_[3] % groups == 0 && filters % groups == 0;
    std::vector<int> operands =
        Operands({filters, h.size, w.size, shape_[3] / (is_grouped ? groups : 1)}, 0);
    if (statement_.op == kTfLiteBuiltinConv2d)
      return Finish(TfLiteConvParams{padding, w.stride, h.stride, act, w.dilation, h.dilation},
                    operands);
    const auto grown = [is_valid](int size, const Window& window) {
      return size * window.stride + (is_valid ? std::max(window.size - window.stride, 0) : 0);
    };
    const Shape out = {shape_[0], grown(shape_[1], h), grown(shape_[2], w), filters};
    return Finish(TfLiteTransposeConvParams{padding, w.stride, h.stride, act},
                  {canvas_.Ints("shape", out), operands[1], input_, operands[2]});
  }

 private:
  bool is_dense() const { return statement_.op == kTfLiteBuiltinFullyConnected; }

  bool is_fp16() const {
    return attributes_.Text("weights", canvas_.has_fp16_constants() ? "fp16" : "") == "fp16";
  }

  // A size of 0 is the whole axis.
  Window WindowOf(const std::string& axis, int extent, int usual_size) const {
    const auto read = [&](const std::string& key, int usual) {
      return attributes_.Int(key + axis, attributes_.Int(key, usual));
    };
    const int size = read("k", usual_size);
    return {size == 0 ? extent : size, read("s", 1), read("d", 1)};
  }

  int AddDense() {
    TfLiteFullyConnectedParams params{ActivationOf(attributes_)};
    params.keep_num_dims = attributes_.Int("keep", 1) == 1 && shape_.size() > 2;
    if (type_ == kTfLiteInt16) params.quantized_bias_type = kTfLiteInt64;
    const Shape shape = {attributes_.Int("n", shape_.back()), shape_.back()};
    if (attributes_.Text("bias") == "none")
      return Finish(params, {input_, WeightsTensor(shape, 0), -1});
    return Finish(params, Operands(shape, 0));
  }

  int Finish(const Options& options, const std::vector<int>& inputs) {
    // As when calibration never saw the layer active. The other types' kernels would overflow.
    const bool is_minute = attributes_.Text("scale") == "minute" && type_ == kTfLiteInt8;
    const Scaling scaling = is_minute ? Scaling::Stretched(1e-5) : FreeScaling(attributes_);
    return canvas_.builder().AddNode(statement_.op, options, inputs, {{type_, scaling}}).front();
  }

  // Few weights of a channel are not zero, because the bound of a chain grows with the sum of their
  // magnitudes. Statements that name the same `w` draw the same ones.
  std::vector<double> Weights(const Shape& shape, int axis, const std::string& name) {
    const std::string kind = attributes_.Text("weights");
    const auto channels = static_cast<size_t>(shape[axis]);
    std::vector<double> values(ElementCount(shape));
    const size_t depth = values.size() / channels;
    const auto at = [&](size_t channel, size_t i) -> double& {
      return values[axis == 0 ? channel * depth + i : i * channels + channel];
    };
    const bool is_dense = canvas_.is_dense() || kind == "dense" || kind == "positive";
    const size_t count = kind == "shuffle" ? 1 : is_dense ? depth : IsFloat(type_) ? 6 : 3;
    const double gain = 1.5 / std::sqrt(static_cast<double>(std::min(count, depth)));
    Random random(Random(canvas_.random()).Next(), name);
    const bool is_whole = canvas_.is_exact() && IsFloat(type_);
    const bool is_positive = kind == "positive";
    const bool shuffles = kind == "shuffle";
    for (size_t channel = 0; channel < channels; ++channel) {
      if (kind == "dead" && channel % 3 == 1) continue;
      for (size_t i = 0; i < count; ++i) {
        const double sign = is_positive || random.Chance(0.5) ? 1 : -1;
        if (shuffles) {
          at(channel, (channel + 1) % depth) = sign;
        } else {
          at(channel, count >= depth ? i % depth : random.Next() % depth) =
              sign * (is_whole ? random.Int(1, 2) : gain * random.Real(0.3, 1));
        }
      }
    }
    if (kind == "altered") values.back() = values.back() > 0 ? -gain : gain;
    if (kind == "doubled") {
      for (double& value : values) value *= 2;
    }
    return values;
  }

  int WeightsTensor(const Shape& shape, int axis) {
    const std::string kind = attributes_.Text("weights");
    const std::string name = attributes_.Text("w", statement_.name);
    const auto [entry, is_new] =
        canvas_.shared.try_emplace(absl::StrCat(name, kind, ShapeText(shape), TypeName(type_)));
    if (!is_new) return entry->second;

    const bool is_legacy = type_ == kTfLiteUInt8;
    Scaling scaling = Scaling::PerChannel(axis);
    scaling.narrowest = kind == "faint" ? 1e-4 : kind == "shuffle" ? 1 : 0.25;
    if (kind == "tensorwise" || (is_dense() && kind != "channelwise" && kind != "faint"))
      scaling = Scaling::Symmetric();
    const Source source = is_fp16()                             ? Source::kFp16
                          : kind == "sparse" && IsFloat(type_)  ? Source::kSparse
                          : kind == "runtime" && IsFloat(type_) ? Source::kRuntime
                                                                : Source::kConstant;
    return entry->second = canvas_.builder().AddTensor(
               Constant("weights", IsFloat(type_) || is_legacy ? type_ : kTfLiteInt8, shape)
                   .From(source)
                   .Holding(Data::Given(Weights(shape, axis, kind == "other" ? name + kind : name)))
                   .Scaled(is_legacy ? Scaling() : scaling));
  }

  // No converter writes a bias that overflows the sum.
  double MostBias(int weights) const {
    if (IsFloat(type_) || weights < 0) return HUGE_VAL;
    const std::vector<float> scales = canvas_.FormatOf(weights).quantization.scales;
    return 0x1p29 * canvas_.FormatOf(input_).quantization.scales.front() *
           *absl::c_min_element(scales);
  }

  // The input, the weights and the bias.
  std::vector<int> Operands(const Shape& shape, int axis) {
    std::vector<int> operands = {input_, WeightsTensor(shape, axis)};
    const std::string kind = attributes_.Text("bias");
    const std::string name = attributes_.Text("w", statement_.name) + kind;
    // A quantized bias depends on the input's scale.
    const auto [entry, is_new] = canvas_.shared.try_emplace(
        absl::StrCat(name, "/", operands[1], "/", IsFloat(type_) ? 0 : input_));
    if (is_new) {
      const double reach = std::min(kind == "none"    ? 0.0
                                    : kind == "large" ? 30
                                                      : 1,
                                    MostBias(operands[1]));
      const TfLiteType wide = type_ == kTfLiteInt16 ? kTfLiteInt64 : kTfLiteInt32;
      Random random(Random(canvas_.random()).Next(), name + "bias");
      std::vector<double> values(shape[axis]);
      const bool is_exact = canvas_.is_exact();
      for (double& value : values)
        value = is_exact ? random.Int(-2, 2) : random.Real(-reach, reach);
      entry->second =
          canvas_.builder().AddTensor(Constant("bias", IsFloat(type_) ? type_ : wide, {shape[axis]})
                                          .From(is_fp16() ? Source::kFp16 : Source::kConstant)
                                          .Holding(Data::Given(std::move(values)))
                                          .Scaled(Scaling::Bias(1)),
                                      operands);
    }
    operands.push_back(entry->second);
    return operands;
  }

  Canvas& canvas_;
  const Statement& statement_;
  const Attributes& attributes_ = statement_.attributes;
  const int input_;
  const Shape shape_ = canvas_.ShapeOf(input_);
  const TfLiteType type_ = canvas_.FormatOf(input_).type;
};

}  // namespace

int AddLinear(Canvas& canvas, const Statement& statement, int input) {
  return Linear(canvas, statement, input).Add();
}

}  // namespace delcheck
