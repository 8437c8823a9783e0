#include "graphs/composites.h"

#include <cmath>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/flex_map.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

constexpr char kRmsNorm[] = "odml.rms_norm";
constexpr char kL2Norm[] = "odml.l2_norm";
constexpr char kGroupNorm[] = "odml.group_norm";
constexpr char kSwiglu[] = "odml.swiglu";
constexpr char kAttention[] = "odml.scaled_dot_product_attention";

// Spells a composite out in float operators.
class Decomposer {
 public:
  Decomposer(const CompositeCase& composite, Random random, int input_sets)
      : builder_(random, input_sets), given_(composite.attributes) {
    for (TensorRecipe operand : composite.operands) {
      shapes_.push_back(operand.shape);
      in_.push_back(builder_.AddTensor(operand.From(Source::kRuntime)));
    }
  }

  absl::StatusOr<Sample> Spell(const std::string& name) && {
    const std::map<std::string, int (Decomposer::*)()> meanings = {
        {kRmsNorm, &Decomposer::RmsNorm},
        {kL2Norm, &Decomposer::L2Norm},
        {kGroupNorm, &Decomposer::GroupNorm},
        {kSwiglu, &Decomposer::Swiglu},
        {kAttention, &Decomposer::Attention}};
    const int result = (this->*meanings.at(name))();
    return std::move(builder_).Finish({result});
  }

 private:
  int Op(TfLiteBuiltinOperator op, const std::vector<int>& inputs, const Options& options = {}) {
    return builder_.AddNode(op, options, inputs, {{}}).front();
  }
  int List(const std::vector<int>& numbers) { return builder_.AddTensor(Ints("list", numbers)); }
  int Number(double number) {
    return builder_.AddTensor(
        Constant("number", kTfLiteFloat32, {}).Holding(Data::Given({number})));
  }
  int Times(int a, int b) { return Op(kTfLiteBuiltinMul, {a, b}); }
  int Reshape(int x, const Shape& shape) { return Op(kTfLiteBuiltinReshape, {x, List(shape)}); }
  int SwapMiddleAxes(int x) { return Op(kTfLiteBuiltinTranspose, {x, List({0, 2, 1, 3})}); }
  int Reduce(TfLiteBuiltinOperator op, int x, const std::vector<int>& axes) {
    return Op(op, {x, List(axes)}, TfLiteReducerParams{true});
  }
  int LastAxis() const { return static_cast<int>(shapes_[0].size()) - 1; }

  // By the root of the sum or the mean of its squares.
  int Divided(int x, TfLiteBuiltinOperator op, const std::vector<int>& axes) {
    const int squares = Reduce(op, Times(x, x), axes);
    const int padded = Op(kTfLiteBuiltinAdd, {squares, Number(given_.Number("epsilon", 0))});
    return Times(x, Op(kTfLiteBuiltinRsqrt, {padded}));
  }

  int RmsNorm() { return Times(Divided(in_[0], kTfLiteBuiltinMean, {LastAxis()}), in_[1]); }

  int L2Norm() { return Divided(in_[0], kTfLiteBuiltinSum, {LastAxis()}); }

  int GroupNorm() {
    const Shape& image = shapes_[0];
    const auto groups = static_cast<int>(given_.Number("num_groups", 1));
    const int x = Reshape(in_[0], {image[0], image[1] * image[2], groups, image[3] / groups});
    const int centred = Op(kTfLiteBuiltinSub, {x, Reduce(kTfLiteBuiltinMean, x, {1, 3})});
    const int normed = Reshape(Divided(centred, kTfLiteBuiltinMean, {1, 3}), image);
    return Op(kTfLiteBuiltinAdd, {Times(normed, in_[1]), in_[2]});
  }

  int Swiglu() {
    Shape size = shapes_[0];
    size.back() /= 2;
    const auto half = [&](int first) {
      std::vector<int> begin(size.size());
      begin.back() = first;
      const int corner = List(begin);
      return Op(kTfLiteBuiltinSlice, {in_[0], corner, List(size)});
    };
    const int gate = half(0);
    const int gated = Times(gate, Op(kTfLiteBuiltinLogistic, {gate}));
    return Times(gated, half(size.back()));
  }

