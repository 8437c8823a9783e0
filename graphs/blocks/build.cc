// From a program to a graph, and the statements that compute element by element or join tensors.
#include <algorithm>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "graphs/blocks/canvas.h"
#include "graphs/layers.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

using Kind = OperatorKind;

// A product of two such values is still far from the end of any float type but fp16.
constexpr double kMostToMultiply = 1000;

bool Broadcast(const Shape& a, const Shape& b, size_t skipped = 0) {
  for (size_t i = skipped + 1; i <= std::min(a.size(), b.size()); ++i) {
    const int first = a[a.size() - i];
    const int second = b[b.size() - i];
    if (first != second && first != 1 && second != 1) return false;
  }
  return true;
}

class StatementBuilder {
 public:
  StatementBuilder(Canvas& canvas, const Statement& statement)
      : canvas_(canvas), statement_(statement) {}

  std::vector<int> Add() {
    const auto name = absl::c_find_if(statement_.operands, IsName);
    lead_ = name == statement_.operands.end() ? 0 : name - statement_.operands.begin();
    int input = canvas_.Named(name == statement_.operands.end() ? "x" : *name);
    const TfLiteType type = canvas_.FormatOf(input).type;
    const ProgramOperator& info = Describe(op_);
    const bool is_native = info.RunsIn(type);
    if (!is_native)
      input = canvas_.WithType(input, info.kind == Kind::kLogic ? kTfLiteBool : kTfLiteFloat32);
    std::vector<int> outputs = Emit(info.kind, input);
    for (int& output : outputs) {
      if (!is_native && !IsDiscrete(type) && !IsDiscrete(canvas_.FormatOf(output).type))
        output = canvas_.WithType(output, type);
    }
    return outputs;
  }

 private:
  std::vector<int> Emit(Kind kind, int input) {
    switch (kind) {
      case Kind::kConvolution:
      case Kind::kDense:
      case Kind::kPool:
        return {AddLinear(canvas_, statement_, input)};
      case Kind::kMatrixProduct:
        return {MatrixProduct(canvas_.Within(canvas_.WithRank(input, 2, 4), kMostToMultiply))};
      case Kind::kArithmetic:
      case Kind::kSelection:
      case Kind::kComparison:
        return {Binary(canvas_.WithRank(input, 0, 4), kind == Kind::kSelection)};
      case Kind::kPointwise:
        return {Pointwise(canvas_.WithRank(
            input, 1,
            op_ == kTfLiteBuiltinSoftmax || op_ == kTfLiteBuiltinPrelu ||
                    op_ == kTfLiteBuiltinL2Normalization || op_ == kTfLiteBuiltinLogSoftmax
                ? 4
                : 5))};
      case Kind::kReduction:
        return {Reduction(canvas_.WithRank(input, 1, 4))};
      case Kind::kJoin:
        return {Join(canvas_.WithRank(input, op_ == kTfLiteBuiltinPack ? 0 : 1, 4))};
      case Kind::kConversion:
        return {Conversion(input)};
      case Kind::kLogic:
        return {Logic(canvas_.WithRank(input, 1, 4))};
      case Kind::kChoice:
        return {Choice(canvas_.WithRank(input, 1, 4))};
      default:
        return AddMovement(canvas_, statement_, input);
    }
  }

  bool Divides() const {
    return op_ == kTfLiteBuiltinDiv || op_ == kTfLiteBuiltinFloorDiv ||
           op_ == kTfLiteBuiltinFloorMod;
  }

  int NodeOfType(TfLiteType type, const Options& options, const std::vector<int>& inputs) {
    return canvas_.builder().AddNode(op_, options, inputs, {{type}}).front();
  }

  // The operand at `position`, in the type of the leading one.
  int Operand(size_t position, int lead, const Scaling& scaling = {}) {
    const std::string& text = statement_.operands[position];
    if (!IsName(text)) return canvas_.NewOperand(text, lead, scaling, Divides() && position == 1);
    if (text == statement_.operands[lead_]) return lead;
    return canvas_.WithRank(canvas_.WithType(canvas_.Named(text), canvas_.FormatOf(lead).type), 0,
                            4);
  }

