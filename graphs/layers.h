// Operators in a form that fits any NHWC tensor, so that graphs can be put together from whichever
// of them a delegate claims.
#pragma once

#include <vector>

#include "graphs/graph_builder.h"

namespace delcheck {

struct Layer {
  enum Trait {
    kKeepsShape = 1 << 0,
    kResizable = 1 << 1,  // Still valid when the input's batch, height or width changes.
    kFreeScale = 1 << 2,  // Its output may be quantized in any way.
    kJoins = 1 << 3,      // Takes two tensors of one shape, however each is quantized.
    kHasWeights = 1 << 4,
  };

  // What a layer is applied to. One that takes two tensors makes a graph input if `second` is -1.
  struct Use {
    GraphBuilder& builder;
    int first;
    int second = -1;
    Source weights = Source::kConstant;
  };

  TfLiteBuiltinOperator op;
  int traits;
  int (*add)(TfLiteBuiltinOperator op, const Use& use);  // Adds one node, and returns its output.

  bool Has(int wanted) const { return (traits & wanted) == wanted; }
};

// The most widely claimed first.
const std::vector<Layer>& AllLayers();

// Null if the operator has none.
const Layer* FindLayer(TfLiteBuiltinOperator op);

// Whether the real runtime has the layer for this type.
bool LayerExists(const Layer& layer, TfLiteType type);

// The inputs of a node with weights of this shape: the layer's input, the weights and a bias.
std::vector<int> WithWeights(const Layer::Use& use, const Shape& shape, int channel_axis);

// The real kernels of LOGISTIC and SOFTMAX accept one output scale only: the one that spans [0, 1).
// For TANH it spans [-1, 1).
Scaling SquashedScaling(TfLiteBuiltinOperator op, TfLiteType type);

}  // namespace delcheck