  // Each of the keys' heads serves a run of the queries' heads.
  int Attention() {
    const int batch = shapes_[0][0];
    const int tokens = shapes_[0][1];
    const int heads = shapes_[0][2];
    const int depth = shapes_[0][3];
    const int places = shapes_[1][1];
    const int groups = shapes_[1][2];
    const int rows = heads / groups * tokens;
    const int scaled = Times(in_[0], Number(given_.Number("scale", 1 / std::sqrt(depth))));
    const int queries = Reshape(SwapMiddleAxes(scaled), {batch, groups, rows, depth});
    int scores = Op(kTfLiteBuiltinBatchMatmul, {queries, SwapMiddleAxes(in_[1])},
                    TfLiteBatchMatMulParams{false, true});
    scores = Reshape(scores, {batch, heads, tokens, places});
    if (const double cap = given_.Number("logit_cap", 0); cap != 0) {
      const int capped = Op(kTfLiteBuiltinTanh, {Times(scores, Number(1 / cap))});
      scores = Times(capped, Number(cap));
    }
    if (in_.size() > 3) scores = Op(kTfLiteBuiltinAdd, {scores, in_[3]});
    const int weights = Reshape(Op(kTfLiteBuiltinSoftmax, {scores}, TfLiteSoftmaxParams{1}),
                                {batch, groups, rows, places});
    const int mixed = Op(kTfLiteBuiltinBatchMatmul, {weights, SwapMiddleAxes(in_[2])});
    return SwapMiddleAxes(Reshape(mixed, {batch, heads, tokens, depth}));
  }

  GraphBuilder builder_;
  const FlexMap given_;
  std::vector<Shape> shapes_;
  std::vector<int> in_;
};

TensorRecipe Floats(const char* name, Shape shape) {
  return Input(name, kTfLiteFloat32, std::move(shape));
}

TensorRecipe PerChannel(const char* name, const Shape& shape) {
  return Floats(name, {shape.back()}).From(Source::kConstant).Holding(Data::AwayFromZero(0.5, 2));
}

void AddNorms(std::vector<CompositeCase>& cases) {
  // The larger epsilon changes the result plainly, so a delegate must read it.
  for (const float epsilon : {1e-6F, 4.0F}) {
    const auto form = [&](const Shape& shape) {
      return absl::StrCat("in=", ShapeText(shape), ",epsilon=", epsilon);
    };
    for (const Shape& shape : {Shape{1, 8, 64}, {1, 1, 256}, {1, 5, 3, 16}, {2, 3, 10}, {7, 33}}) {
      cases.push_back({kRmsNorm,
                       form(shape),
                       FlexMap::Pack({{"epsilon", epsilon}}),
                       {Floats("x", shape), PerChannel("scale", shape)}});
      cases.push_back({kL2Norm,
                       form(shape),
                       FlexMap::Pack({{"axis", -1}, {"epsilon", epsilon}}),
                       {Floats("x", shape)}});
    }
    for (const Shape& shape : {Shape{1, 4, 5, 16}, {2, 3, 3, 12}}) {
      for (const int groups : {4, 2}) {
        cases.push_back(
            {kGroupNorm,
             absl::StrCat(form(shape), ",groups=", groups),
             FlexMap::Pack({{"channel_axis", 3}, {"epsilon", epsilon}, {"num_groups", groups}}),
             {Floats("x", shape), PerChannel("scale", shape), PerChannel("bias", shape)}});
      }
    }
  }
}

void AddAttention(std::vector<CompositeCase>& cases) {
  // Tokens, places in the cache, the queries' heads, the keys' heads, and their depth.
  constexpr int kSizes[][5] = {{8, 32, 4, 2, 16}, {1, 32, 4, 2, 16}, {5, 12, 4, 1, 16},
                               {1, 24, 3, 1, 8},  {6, 6, 2, 2, 32},  {1, 128, 8, 8, 64},
                               {3, 7, 6, 3, 10}};
  const Data mild = Data::Uniform(-1.5, 2);
  for (const auto& [tokens, places, heads, groups, depth] : kSizes) {
    const Shape queries = {1, tokens, heads, depth};
    const Shape keys = {1, places, groups, depth};
    const std::vector<TensorRecipe> operands = {
        Floats("q", queries).Holding(mild), Floats("k", keys).Holding(mild), Floats("v", keys),
        Floats("mask", {1, 1, tokens, places}).Holding(Data::Given({0, 0, -1e4, 0, -1e4}))};
    const std::string form = absl::StrCat("q=", ShapeText(queries), ",k=", ShapeText(keys));
    const float usual = 1 / std::sqrt(static_cast<float>(depth));
    cases.push_back({kAttention, form, FlexMap::Pack({{"scale", usual}}), operands});
    cases.push_back(
        {kAttention, form + ",scale=0.07", FlexMap::Pack({{"scale", 0.07F}}), operands});
    cases.push_back({kAttention, form + ",logit_cap=1.5",
                     FlexMap::Pack({{"logit_cap", 1.5F}, {"scale", usual}}), operands});
  }
}

