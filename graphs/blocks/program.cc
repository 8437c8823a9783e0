#include "graphs/blocks/program.h"

#include <stdexcept>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

using Kind = OperatorKind;

std::vector<std::string> WordsOf(absl::string_view text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

std::vector<int> IntsOf(absl::string_view text, char separator) {
  std::vector<int> numbers;
  for (const absl::string_view word : absl::StrSplit(text, separator))
    numbers.push_back(std::stoi(std::string(word)));
  return numbers;
}

size_t LeastOperands(Kind kind) {
  const bool two = kind == Kind::kArithmetic || kind == Kind::kSelection ||
                   kind == Kind::kMatrixProduct || kind == Kind::kJoin;
  return two ? 2 : 1;
}

}  // namespace

void Attributes::Set(const std::string& pair) {
  const size_t at = pair.find('=');
  values_[pair.substr(0, at)] = pair.substr(at + 1);
}

std::string Attributes::Text(const std::string& key, const std::string& usual) const {
  return Has(key) ? values_.at(key) : usual;
}

double Attributes::Real(const std::string& key, double usual) const {
  return Has(key) ? std::stod(values_.at(key)) : usual;
}

std::vector<int> Attributes::Ints(const std::string& key, const std::string& usual) const {
  return IntsOf(Text(key, usual), '_');
}

void Program::Append(const std::string& text) {
  for (const absl::string_view part : absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    const std::string previous = statements.empty() ? "x" : statements.back().name;
    const std::vector<std::string> words = WordsOf(part);
    const size_t at = words.front().find('=');
    Statement statement{
        at == std::string::npos ? absl::StrCat("t", statements.size()) : words[0].substr(0, at),
        ParseOperatorName(words.front().substr(at + 1)).value()};
    for (size_t i = 1; i < words.size(); ++i) {
      if (absl::StrContains(words[i], '=')) {
        statement.attributes.Set(words[i]);
      } else {
        statement.operands.push_back(words[i] == "_" ? previous : words[i]);
      }
    }
    const size_t least = LeastOperands(Describe(statement.op).kind);
    if (statement.operands.size() < least)
      statement.operands.insert(statement.operands.begin(), previous);
    statement.operands.resize(std::max(least, statement.operands.size()), "i.full");
    statements.push_back(std::move(statement));
  }
}

void Program::Prepend(const std::string& text) {
  Program first;
  first.Append("before=" + text);
  for (Statement& each : statements)
    absl::c_replace(each.operands, std::string("x"), first.statements.front().name);
  statements.insert(statements.begin(), first.statements.front());
}

std::vector<TfLiteBuiltinOperator> Program::Operators() const {
  std::vector<TfLiteBuiltinOperator> ops;
  for (const Statement& each : statements) {
    if (each.op != kCutOperator && !absl::c_linear_search(ops, each.op)) ops.push_back(each.op);
  }
  return ops;
}

Program ParseProgram(const std::string& text) {
  const size_t colon = text.find(':');
  const std::vector<std::string> words = WordsOf(absl::string_view(text).substr(0, colon));
  Program program{IntsOf(words.front(), 'x')};
  for (size_t i = 1; i < words.size(); ++i) program.attributes.Set(words[i]);
  program.Append(text.substr(colon + 1));
  return program;
}

