// A graph in a few words, which can be varied as text and is valid whatever is varied.
//
//   1x6x6x4 data=small: m=MEAN axes=-1; SUB x m; MUL c.channel act=relu
//
// The shape is that of the inputs `x` and `y`. A statement reads the one before it unless it names
// enough operands. An operand is a name (`s.1` for a further output), a number, or a new constant
// (`c.FORM`) or input (`i.FORM`). A statement with `sizes` works on a shape, or is given one.
// Results that nothing reads are the graph's outputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "graphs/graph_builder.h"

namespace delcheck {

class Attributes {
 public:
  void Set(const std::string& pair);  // "key=value"
  bool Has(const std::string& key) const { return values_.count(key) > 0; }
  std::string Text(const std::string& key, const std::string& usual = "") const;
  double Real(const std::string& key, double usual) const;
  int Int(const std::string& key, int usual) const { return static_cast<int>(Real(key, usual)); }
  std::vector<int> Ints(const std::string& key, const std::string& usual) const;  // "1_2"

 private:
  std::map<std::string, std::string> values_;
};

struct Statement {
  std::string name;
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  std::vector<std::string> operands;
  Attributes attributes;
};

struct Program {
  Shape shape;
  Attributes attributes;
  std::vector<Statement> statements;

  // Adds statements, which are separated by semicolons.
  void Append(const std::string& text);
  // Adds a chain that reads `x`, and gives its result to all that did.
  void Prepend(const std::string& text);
  // Each once, in the order of their first use.
  std::vector<TfLiteBuiltinOperator> Operators() const;
};

// The text is our own, so a mistake in it throws.
Program ParseProgram(const std::string& text);

// One statement, with a constant for each channel if it is arithmetic.
Program LoneProgram(const std::string& head, TfLiteBuiltinOperator op,
                    const std::string& rest = "");

// The operators of one kind take the same operands and attributes.
enum class OperatorKind {
  kConvolution,
  kDense,
  kMatrixProduct,
  kPool,
  kArithmetic,  // Of two operands, which broadcast.
  kSelection,   // The same, but they share one scale.
  kPointwise,
  kReduction,
  kReshape,
  kTranspose,
  kPad,
  kJoin,
  kSplit,
  kSlice,
  kResize,
  kRepeat,
  kConversion,
  kComparison,  // Of two operands, with a bool result.
  kLogic,       // On bools.
  kChoice,      // By a condition, which is the operand if that is a bool.
};

struct ProgramOperator {
  enum Types { kFloat, kInt8Too, kAll };  // Which of the quantized ones it takes.

  // As the real runtime has it. A tensor of another type is converted first.
  bool RunsIn(TfLiteType type) const;
  // Its result tells little or nothing of its input's values.
  bool is_lossy() const;

  TfLiteBuiltinOperator op;
  OperatorKind kind;
  Types types;
};

// The most common in real models first.
const std::vector<ProgramOperator>& ProgramOperators();
const ProgramOperator& Describe(TfLiteBuiltinOperator op);

// Plain integers and truth values, which stay so until an operator needs real numbers.
inline bool IsDiscrete(TfLiteType type) { return type == kTfLiteInt32 || type == kTfLiteBool; }

bool IsNumber(const std::string& operand);
// Whether the operand is a tensor that others can read too.
bool IsName(const std::string& operand);

// Where an operand does not fit, a node is added that makes it fit, as an exporter would, or a new
// input takes its place.
absl::StatusOr<Sample> BuildProgram(const Program& program, TfLiteType type, Random random,
                                    int input_sets);

}  // namespace delcheck
