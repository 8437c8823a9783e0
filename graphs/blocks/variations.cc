#include "graphs/blocks/variations.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

using Kind = OperatorKind;

// Operators that a pattern may take for one another.
constexpr std::pair<TfLiteBuiltinOperator, const char*> kLookAlikes[] = {
    {kTfLiteBuiltinAdd, "SUB"},
    {kTfLiteBuiltinSub, "ADD"},
    {kTfLiteBuiltinMul, "DIV"},
    {kTfLiteBuiltinDiv, "MUL"},
    {kTfLiteBuiltinMaximum, "MINIMUM"},
    {kTfLiteBuiltinMinimum, "MAXIMUM"},
    {kTfLiteBuiltinMean, "SUM"},
    {kTfLiteBuiltinSum, "MEAN"},
    {kTfLiteBuiltinRelu, "RELU6"},
    {kTfLiteBuiltinRelu6, "RELU"},
    {kTfLiteBuiltinLogistic, "TANH"},
    {kTfLiteBuiltinRsqrt, "SQRT"},
    {kTfLiteBuiltinPad, "PADV2"},
    {kTfLiteBuiltinPad, "MIRROR_PAD"},
    {kTfLiteBuiltinMaxPool2d, "AVERAGE_POOL_2D"},
    {kTfLiteBuiltinAveragePool2d, "MAX_POOL_2D"},
    {kTfLiteBuiltinResizeBilinear, "RESIZE_NEAREST_NEIGHBOR"},
};

std::string AttributeChanges(const Statement& statement, bool is_quantized) {
  const std::string rescaled = is_quantized ? " scale=tight scale=loose" : "";
  const std::string weighted = absl::StrCat(
      " act=none act=relu act=relu6 bias=none bias=large weights=dead", rescaled,
      is_quantized ? " weights=faint weights=tensorwise" : " weights=runtime weights=fp16");
  switch (Describe(statement.op).kind) {
    case Kind::kConvolution:
      return absl::StrCat(
          "k=1 k=2 k=3 kw=1 s=1 s=2 sw=2 pad=same pad=valid ",
          statement.op == kTfLiteBuiltinTransposeConv ? "" : "d=2 ",
          statement.op == kTfLiteBuiltinConv2d ? "groups=2 " : "",
          statement.op == kTfLiteBuiltinDepthwiseConv2d ? "multiplier=2" : "n=1 n=3", weighted);
    case Kind::kDense:
      return absl::StrCat("keep=0 n=1 n=3", weighted, is_quantized ? " weights=channelwise" : "");
    case Kind::kMatrixProduct:
      return "adjx=1 adjy=1" + rescaled;
    case Kind::kPool:
      return "k=1 k=3 k=0 kw=1 s=1 s=2 pad=same pad=valid act=relu act=relu6";
    case Kind::kArithmetic:
      if (Describe(statement.op).types == ProgramOperator::kFloat &&
          statement.op != kTfLiteBuiltinDiv)
        return "";
      return "act=none act=relu act=relu6" + rescaled;
    case Kind::kPointwise:
      if (statement.op == kTfLiteBuiltinSoftmax) return "beta=0.5 beta=2";
      if (statement.op == kTfLiteBuiltinLeakyRelu) return "alpha=-0.5 alpha=0 alpha=1.5";
      return statement.op == kTfLiteBuiltinRelu || statement.op == kTfLiteBuiltinRelu6 ? rescaled
                                                                                       : "";
    case Kind::kReduction:
      if (statement.op == kTfLiteBuiltinShape) return "";
      if (statement.op == kTfLiteBuiltinReduceProd) return "axes=-2 axes=0 keep=0";
      return "axes=-1 axes=-2 axes=1 axes=0 axes=1_2 axes=2_3 axes=1_2_3 keep=0 keep=1";
    case Kind::kReshape:
      if (statement.op == kTfLiteBuiltinSqueeze) return "";
      if (statement.op == kTfLiteBuiltinExpandDims) return "axis=0 axis=-1";
      return "to=0_1_2_3 to=0_3_1_2 to=0_12_3 to=0_1_23 to=012_3 to=0_r to=0_1_r_n2";
    case Kind::kTranspose:
      return "perm=0_1_2_3 perm=0_2_1_3 perm=0_3_1_2 perm=0_2_3_1 perm=0_1_3_2 perm=1_0_2_3";
    case Kind::kPad:
      return "pads=0_0_0_1_0_1_0_0 pads=0_0_1_0_1_0_0_0 pads=0_0_1_1_1_1_0_0 pads=0_0_2_0_0_1_0_0 "
             "pads=0_0_2_2_2_2_0_0 pads=0_0_1_1_0_0_0_0 pads=0_0_1_1_1_1_1_2 pads=0_1_1_1_1_1_0_0 "
             "pads=0_0_0_0_0_0_0_2";
    case Kind::kJoin:
    case Kind::kSplit:
      return "axis=0 axis=1 axis=2 axis=-1 n=3";
    case Kind::kSlice:
      if (statement.op == kCutOperator || statement.op == kTfLiteBuiltinGatherNd) return "";
      return absl::StrCat(
          "axis=0 axis=1 axis=2 axis=-1 axis=1_2 from=0 from=2 from=half to=-1",
          statement.op == kTfLiteBuiltinStridedSlice ? " step=1 step=2 shrink=1" : "");
    case Kind::kResize:
      if (statement.op != kTfLiteBuiltinResizeBilinear &&
          statement.op != kTfLiteBuiltinResizeNearestNeighbor)
        return "f=3";
      return "by=0 by=3 by=-2 centers=corners centers=none";
    case Kind::kRepeat:
      return statement.op == kTfLiteBuiltinTile ? "axis=0 axis=1 f=3" : "";
    case Kind::kConversion:
      return statement.op == kTfLiteBuiltinQuantize ? "scale=tight scale=loose unsigned=1" : "";
    default:
      return "";
  }
}