bool FitsAttention(const std::vector<Shape>& shapes) {
  return (shapes.size() == 3 || shapes.size() == 4) &&
         absl::c_all_of(shapes, [](const Shape& shape) { return shape.size() == 4; }) &&
         shapes[1] == shapes[2] && shapes[0][2] % shapes[1][2] == 0;
}

}  // namespace

std::vector<CompositeCase> CompositeCases() {
  std::vector<CompositeCase> cases;
  AddAttention(cases);
  cases.front().level = Level::kQuick;
  const size_t first_norm = cases.size();
  AddNorms(cases);
  cases[first_norm].level = Level::kQuick;
  for (const Shape& shape : {Shape{1, 8, 128}, {1, 1, 64}, {2, 3, 10}}) {
    cases.push_back({kSwiglu,
                     "in=" + ShapeText(shape),
                     FlexMap::Pack({{"gate_size", shape.back() / 2}}),
                     {Floats("x", shape)}});
  }
  return cases;
}

absl::StatusOr<Sample> BuildComposite(const CompositeCase& composite, Random random) {
  DELCHECK_ASSIGN_OR_RETURN(Sample sample,
                            Decomposer(composite, random, /*input_sets=*/2).Spell(composite.name));
  const Graph& inner = sample.model.graphs.front();
  Graph outer = {"main"};
  Node node = {kTfLiteBuiltinStablehloComposite,
               {},
               {static_cast<int>(inner.inputs.size())},
               Options::OfComposite(composite.name, 1, composite.attributes)};
  std::vector<std::vector<Array>> input_sets(sample.input_sets.size());
  for (int i = 0; i < inner.inputs.size(); ++i) {
    node.inputs.push_back(i);
    Tensor& tensor = outer.tensors.emplace_back(inner.tensors[inner.inputs[i]]);
    if (composite.operands[i].source == Source::kConstant) {
      tensor.data = Buffer(sample.input_sets.front()[i].bytes);
      continue;
    }
    outer.inputs.push_back(i);
    for (size_t set = 0; set < input_sets.size(); ++set)
      input_sets[set].push_back(sample.input_sets[set][i]);
  }
  outer.tensors.push_back(inner.tensors[inner.outputs.front()]);
  outer.outputs = node.outputs;
  outer.nodes = {std::move(node)};
  Sample whole = {{{std::move(outer), inner}}, std::move(input_sets)};
  whole.model.graphs.back().name = composite.name + ".impl";
  return whole;
}

std::optional<Graph> MeaningOf(const Graph& graph, const Node& node) {
  if (node.op != kTfLiteBuiltinStablehloComposite || node.outputs.size() != 1) return std::nullopt;
  CompositeCase composite = {NodeName(node), "", node.options.strings().back()};
  std::vector<Shape> shapes;
  for (const int input : node.inputs) {
    if (input < 0 || graph.tensors[input].type != kTfLiteFloat32 ||
        ElementCount(graph.tensors[input].shape) == 0)
      return std::nullopt;
    composite.operands.push_back(
        Floats("operand", shapes.emplace_back(graph.tensors[input].shape)));
  }
  const bool is_norm = composite.name == kRmsNorm && shapes.size() == 2 &&
                       FlexMap(composite.attributes).Number("epsilon", 0) > 0;
  if (!is_norm && !(composite.name == kAttention && FitsAttention(shapes))) return std::nullopt;
  absl::StatusOr<Sample> sample =
      Decomposer(composite, Random(0), /*input_sets=*/1).Spell(composite.name);
  if (!sample.ok()) return std::nullopt;
  Graph& meaning = sample->model.graphs.front();
  if (meaning.tensors[meaning.outputs.front()].shape != graph.tensors[node.outputs.front()].shape)
    return std::nullopt;
  return std::move(meaning);
}

void Redecompose(Model& model, int node, Graph decomposition) {
  SetSubgraphsCalledBy(model.graphs.front().nodes[node], {static_cast<int>(model.graphs.size())});
  model.graphs.push_back(std::move(decomposition));
}

}  // namespace delcheck
