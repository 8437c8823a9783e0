// What a graph compiler may legally do: rewrite, tile, cache and decline.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

// A float32 layer and its operands, which outlive its run.
struct Layer {
  Call call;
  std::vector<Operand> operands;
};

// A constant factor or shift for each channel goes into the weights and bias of the layer before,
// which are rounded again. A whole run of such nodes does, so the layer's own result is never used.
struct FoldsIntoWeights : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    Result& result = run.results[0];
    if (!OutputIs(run, kTfLiteFloat32)) return;
    std::optional<Layer> layer = HasWeights(run.step) ? Capture(run.call) : Folded(partition, run);
    if (!layer) return;
    if (!HasWeights(run.step)) {
      layer->call.inputs.clear();
      for (const Operand& operand : layer->operands) layer->call.inputs.push_back(&operand);
      result.values = Compute(layer->call).value()[0].values;
    }
    const bool is_linear = result.lowest == -kInfinity && result.highest == kInfinity;
    if (is_linear) layers.insert_or_assign(run.step.outputs[0], *std::move(layer));
  }

  static std::optional<Layer> Capture(const Call& call) {
    const auto is_foldable = [](const Operand* each) {
      return each != nullptr && each->is_constant && each->type == kTfLiteFloat32;
    };
    if (!is_foldable(call.optional_input(1)) || !is_foldable(call.optional_input(2))) return {};
    return Layer{call, {call.input(0), call.input(1), call.input(2)}};
  }

  std::optional<Layer> Folded(const Partition& partition, const NodeRun& run) const {
    if (!Is(run.step, {kTfLiteBuiltinMul, kTfLiteBuiltinAdd}) ||
        layers.count(run.step.inputs[0]) == 0 || partition.constants.count(run.step.inputs[1]) == 0)
      return {};
    Layer layer = layers.at(run.step.inputs[0]);
    const Operand& constant = partition.constants.at(run.step.inputs[1]);
    std::vector<double>& weights = layer.operands[1].values;
    std::vector<double>& bias = layer.operands[2].values;
    if (constant.rank() != 1 || constant.values.size() != bias.size()) return {};
    const bool scales = run.step.op == kTfLiteBuiltinMul;
    for (size_t i = 0; i < bias.size(); ++i)
      bias[i] =
          static_cast<float>(scales ? bias[i] * constant.values[i] : bias[i] + constant.values[i]);
    const bool channels_last = layer.call.op == kTfLiteBuiltinDepthwiseConv2d;
    for (size_t i = 0; scales && i < weights.size(); ++i) {
      const size_t channel = channels_last ? i % bias.size() : i / (weights.size() / bias.size());
      weights[i] = static_cast<float>(weights[i] * constant.values[channel]);
    }
    return layer;
  }

  std::map<int, Layer> layers;  // By the tensor that they compute.
};

// (x + a) + b becomes x + (a + b), and likewise for products.
struct MergesConstants : Habit {
  void BeforeNode(Partition& /*partition*/, NodeRun& run) override {
    if (!Is(run.step, {kTfLiteBuiltinAdd, kTfLiteBuiltinMul}) || !OutputIs(run, kTfLiteFloat32) ||
        !run.call.input(1).is_constant)
      return;
    const auto before = nodes.find({run.step.inputs[0], run.step.op});
    if (before != nodes.end() && before->second.second.shape == run.call.input(1).shape) {
      run.Edit(0) = before->second.first;
      std::vector<double>& values = run.Edit(1).values;
      absl::c_transform(
          values, before->second.second.values, values.begin(), [&](double b, double a) {
            return static_cast<float>(run.step.op == kTfLiteBuiltinAdd ? a + b : a * b);
          });
    }
    // The options of both begin with the activation.
    if (run.call.options.As<TfLiteMulParams>().activation == kTfLiteActNone)
      nodes[{run.step.outputs[0], run.step.op}] = {run.call.input(0), run.call.input(1)};
  }

  std::map<std::pair<int, TfLiteBuiltinOperator>, std::pair<Operand, Operand>> nodes;
};

void SumInTiles(NodeRun& run) {
  RedoSums(run, [](const std::vector<float>& terms) {
    constexpr size_t kTile = 24;
    float sum = 0;
    for (size_t first = 0; first < terms.size(); first += kTile)
      sum += absl::c_accumulate(absl::MakeSpan(terms).subspan(first, kTile), 0.0F);
    return sum;
  });
}

// A node whose operands are those of its last run gets that run's results.
struct RemembersResults : Habit {
  using Key = std::vector<std::pair<Shape, std::vector<double>>>;

  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    Key operands;
    for (const Operand* input : run.call.inputs) {
      if (input != nullptr) operands.emplace_back(input->shape, input->values);
    }
    auto& [known, results] = last[run.step.node];
    if (known == operands) run.results = results;
    known = std::move(operands);
    results = run.results;
  }

  std::map<int, std::pair<Key, std::vector<Result>>> last;  // By node.
};

struct DeclinesLongAxes : Habit {
  absl::Status OnClaim(Claim& claim) override {
    constexpr int kLongest = 3000;
    const auto is_long = [&claim](int input) {
      return input >= 0 && absl::c_any_of(ToVector(claim.context->tensors[input].dims),
                                          [](int size) { return size > kLongest; });
    };
    const auto is_declined = [&](int node) {
      const absl::StatusOr<Step> step = ReadStep(claim.context, node);
      return step.ok() && absl::c_any_of(step->inputs, is_long);
    };
    claim.nodes.erase(std::remove_if(claim.nodes.begin(), claim.nodes.end(), is_declined),
                      claim.nodes.end());
    return absl::OkStatus();
  }
};

}  // namespace

std::vector<FakeQuirk> CompilerQuirks() {
  return {
      {"tiled-sums", Make<RewritesResults<SumInTiles>>,
       "CONV_2D and FULLY_CONNECTED add up partial sums of 24 terms."},
      {"folds-into-weights", Make<FoldsIntoWeights>,
       "A float32 MUL or ADD by channel is folded into the layer before it."},
      {"merges-constants", Make<MergesConstants>,
       "Two float32 ADDs of constants become one, and so do two MULs."},
      {"remembers-results", Make<RemembersResults>,
       "A node whose operands have not changed gets its last results."},
      {"declines-long-axes", Make<DeclinesLongAxes>,
       "A node is declined if an operand has more than 3,000 elements along an axis."},
  };
}

}  // namespace delcheck::fake
