// A model as a plain value. Copies are cheap, because they share the constants' bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/options.h"
#include "interpreter_shim/model/shape.h"

namespace delcheck {

// real = scale * (stored - zero point). One entry per tensor, or one per index of `dimension`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int dimension = 0;
  // Block-wise weights have the scale 1 above, and a float16 scale for each run of this many
  // elements along the last axis. A delegate finds those in the tensor that has them as its data.
  int block_size = 0;
  Buffer block_scales;

  bool empty() const { return scales.empty(); }
  bool per_channel() const { return scales.size() > 1; }
};

// All that is needed to read a tensor's bytes as real numbers.
struct TensorFormat {
  TfLiteType type = kTfLiteFloat32;
  Shape shape;
  Quantization quantization;
};

// Left-over parameters on a float tensor do not count.
bool IsQuantized(const TensorFormat& format);

// One level of a sparse constant: dense, or compressed rows.
struct SparseDimension {
  bool compressed = false;
  int dense_size = 0;
  std::vector<int> segments;
  std::vector<int> indices;
};

struct Sparsity {
  std::vector<int> traversal_order;
  std::vector<int> block_map;
  std::vector<SparseDimension> dimensions;
};

struct Tensor : TensorFormat {
  std::string name;
  Shape shape_signature;  // -1 marks a dimension that may be resized. May be empty.
  Buffer data;            // Set for constants only.
  std::optional<Sparsity> sparsity;
  bool is_variable = false;

  bool is_constant() const { return data != nullptr; }
};

struct Node {
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  std::vector<int> inputs;  // -1 for an operand that is left out.
  std::vector<int> outputs;
  Options options;
  int version = 1;
  std::vector<int> intermediates;
  std::string custom_name;
  Bytes custom_options;
  // The fields of a file's options that we only hand on, by slot. See other_options.h.
  std::map<int, Bytes> other_options;
};

// "CONV_2D", or the own name of a custom operator or a composite.
std::string NodeName(const Node& node);

struct Graph {
  std::string name;
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;  // In execution order.
  std::vector<int> inputs;
  std::vector<int> outputs;
};

struct Signature {
  struct Port {
    std::string name;
    int tensor = 0;
  };

  std::string key;
  int graph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct Model {
  std::vector<Graph> graphs;  // The first is the primary one.
  std::vector<Signature> signatures;
  std::map<std::string, Bytes> metadata;
};

// The tensor that holds these block-wise scales, or -1.
int FindScalesTensor(const std::vector<Tensor>& tensors, const Quantization& quantization);

// Appends those that are missing, as after a node was cut out.
void AddScalesTensors(Model& model);

// Of all constants. Those that tensors share count once.
int64_t ConstantBytes(const Model& model);

}  // namespace delcheck