  int Binary(int lead, bool shares_scale) {
    const Scaling same = shares_scale ? Scaling::LikeInput(0) : Scaling();
    const bool multiplies = op_ == kTfLiteBuiltinMul || op_ == kTfLiteBuiltinSquaredDifference;
    if (multiplies) lead = canvas_.Within(lead, kMostToMultiply);
    std::vector<int> inputs = {Operand(0, lead, same), Operand(1, lead, same)};
    int& other = inputs[1 - lead_];
    if (!Broadcast(canvas_.ShapeOf(inputs[0]), canvas_.ShapeOf(inputs[1])))
      other = canvas_.NewInput(canvas_.ShapeOf(inputs[lead_]), lead, same);
    if (shares_scale) {
      other = canvas_.WithScaleOf(other, lead);
      return canvas_.Move(op_, {}, inputs);
    }
    if (Describe(op_).kind == Kind::kComparison) return NodeOfType(kTfLiteBool, {}, inputs);
    if (Divides()) inputs[1] = canvas_.Positive(inputs[1], /*either_sign=*/true);
    if (op_ == kTfLiteBuiltinPow)
      inputs = {canvas_.Positive(canvas_.Within(inputs[0], 20)), canvas_.Within(inputs[1], 3)};
    const bool activates = op_ == kTfLiteBuiltinAdd || op_ == kTfLiteBuiltinSub ||
                           op_ == kTfLiteBuiltinMul || op_ == kTfLiteBuiltinDiv;
    // The options of all four begin with the activation.
    const Options options =
        activates ? Options(TfLiteMulParams{ActivationOf(attributes_)}) : Options();
    return canvas_.Node(op_, options, inputs, FreeScaling(attributes_));
  }

  int NewCondition(const Shape& shape) {
    return canvas_.builder().AddTensor(
        Input("condition", kTfLiteBool, shape).Holding(Data::Integers(0, 1)));
  }

  int Logic(int input) {
    if (op_ == kTfLiteBuiltinReduceAll || op_ == kTfLiteBuiltinReduceAny) return Reduction(input);
    if (op_ == kTfLiteBuiltinLogicalNot) return canvas_.Node(op_, {}, {input});
    return canvas_.Node(op_, {}, {input, NewCondition(canvas_.ShapeOf(input))});
  }

  int Choice(int input) {
    const Shape shape = canvas_.ShapeOf(input);
    const bool decides = canvas_.FormatOf(input).type == kTfLiteBool;
    const int first =
        decides ? canvas_.builder().AddTensor(Input("chosen", kTfLiteFloat32, shape)) : input;
    const int second = canvas_.NewInput(shape, first, Scaling::LikeInput(0));
    const OutputRecipe output{canvas_.FormatOf(first).type, Scaling::LikeInput(1)};
    return canvas_.builder()
        .AddNode(op_, {}, {decides ? input : NewCondition(shape), first, second}, {output})
        .front();
  }

  int MatrixProduct(int a) {
    const TfLiteBatchMatMulParams params{attributes_.Has("adjx"), attributes_.Has("adjy")};
    Shape shape = canvas_.ShapeOf(a);
    const int depth = shape[shape.size() - (params.adj_x ? 2 : 1)];
    const std::string& text = statement_.operands[1 - lead_];
    int b = IsName(text) ? canvas_.WithRank(Operand(1 - lead_, a), 2, 4) : -1;
    const Shape given = canvas_.ShapeOf(b);
    if (b < 0 || given[given.size() - (params.adj_y ? 1 : 2)] != depth ||
        !Broadcast(shape, given, 2)) {
      shape.back() = params.adj_y ? depth : attributes_.Int("n", depth);
      shape[shape.size() - 2] = params.adj_y ? attributes_.Int("n", depth) : depth;
      b = text.front() != 'c' || IsName(text)
              ? canvas_.NewInput(shape, a)
              : canvas_.builder().AddTensor(
                    Constant("weights", canvas_.FormatOf(a).type, {shape.end() - 2, shape.end()})
                        .Holding(Data::Uniform(-1, 1))
                        .Scaled(Scaling::Symmetric()));
    }
    return canvas_.Node(op_, params, {a, b}, FreeScaling(attributes_));
  }

  int Pointwise(int input) {
    switch (op_) {
      case kTfLiteBuiltinSqrt:
      case kTfLiteBuiltinRsqrt:
      case kTfLiteBuiltinLog:
        return canvas_.Node(op_, {}, {canvas_.Positive(input)});
      case kTfLiteBuiltinExp:
      case kTfLiteBuiltinSin:
      case kTfLiteBuiltinCos:
        return canvas_.Node(op_, {}, {canvas_.Within(input, 14)});
      case kTfLiteBuiltinSquare:
        return canvas_.Node(op_, {}, {canvas_.Within(input, kMostToMultiply)});
      case kTfLiteBuiltinLeakyRelu:
        return canvas_.Node(
            op_, TfLiteLeakyReluParams{static_cast<float>(attributes_.Real("alpha", 0.2))},
            {input});
      case kTfLiteBuiltinPrelu:
        return canvas_.Node(op_, {}, {input, canvas_.NewOperand("c.channel", input, {}, false)});
      case kTfLiteBuiltinSoftmax:
        return canvas_.Node(op_,
                            TfLiteSoftmaxParams{static_cast<float>(attributes_.Real("beta", 1))},
                            {input}, SquashedScaling(op_, canvas_.FormatOf(input).type));
      case kTfLiteBuiltinLogistic:
      case kTfLiteBuiltinTanh:
        return canvas_.Node(op_, {}, {input}, SquashedScaling(op_, canvas_.FormatOf(input).type));
      case kTfLiteBuiltinRelu:
      case kTfLiteBuiltinRelu6:
        if (!attributes_.Has("scale")) return canvas_.Move(op_, {}, {input});
        return canvas_.Node(op_, {}, {input}, FreeScaling(attributes_));
      default:
        return canvas_.Node(op_, PlainOptions(op_), {input});
    }
  }

