// A graph that is being built from a program, and the ways to make one tensor fit another.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graphs/blocks/program.h"

namespace delcheck {

class Canvas {
 public:
  Canvas(const Program& program, TfLiteType type, Random random, int input_sets);

  GraphBuilder& builder() { return builder_; }
  Random& random() { return random_; }
  bool is_exact() const { return program_.attributes.Text("data") == "exact"; }
  bool has_fp16_constants() const { return program_.attributes.Text("constants") == "fp16"; }
  bool is_dense() const { return program_.attributes.Has("dense"); }

  // Any shape, for the -1 that the builder hands out after an error.
  TensorFormat FormatOf(int tensor) const;
  Shape ShapeOf(int tensor) const { return FormatOf(tensor).shape; }

  // One node with one output of its first input's type.
  int Node(TfLiteBuiltinOperator op, const Options& options, const std::vector<int>& inputs,
           const Scaling& scaling = {});
  // The same, for one that only moves values.
  int Move(TfLiteBuiltinOperator op, const Options& options, const std::vector<int>& inputs) {
    return Node(op, options, inputs, Scaling::LikeInput(0));
  }
  int Ints(const char* name, const std::vector<int>& values);

  // A result or a graph input, by its name.
  int Named(const std::string& name);
  void Name(const std::string& name, const std::vector<int>& tensors) { named_[name] = tensors; }
  // A number, or a new constant or input of a form, to go with `partner`.
  int NewOperand(const std::string& text, int partner, const Scaling& scaling, bool divides);
  int NewInput(const Shape& shape, int partner, const Scaling& scaling = {});

  int Reshaped(int tensor, const Shape& shape);
  int WithRank(int tensor, int least, int most);
  int WithType(int tensor, TfLiteType type, const Scaling& scaling = {});
  int WithScaleOf(int tensor, int other);
  // The same tensor if its values are so already.
  int Positive(int tensor, bool either_sign = false);
  int Within(int tensor, double reach);

  // Tensors that statements share, such as weights.
  std::map<std::string, int> shared;

 private:
  Data InputData() const;

  const Program& program_;
  const TfLiteType type_;
  Random random_;
  GraphBuilder builder_;
  // Exporters write both, and a compiler that knows the sizes does more with them.
  const bool has_open_batch_ = random_.Chance(0.3) || program_.attributes.Has("resizable");
  std::map<std::string, std::vector<int>> named_;
  int last_operand_ = -1;  // The form "altered" differs from it in the last element only.
};

// How a result is quantized where the kernel leaves that open.
Scaling FreeScaling(const Attributes& attributes);
TfLiteFusedActivation ActivationOf(const Attributes& attributes);

// Both add the statement's node, which reads `input` first, and return its outputs.
int AddLinear(Canvas& canvas, const Statement& statement, int input);
std::vector<int> AddMovement(Canvas& canvas, const Statement& statement, int input);

// An axis of that rank, still negative if it was and fits.
int AxisOf(int axis, size_t rank);
inline size_t Position(int axis, size_t rank) { return axis < 0 ? axis + rank : axis; }

}  // namespace delcheck
