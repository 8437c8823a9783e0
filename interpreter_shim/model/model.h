// A model as a plain value. Copies are cheap, because they share the constants' bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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
  Shape shape_signature;              // -1 marks a dimension that may be resized. May be empty.
  std::shared_ptr<const Bytes> data;  // Set for constants only.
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
};

// "CONV_2D", or a custom operator's own name.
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

}  // namespace delcheck
