// The operators that we support, and how each becomes an XNNPACK node.
#pragma once

#include <xnnpack.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "host.h"

namespace example {

// A node on its way into an XNNPACK subgraph, in which its tensors have been defined as values.
struct Lowering {
  const TfLiteContext& context;
  const Node& node;
  xnn_subgraph_t subgraph;
  std::array<uint32_t, 3> in;  // XNN_INVALID_VALUE_ID for an input that is left out.
  uint32_t out;

  const TfLiteTensor& input(int i) const { return context.tensors[node.inputs[i]]; }
  const TfLiteTensor& output() const { return context.tensors[node.outputs[0]]; }
};

// Which inputs XNNPACK sees, by their number. Later ones, such as paddings, are read in lowering.
enum class Inputs { kOne = 1, kTwo = 2, kImageFilterBias = 3 };

enum class Types { kFloat, kFloatAndInt8 };

struct Operator {
  TfLiteBuiltinOperator op;
  int max_version;  // A later version may bring an option that we would ignore.
  Types types;
  Inputs inputs;
  xnn_status (*lower)(const Lowering&);  // Fails for options that we cannot honour.
};

std::vector<size_t> XnnShape(const TfLiteTensor& tensor);

// Null for an operator that we do not support.
const Operator* FindOperator(int op);

}  // namespace example
