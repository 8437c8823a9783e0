// A decoder as today's exporters write one, with random int8 weights, of any size.
#pragma once

#include <cmath>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "graphs/composites.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/flex_map.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {

// Their real values have this RMS.
inline Tensor RandomWeights(int rows, int columns, double rms, Random& random) {
  Bytes codes(size_t{1} * rows * columns + sizeof(uint64_t));
  for (size_t i = 0; i + sizeof(uint64_t) < codes.size(); i += sizeof(uint64_t)) {
    const uint64_t eight = random.Next() | 0x0101010101010101;  // Odd, so never -128.
    std::memcpy(&codes[i], &eight, sizeof(eight));
  }
  codes.resize(codes.size() - sizeof(uint64_t));
  Tensor weights;
  weights.type = kTfLiteInt8;
  weights.shape = {rows, columns};
  weights.quantization.zero_points.resize(rows);
  for (int row = 0; row < rows; ++row)
    weights.quantization.scales.push_back(static_cast<float>(rms / 74 * random.Real(0.8, 1.2)));
  weights.data = Buffer(std::move(codes));
  return weights;
}

struct DecoderSizes {
  int layers = 2;
  int width = 64;
  int hidden = 96;
  int vocabulary = 50;
  int heads = 4;
  int cache = 24;
  int prefill = 4;
};

class DecoderBuilder {
 public:
  explicit DecoderBuilder(const DecoderSizes& sizes) : sizes_(sizes) {}

  Model Build() && {
    model_.graphs.resize(2);
    AddSignature(0, absl::StrCat("prefill_", sizes_.prefill), sizes_.prefill);
    AddSignature(1, "decode", 1);
    return std::move(model_);
  }

 private:
  void AddSignature(int index, const std::string& key, int tokens) {
    graph_ = {key};
    signature_ = {key, index};
    tokens_ = tokens;
    next_weights_ = 0;
    const int ids = Input("tokens", {kTfLiteInt32, {1, tokens}});
    const int positions = Input("input_pos", {kTfLiteInt32, {tokens}});
    mask_ = Input("mask", {kTfLiteFloat32, {1, 1, tokens, sizes_.cache}});
    const int first =
        Add(kTfLiteBuiltinSlice, {positions, List({0}), List({1})}, {1}, {}, kTfLiteInt32);
    corner_ =
        Add(kTfLiteBuiltinConcatenation, {List({0}), first, List({0, 0})}, {4}, {}, kTfLiteInt32);
    const int table = Weights(sizes_.vocabulary, sizes_.width, 1);
    int x =
        Add(kTfLiteBuiltinEmbeddingLookup, {Reshape(ids, {tokens}), table}, {tokens, sizes_.width});
    x = Reshape(x, {1, tokens, sizes_.width});
    for (int layer = 0; layer < sizes_.layers; ++layer) {
      x = Pointwise(kTfLiteBuiltinAdd, {x, Attend(Norm(x), layer)});
      x = Pointwise(kTfLiteBuiltinAdd, {x, FeedForward(Norm(x))});
    }
    Output("logits", Dense(Norm(x), sizes_.vocabulary));
    model_.graphs[index] = graph_;
    model_.signatures.push_back(signature_);
  }

  int Attend(int x, int layer) {
    const int depth = sizes_.width / sizes_.heads;
    const int groups = sizes_.heads / 2;
    std::vector<int> operands = {
        Reshape(Dense(x, sizes_.width), {1, tokens_, sizes_.heads, depth})};
    for (const char* kind : {"k", "v"}) {
      const std::string name = absl::StrCat("kv_cache_", kind, "_", layer);
      const Shape shape = {1, sizes_.cache, groups, depth};
      const int cache = Input(name, {kTfLiteFloat32, shape});
      const int update = Reshape(Dense(x, groups * depth), {1, tokens_, groups, depth});
      operands.push_back(Add(kTfLiteBuiltinDynamicUpdateSlice, {cache, update, corner_}, shape));
      Output(name, operands.back());
    }
    operands.push_back(mask_);
    const int mixed = Composite("odml.scaled_dot_product_attention", "scale",
                                1 / std::sqrt(static_cast<float>(depth)), operands);
    return Dense(Reshape(mixed, {1, tokens_, sizes_.width}), sizes_.width);
  }

  int FeedForward(int x) {
    const int gate = Dense(x, sizes_.hidden);
    const int open =
        Pointwise(kTfLiteBuiltinMul, {gate, Pointwise(kTfLiteBuiltinLogistic, {gate})});
    return Dense(Pointwise(kTfLiteBuiltinMul, {open, Dense(x, sizes_.hidden)}), sizes_.width);
  }

