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
                   kind == Kind::kMatrixProduct || kind == Kind::kJoin || kind == Kind::kComparison;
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
  first.Append(text);
  std::string previous = "x";
  for (Statement& each : first.statements) {
    each.operands.front() = previous;
    previous = each.name = "before_" + each.name;
  }
  for (Statement& each : statements) absl::c_replace(each.operands, std::string("x"), previous);
  statements.insert(statements.begin(), first.statements.begin(), first.statements.end());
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

Program LoneProgram(const std::string& head, TfLiteBuiltinOperator op, const std::string& rest) {
  const bool is_binary = Describe(op).kind == Kind::kArithmetic;
  return ParseProgram(
      absl::StrCat(head, ":", OperatorName(op), is_binary ? " c.channel " : " ", rest));
}

bool ProgramOperator::RunsIn(TfLiteType type) const {
  constexpr TfLiteBuiltinOperator kOfIntegers[] = {
      kTfLiteBuiltinAdd,       kTfLiteBuiltinSub,       kTfLiteBuiltinMul,
      kTfLiteBuiltinFloorDiv,  kTfLiteBuiltinFloorMod,  kTfLiteBuiltinSum,
      kTfLiteBuiltinReduceMax, kTfLiteBuiltinReduceMin, kTfLiteBuiltinReduceProd};
  constexpr Kind kMoveIntegers[] = {Kind::kTranspose, Kind::kJoin,   Kind::kSplit,
                                    Kind::kSlice,     Kind::kRepeat, Kind::kSelection,
                                    Kind::kComparison};
  if (kind == Kind::kLogic) return type == kTfLiteBool;
  if (!IsDiscrete(type))
    return type == kTfLiteFloat32 || types == kAll || (types == kInt8Too && type == kTfLiteInt8);
  if (kind == Kind::kReshape || kind == Kind::kChoice || op == kTfLiteBuiltinCast) return true;
  return type == kTfLiteInt32 &&
         (absl::c_linear_search(kOfIntegers, op) || absl::c_linear_search(kMoveIntegers, kind));
}