  int Reduction(int input) {
    const size_t rank = canvas_.ShapeOf(input).size();
    if (op_ == kTfLiteBuiltinShape)
      return NodeOfType(kTfLiteInt32, TfLiteShapeParams{kTfLiteInt32}, {input});
    std::vector<int> axes;
    std::set<size_t> taken;
    for (const int axis : attributes_.Ints("axes", "-1")) {
      if (taken.insert(Position(AxisOf(axis, rank), rank)).second)
        axes.push_back(AxisOf(axis, rank));
    }
    if (op_ == kTfLiteBuiltinArgMax || op_ == kTfLiteBuiltinCumsum) {
      const std::vector<int> inputs = {
          input, canvas_.builder().AddTensor(IntScalar("axis", axes.front()))};
      return op_ == kTfLiteBuiltinCumsum
                 ? canvas_.Node(op_, {}, inputs)
                 : NodeOfType(kTfLiteInt32, TfLiteArgMaxParams{kTfLiteInt32}, inputs);
    }
    if (op_ == kTfLiteBuiltinReduceProd && !attributes_.Has("sizes"))
      input = canvas_.Within(input, 4);
    const bool selects = op_ == kTfLiteBuiltinReduceMax || op_ == kTfLiteBuiltinReduceMin;
    return canvas_.Node(op_, TfLiteReducerParams{attributes_.Int("keep", 1) == 1},
                        {input, canvas_.Ints("axes", axes)},
                        selects ? Scaling::LikeInput(0) : Scaling());
  }

  int Join(int lead) {
    const Shape shape = canvas_.ShapeOf(lead);
    const bool packs = op_ == kTfLiteBuiltinPack;
    const int axis = AxisOf(attributes_.Int("axis", -1), shape.size() + packs);
    const Scaling same = Scaling::LikeInput(0);
    std::vector<int> inputs;
    for (size_t i = 0; i < std::max<size_t>(statement_.operands.size(), attributes_.Int("n", 0));
         ++i) {
      const int input = i < statement_.operands.size() ? Operand(i, lead, same) : -1;
      Shape given = input < 0 ? Shape() : canvas_.ShapeOf(input);
      if (!packs && given.size() == shape.size())
        given[Position(axis, shape.size())] = shape[Position(axis, shape.size())];
      inputs.push_back(given == shape ? canvas_.WithScaleOf(input, lead)
                                      : canvas_.NewInput(shape, lead, same));
    }
    const int count = static_cast<int>(inputs.size());
    return canvas_.Move(
        op_,
        packs ? Options(TfLitePackParams{count, axis}) : Options(TfLiteConcatenationParams{axis}),
        inputs);
  }

  int Conversion(int input) {
    const TfLiteType type = canvas_.FormatOf(input).type;
    const Scaling scaling = FreeScaling(attributes_);
    if (op_ == kTfLiteBuiltinCast)
      return canvas_.WithType(input, IsDiscrete(type) ? kTfLiteFloat32 : kTfLiteInt32);
    if (op_ == kTfLiteBuiltinDequantize)
      return canvas_.WithType(IsFloat(type) ? canvas_.WithType(input, kTfLiteInt8) : input,
                              kTfLiteFloat32);
    const bool flips = attributes_.Has("unsigned") && type != kTfLiteInt16;
    const TfLiteType to = flips           ? (type == kTfLiteUInt8 ? kTfLiteInt8 : kTfLiteUInt8)
                          : IsFloat(type) ? kTfLiteInt8
                                          : type;
    return canvas_.builder().AddNode(op_, {}, {input}, {{to, scaling}}).front();
  }

  Canvas& canvas_;
  const Statement& statement_;
  const TfLiteBuiltinOperator op_ = statement_.op;
  const Attributes& attributes_ = statement_.attributes;
  size_t lead_ = 0;  // The position of the first operand that is a name.
};

}  // namespace

absl::StatusOr<Sample> BuildProgram(const Program& program, TfLiteType type, Random random,
                                    int input_sets) {
  Canvas canvas(program, type, random, input_sets);
  std::set<int> exposed;
  for (const Statement& statement : program.statements) {
    const std::vector<int> results = StatementBuilder(canvas, statement).Add();
    canvas.Name(statement.name, results);
    if (statement.attributes.Has("output")) exposed.insert(results.front());
  }
  const Graph& graph = canvas.builder().graph();
  std::set<int> read;
  for (const Node& node : graph.nodes) read.insert(node.inputs.begin(), node.inputs.end());
  for (const Node& node : graph.nodes) {
    for (const int output : node.outputs) {
      if (read.count(output) == 0) exposed.insert(output);
    }
  }
  return std::move(canvas.builder()).Finish({exposed.begin(), exposed.end()});
}

}  // namespace delcheck