// Of the operand at `position`, which is "a" or "b" in a change.
void AddOperandChanges(const Statement& statement, size_t position, bool is_quantized,
                       std::vector<std::string>& changes) {
  const std::string& operand = statement.operands[position];
  const std::string& other = statement.operands[1 - position];
  const Kind kind = Describe(statement.op).kind;
  std::vector<std::string> others;
  if (IsName(operand)) {
    if (IsName(other)) others = {"y", other};
  } else if (kind == Kind::kMatrixProduct || kind == Kind::kJoin) {
    others = {"c.full", "i.full", other};
  } else {
    others = {"0",         "1",         "-1",       "2",        "-0.5",     "1e-06",
              "c.one",     "c.channel", "c.row",    "c.full",   "c.larger", "c.nearly0",
              "c.nearly1", "c.pruned",  "i.scalar", "i.sample", "i.plane"};
    if (!is_quantized) others.emplace_back("-100000");  // Past the end of fp16.
    if (IsNumber(operand)) others.push_back(absl::StrCat(std::stod(operand) * 1.25));
    if (operand == "c.mask") others.insert(others.end(), {"c.cutoff", "i.mask"});
  }
  for (const std::string& each : others) {
    const std::string change = absl::StrCat(position == 0 ? "a=" : "b=", each);
    if (each != operand && !absl::c_linear_search(changes, change)) changes.push_back(change);
  }
}

void Change(Statement& statement, const std::string& change) {
  const std::pair<std::string, std::string> pair = absl::StrSplit(change, '=');
  const auto& [key, value] = pair;
  if (key == "op") {
    statement.op = ParseOperatorName(value).value();
  } else if (key == "a" || key == "b") {
    statement.operands[key == "b"] = value;
  } else if (key == "operands") {
    std::swap(statement.operands[0], statement.operands[1]);
  } else {
    statement.attributes.Set(change);
  }
}