  int Norm(int x) {
    const Array scale =
        MakeArray(kTfLiteFloat32, {sizes_.width}, std::vector<double>(sizes_.width, 0.9));
    return Composite("odml.rms_norm", "epsilon", 1e-6F,
                     {x, AppendConstant(graph_, scale, "scale")});
  }

  int Composite(const char* name, const char* key, float value, const std::vector<int>& operands) {
    const Options options = Options::OfComposite(name, static_cast<int>(model_.graphs.size()),
                                                 FlexMap::Pack({{key, value}}));
    const int result =
        Add(kTfLiteBuiltinStablehloComposite, operands, ShapeOf(operands[0]), options);
    model_.graphs.push_back(*MeaningOf(graph_, graph_.nodes.back()));
    return result;
  }

  int Dense(int x, int units) {
    const int depth = ShapeOf(x).back();
    return Add(kTfLiteBuiltinFullyConnected, {x, Weights(units, depth, 1 / std::sqrt(depth)), -1},
               {1, tokens_, units},
               TfLiteFullyConnectedParams{kTfLiteActNone, kTfLiteFullyConnectedWeightsFormatDefault,
                                          true, true, kTfLiteFloat32});
  }

  // The signatures share them.
  int Weights(int rows, int columns, double rms) {
    if (next_weights_ == weights_.size())
      weights_.push_back(RandomWeights(rows, columns, rms, random_));
    graph_.tensors.push_back(weights_[next_weights_++]);
    return static_cast<int>(graph_.tensors.size()) - 1;
  }

  Shape ShapeOf(int tensor) const { return graph_.tensors[tensor].shape; }
  int List(const std::vector<int>& numbers) {
    return AppendConstant(graph_,
                          MakeArray(kTfLiteInt32, {static_cast<int>(numbers.size())},
                                    {numbers.begin(), numbers.end()}),
                          "list");
  }
  int Reshape(int x, const Shape& shape) {
    const TfLiteType type = graph_.tensors[x].type;
    return Add(kTfLiteBuiltinReshape, {x, List(shape)}, shape, {}, type);
  }
  int Pointwise(TfLiteBuiltinOperator op, const std::vector<int>& inputs) {
    return Add(op, inputs, ShapeOf(inputs[0]));
  }

  int Add(TfLiteBuiltinOperator op, const std::vector<int>& inputs, const Shape& shape,
          const Options& options = {}, TfLiteType type = kTfLiteFloat32) {
    const int output = AppendTensor(graph_, {type, shape}, "inner");
    graph_.nodes.push_back({op, inputs, {output}, options});
    return output;
  }

  int Input(const std::string& name, const TensorFormat& format) {
    signature_.inputs.push_back(
        {name, graph_.inputs.emplace_back(AppendTensor(graph_, format, name))});
    return graph_.inputs.back();
  }

  void Output(const std::string& name, int tensor) {
    signature_.outputs.push_back({name, graph_.outputs.emplace_back(tensor)});
  }

  const DecoderSizes sizes_;
  Random random_{1};
  Model model_;
  std::vector<Tensor> weights_;
  size_t next_weights_ = 0;
  Graph graph_;
  Signature signature_;
  int tokens_ = 0;
  int mask_ = 0;
  int corner_ = 0;
};

inline Model Decoder(const DecoderSizes& sizes = {}) { return DecoderBuilder(sizes).Build(); }

// One node that reads a large constant: FULLY_CONNECTED, or GATHER with a DEQUANTIZE behind it.
inline Model OneLargeConstant(TfLiteBuiltinOperator op, int rows, int columns) {
  Random random(1);
  Graph graph = {"main", {RandomWeights(rows, columns, 1 / std::sqrt(columns), random)}};
  const bool gathers = op == kTfLiteBuiltinGather;
  graph.inputs = {AppendTensor(
      graph,
      gathers ? TensorFormat{kTfLiteInt32, {16}} : TensorFormat{kTfLiteFloat32, {1, columns}},
      "in")};
  graph.outputs = {
      AppendTensor(graph, {kTfLiteFloat32, gathers ? Shape{16, columns} : Shape{1, rows}}, "out")};
  graph.nodes = {{op, {graph.inputs[0], 0, -1}, graph.outputs}};
  if (!gathers) return {{graph}};
  const Quantization one_scale = graph.tensors[0].quantization = {{0.01F}, {0}};
  const int found = AppendTensor(graph, {kTfLiteInt8, {16, columns}, one_scale}, "found");
  graph.nodes = {{op, {0, graph.inputs[0]}, {found}},
                 {kTfLiteBuiltinDequantize, {found}, graph.outputs}};
  return {{graph}};
}

}  // namespace delcheck