bool ProgramOperator::is_lossy() const {
  constexpr TfLiteBuiltinOperator kLossy[] = {kTfLiteBuiltinShape, kTfLiteBuiltinArgMax,
                                              kTfLiteBuiltinSign, kTfLiteBuiltinReduceProd,
                                              kTfLiteBuiltinFill};
  return kind == Kind::kComparison || kind == Kind::kLogic || absl::c_linear_search(kLossy, op);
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
      {kTfLiteBuiltinDequantize, Kind::kConversion, kAll},
      {kTfLiteBuiltinQuantize, Kind::kConversion, kAll},
      {kTfLiteBuiltinLogistic, Kind::kPointwise, kAll},
      {kTfLiteBuiltinStridedSlice, Kind::kSlice, kAll},
      {kTfLiteBuiltinMaxPool2d, Kind::kPool, kAll},
      {kTfLiteBuiltinRelu, Kind::kPointwise, kAll},
      {kTfLiteBuiltinBatchMatmul, Kind::kMatrixProduct, kInt8Too},
      {kTfLiteBuiltinSlice, Kind::kSlice, kAll},
      {kTfLiteBuiltinResizeBilinear, Kind::kResize, kAll},
      {kTfLiteBuiltinPack, Kind::kJoin, kAll},
      {kTfLiteBuiltinSoftmax, Kind::kPointwise, kAll},
      {kTfLiteBuiltinPrelu, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinAveragePool2d, Kind::kPool, kAll},
      {kTfLiteBuiltinLeakyRelu, Kind::kPointwise, kAll},
      {kTfLiteBuiltinDiv, Kind::kArithmetic, kFloat},
      {kTfLiteBuiltinTanh, Kind::kPointwise, kAll},
      {kTfLiteBuiltinHardSwish, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinShape, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinCast, Kind::kConversion, kFloat},
      {kTfLiteBuiltinSquaredDifference, Kind::kArithmetic, kInt8Too},
      {kTfLiteBuiltinSplit, Kind::kSplit, kAll},
      {kTfLiteBuiltinRsqrt, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSum, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinUnpack, Kind::kSplit, kAll},
      {kTfLiteBuiltinGelu, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinTransposeConv, Kind::kConvolution, kAll},
      {kTfLiteBuiltinResizeNearestNeighbor, Kind::kResize, kAll},
      {kTfLiteBuiltinGather, Kind::kSlice, kAll},
      {kTfLiteBuiltinMaximum, Kind::kSelection, kAll},
      {kTfLiteBuiltinMinimum, Kind::kSelection, kAll},
      {kTfLiteBuiltinExpandDims, Kind::kReshape, kAll},
      {kTfLiteBuiltinSqueeze, Kind::kReshape, kAll},
      {kTfLiteBuiltinReduceMax, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinGatherNd, Kind::kSlice, kInt8Too},
      {kTfLiteBuiltinSelectV2, Kind::kChoice, kInt8Too},
      {kTfLiteBuiltinSqrt, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinRelu6, Kind::kPointwise, kAll},
      {kTfLiteBuiltinSquare, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinExp, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinLog, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSin, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinCos, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinPow, Kind::kArithmetic, kFloat},
      {kTfLiteBuiltinArgMax, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinDynamicUpdateSlice, Kind::kSlice, kInt8Too},
      {kTfLiteBuiltinNeg, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinAbs, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinSplitV, Kind::kSplit, kAll},
      {kTfLiteBuiltinFill, Kind::kRepeat, kFloat},
      {kTfLiteBuiltinTile, Kind::kRepeat, kInt8Too},
      {kTfLiteBuiltinBroadcastTo, Kind::kRepeat, kInt8Too},
      {kTfLiteBuiltinReduceMin, Kind::kReduction, kInt8Too},
      {kTfLiteBuiltinFloorDiv, Kind::kArithmetic, kFloat},
      {kTfLiteBuiltinReduceProd, Kind::kReduction, kFloat},
      {kTfLiteBuiltinSelect, Kind::kChoice, kInt8Too},
      {kTfLiteBuiltinElu, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinReluN1To1, Kind::kPointwise, kInt8Too},
      {kTfLiteBuiltinL2Normalization, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinLogSoftmax, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinPadv2, Kind::kPad, kInt8Too},
      {kTfLiteBuiltinMirrorPad, Kind::kPad, kInt8Too},
      {kTfLiteBuiltinDepthToSpace, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinSpaceToDepth, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinFloorMod, Kind::kArithmetic, kFloat},
      {kTfLiteBuiltinFloor, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinCeil, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinRound, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinSign, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinRelu0To1, Kind::kPointwise, kFloat},
      {kTfLiteBuiltinCumsum, Kind::kReduction, kFloat},
      {kTfLiteBuiltinSpaceToBatchNd, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinBatchToSpaceNd, Kind::kResize, kInt8Too},
      {kTfLiteBuiltinLogicalAnd, Kind::kLogic, kFloat},
      {kTfLiteBuiltinLogicalOr, Kind::kLogic, kFloat},
      {kTfLiteBuiltinLogicalNot, Kind::kLogic, kFloat},
      {kTfLiteBuiltinReduceAll, Kind::kLogic, kFloat},
      {kTfLiteBuiltinReduceAny, Kind::kLogic, kFloat},
      {kTfLiteBuiltinLess, Kind::kComparison, kFloat},
      {kTfLiteBuiltinGreater, Kind::kComparison, kFloat},
      {kTfLiteBuiltinLessEqual, Kind::kComparison, kFloat},
      {kTfLiteBuiltinGreaterEqual, Kind::kComparison, kFloat},
      {kTfLiteBuiltinEqual, Kind::kComparison, kFloat},
      {kTfLiteBuiltinNotEqual, Kind::kComparison, kFloat},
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