// Another reader of the statement's result, and a cut that ends the partition there.
void AddReader(Program& program, size_t index, const std::string& how) {
  std::vector<Statement>& all = program.statements;
  const std::string name = all[index].name;
  if (how == "output") return all[index].attributes.Set("output=1");
  if (how == "cpu") return program.Append("REVERSE_V2 " + name);
  if (how == "last") return program.Append("ADD " + all.back().name + " " + name);
  Program reader;
  reader.Append(how == "first" ? absl::StrCat("aside=MUL ", name, " c.channel")
                               : absl::StrCat(name, "=REVERSE_V2 ", name));
  all.insert(all.begin() + static_cast<int>(index) + 1, reader.statements.front());
}

}  // namespace

std::string Variation::Label() const {
  if (statement < 0) return change;
  return absl::StrCat(in_copy ? "copy=" : "node=", statement, ",", change);
}

void Variation::ApplyTo(Program& program) const {
  if (statement < 0) {
    program.attributes.Set(change);
    // Or nothing would be left to run.
    if (change == "input=const") program.Append("ADD y");
  } else if (absl::StartsWith(change, "read=")) {
    AddReader(program, statement, change.substr(change.find('=') + 1));
  } else if (!in_copy) {
    Change(program.statements[statement], change);
  } else {
    Statement copy = program.statements[statement];
    copy.attributes.Set("w=" + copy.attributes.Text("w", copy.name));
    copy.name = "copy";
    Change(copy, change);
    program.statements.push_back(std::move(copy));
  }
}

std::vector<std::string> ChangesOf(const Statement& statement, bool is_quantized) {
  std::vector<std::string> changes;
  for (const absl::string_view change :
       absl::StrSplit(AttributeChanges(statement, is_quantized), ' ', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(change, '=');
    const char* usual = pair.first == "act" ? "none" : pair.first == "pad" ? "same" : "";
    if (statement.attributes.Text(pair.first, pair.first == "s" ? "1" : usual) != pair.second)
      changes.emplace_back(change);
  }
  if (statement.operands.size() < 2) return changes;
  for (const size_t position : {0, 1})
    AddOperandChanges(statement, position, is_quantized, changes);
  if (statement.operands[0] != statement.operands[1]) changes.emplace_back("operands=swapped");
  return changes;
}

std::vector<Variation> VariationsOf(const Program& program, bool is_quantized) {
  std::vector<Variation> all;
  const int count = static_cast<int>(program.statements.size());
  for (int i = 0; i < count; ++i) {
    const Statement& statement = program.statements[i];
    const Kind kind = Describe(statement.op).kind;
    const bool has_weights = kind == Kind::kConvolution || kind == Kind::kDense;
    // A lone node is the numeric suite's, so its changes go to a copy that may be merged with it.
    for (std::string& change : ChangesOf(statement, is_quantized))
      all.push_back({i, std::move(change), count == 1});
    for (const auto& [op, other] : kLookAlikes) {
      if (op == statement.op) all.push_back({i, absl::StrCat("op=", other), count == 1});
    }
    if (has_weights || count == 1) all.push_back({i, "same=1", true});
    for (const char* weights : {"weights=other", "weights=altered", "weights=doubled"}) {
      if (has_weights && count == 1) all.push_back({i, weights, true});
    }
    for (const char* how : {"output", "cpu", "first", "last", "cut"}) {
      if (i + 1 < count && statement.op != kCutOperator)
        all.push_back({i, absl::StrCat("read=", how)});
    }
  }
  for (const char* change : {"data=tiny", "data=large", "data=offset", "data=positive",
                             "data=negative", "data=sparse", "input=const"}) {
    all.push_back({-1, change});
  }
  if (!is_quantized) all.push_back({-1, "constants=fp16"});
  return all;
}

}  // namespace delcheck
