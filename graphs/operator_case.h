// A test of one operator, as data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/graph_builder.h"
#include "graphs/level.h"
#include "graphs/tensor_recipe.h"
#include "interpreter_shim/model/options.h"

namespace delcheck {

struct OperatorCase {
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  Options options;
  std::vector<TensorRecipe> inputs;
  std::vector<OutputRecipe> outputs;
  Level level = Level::kStandard;
  // Huge, tiny or non-finite values, or scales that no converter writes. Failures are warnings.
  bool extreme = false;
};

// "CONV_2D/float32/in=1x5x7x3,w=4x3x3x3:const,bias=4:const,pad=same": the operator, the
// type label, and key=value for each operand, option and unusual output. Everything that is not a
// default shows, so different cases have different names. Holds no space and no glob character.
std::string CaseName(const OperatorCase& operator_case);

std::string TypeLabel(const OperatorCase& operator_case);

// The one-operator model, with data that depends only on the seed and the case's name.
absl::StatusOr<Sample> BuildSample(const OperatorCase& operator_case, uint64_t seed);

struct NamedCase {
  std::string name;  // See CaseName.
  OperatorCase definition;
};

// The same, and faster: it takes the name, and that the operands' values are valid, on trust.
absl::StatusOr<Sample> BuildSample(const NamedCase& named, uint64_t seed);

// Collects one operator's cases up to a level.
class CaseList {
 public:
  CaseList(TfLiteBuiltinOperator op, Level level) : op_(op), level_(level) {}

  TfLiteBuiltinOperator op() const { return op_; }
  Level level() const { return level_; }

  // Drops a case above the list's level. Within a type, add the most ordinary case first: other
  // suites learn from it whether the operator is claimed.
  void Add(Level level, const Options& options, std::vector<TensorRecipe> inputs,
           std::vector<OutputRecipe> outputs);
  void AddExtreme(Level level, const Options& options, std::vector<TensorRecipe> inputs,
                  std::vector<OutputRecipe> outputs);

  std::vector<OperatorCase> Take() && { return std::move(cases_); }

 private:
  TfLiteBuiltinOperator op_;
  Level level_;
  std::vector<OperatorCase> cases_;
};

}  // namespace delcheck