const std::vector<ProgramOperator>& ProgramOperators() {
  constexpr auto kFloat = ProgramOperator::kFloat;
  constexpr auto kInt8Too = ProgramOperator::kInt8Too;
  constexpr auto kAll = ProgramOperator::kAll;
  static const auto* const operators = new std::vector<ProgramOperator>{
      {kTfLiteBuiltinConv2d, Kind::kConvolution, kAll},
      {kTfLiteBuiltinAdd, Kind::kArithmetic, kAll},
      {kTfLiteBuiltinMul, Kind::kArithmetic, kAll},
      {kTfLiteBuiltinReshape, Kind::kReshape, kAll},
      {kTfLiteBuiltinDepthwiseConv2d, Kind::kConvolution, kAll},
      {kTfLiteBuiltinFullyConnected, Kind::kDense, kAll},
      {kTfLiteBuiltinTranspose, Kind::kTranspose, kAll},
      {kTfLiteBuiltinConcatenation, Kind::kJoin, kAll},
      {kTfLiteBuiltinPad, Kind::kPad, kAll},
      {kTfLiteBuiltinMean, Kind::kReduction, kAll},
      {kTfLiteBuiltinSub, Kind::kArithmetic, kAll},
      {kTfLiteBuiltinLogistic, Kind::kPointwise, kAll},
      {kTfLiteBuiltinMaxPool2d, Kind::kPool, kAll},
      {kTfLiteBuiltinRelu, Kind::kPointwise, kAll},
      {kTfLiteBuiltinBatchMatmul, Kind::kMatrixProduct, kInt8Too},
      {kTfLiteBuiltinSoftmax, Kind::kPointwise, kAll},
      {kTfLiteBuiltinStridedSlice, Kind::kSlice, kAll},
      {kTfLiteBuiltinSlice, Kind::kSlice, kAll},
      {kTfLiteBuiltinAveragePool2d, Kind::kPool, kAll},
      {kTfLiteBuiltinResizeBilinear, Kind::kResize, kAll},
      {kTfLiteBuiltinQuantize, Kind::kConversion, kAll},
      {kTfLiteBuiltinDequantize, Kind::kConversion, kAll},
      {kTfLiteBuiltinDiv, Kind::kArithmetic, kFloat},
      {kTfLiteBuiltinTanh, Kind::kPointwise, kAll},
      {kTfLiteBuiltinLeakyRelu, Kind::kPointwise, kAll},
      {kTfLiteBuiltinPrelu, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinPack, Kind::kJoin, kAll},
      {kTfLiteBuiltinSplit, Kind::kSplit, kAll},
      {kTfLiteBuiltinHardSwish, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinSquaredDifference, Kind::kArithmetic, kInt8Too},
      {kTfLiteBuiltinRsqrt, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSum, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinGelu, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinTransposeConv, Kind::kConvolution, kAll},
      {kTfLiteBuiltinResizeNearestNeighbor, Kind::kResize, kAll},
      {kTfLiteBuiltinRelu6, Kind::kPointwise, kAll},
      {kTfLiteBuiltinMaximum, Kind::kSelection, kAll},
      {kTfLiteBuiltinMinimum, Kind::kSelection, kAll},
      {kTfLiteBuiltinUnpack, Kind::kSplit, kAll},
      {kTfLiteBuiltinGather, Kind::kSlice, kAll},
      {kTfLiteBuiltinSqrt, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSquare, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinNeg, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinAbs, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinExp, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinLog, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSin, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinCos, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinElu, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinReluN1To1, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinL2Normalization, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinLogSoftmax, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinReduceMax, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinExpandDims, Kind::kReshape, kAll},
      {kTfLiteBuiltinPadv2, Kind::kPad, kInt8Too},
      {kTfLiteBuiltinMirrorPad, Kind::kPad, kInt8Too},
      {kTfLiteBuiltinDepthToSpace, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinSpaceToDepth, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinTile, Kind::kRepeat, kInt8Too},
      {kTfLiteBuiltinBroadcastTo, Kind::kRepeat, kInt8Too},
      {kCutOperator, Kind::kSlice, kAll},
  };
  return *operators;
}

const ProgramOperator& Describe(TfLiteBuiltinOperator op) {
  for (const ProgramOperator& each : ProgramOperators()) {
    if (each.op == op) return each;
  }
  throw std::invalid_argument("a program cannot hold " + OperatorName(op));
}

bool IsNumber(const std::string& operand) { return !absl::ascii_isalpha(operand.front()); }

bool IsName(const std::string& operand) {
  return !IsNumber(operand) && !absl::StartsWith(operand, "c.") && !absl::StartsWith(operand, "i.");
}

}  // namespace delcheck
