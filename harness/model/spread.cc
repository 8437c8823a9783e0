#include "harness/model/spread.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "harness/judge/oracle.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// In each noisy run, the chance that an error points upward. Legal errors may all lean one way.
constexpr double kUpwardChances[] = {0.5, 1, 0, 0.5};

// A noisy run already has the largest legal error in every element, so this only covers the luck of
// the signs. It matters for a tensor of a few elements, whose RMS is no average.
constexpr double kMargin = 4;

// Over the elements that the reference has finite.
double RmsDistance(const std::vector<double>& reference, const std::vector<double>& other) {
  if (reference.size() != other.size()) return kInfinity;
  double squares = 0;
  for (size_t i = 0; i < reference.size(); ++i) {
    if (std::isfinite(reference[i]))
      squares += (other[i] - reference[i]) * (other[i] - reference[i]);
  }
  if (std::isnan(squares)) return kInfinity;
  return squares == 0 ? 0 : std::sqrt(squares / static_cast<double>(reference.size()));
}

std::vector<double> RealValues(const Tensor& tensor, const Array& array) {
  const TensorFormat format = {array.type, array.shape, tensor.quantization};
  return LoadOperand(format, array.bytes.data(), /*is_constant=*/false).values;
}

// Moves each element by its whole error radius. Returns whether all radii were finite.
bool AddNoise(Operand& operand, double upward_chance, Random& random) {
  const bool whole_numbers = !IsFloat(operand.type) && !IsQuantized(operand);
  bool bounded = true;
  for (size_t i = 0; i < operand.radii.size(); ++i) {
    double& value = operand.values[i];
    const double radius = operand.radii[i];
    bounded = bounded && std::isfinite(radius);
    // Another index may be out of range, and another sign outside the next operator's domain.
    if (!std::isfinite(radius) || whole_numbers) continue;
    const double moved = value + (random.Chance(upward_chance) ? radius : -radius);
    value = value >= 0 ? std::max(moved, 0.0) : moved;
  }
  operand.radii = {};
  return bounded;
}

// Whether the smallest change of an input can change the result by a whole step.
bool Jumps(const Model& model, const Graph& graph, const Node& node) {
  for (const int callee : SubgraphsCalledBy(node)) {
    const Graph& called = model.graphs[callee];
    const auto jumps = [&](const Node& inner) { return Jumps(model, called, inner); };
    if (std::any_of(called.nodes.begin(), called.nodes.end(), jumps)) return true;
  }
  if (FindKernel(node.op) == nullptr) return false;
  constexpr TfLiteBuiltinOperator kSteps[] = {
      kTfLiteBuiltinFloor,    kTfLiteBuiltinCeil,     kTfLiteBuiltinRound,    kTfLiteBuiltinSign,
      kTfLiteBuiltinFloorDiv, kTfLiteBuiltinFloorMod, kTfLiteBuiltinFakeQuant};
  const auto is_real = [&graph](int tensor) {
    return tensor >= 0 &&
           (IsFloat(graph.tensors[tensor].type) || IsQuantized(graph.tensors[tensor]));
  };
  const auto is_discrete = [&graph](int tensor) { return !IsFloat(graph.tensors[tensor].type); };
  if (node.op == kTfLiteBuiltinShape ||
      std::none_of(node.inputs.begin(), node.inputs.end(), is_real)) {
    return false;
  }
  return std::count(std::begin(kSteps), std::end(kSteps), node.op) > 0 ||
         std::any_of(node.outputs.begin(), node.outputs.end(), is_discrete) ||
         TypeLabel(graph, node) == "dynamic-range";
}

}  // namespace

Spread::Spread(const TracedGraph& traced, const Arithmetic& arithmetic, uint64_t seed)
    : traced_(traced),
      arithmetic_(arithmetic),
      random_(seed, "spread"),
      distances_(traced.graph().tensors.size()) {}

double Spread::Share(int tensor, const Array& actual) {
  const Array& reference = traced_.value(tensor);
  if (reference.type == kTfLiteNoType || actual == reference) return 0;
  if (actual.type != reference.type || actual.shape != reference.shape ||
      actual.bytes.size() != reference.bytes.size()) {
    return kInfinity;
  }
  const Tensor& format = traced_.graph().tensors[tensor];
  const double distance = RmsDistance(RealValues(format, reference), RealValues(format, actual));
  if (distance == 0) return 0;
  while (!(distance < kMargin * distances_[tensor]) && runs_ < std::size(kUpwardChances)) {
    AddNoisyRun();
  }
  return std::isinf(distances_[tensor]) ? 0 : distance / (kMargin * distances_[tensor]);
}

bool Spread::IsConclusive(int last) const {
  const std::vector<int> nodes = traced_.Prefix(last);
  return all_bounded_ && std::none_of(nodes.begin(), nodes.end(), [this](int node) {
           return Jumps(traced_.model(), traced_.graph(), traced_.graph().nodes[node]);
         });
}

void Spread::AddNoisyRun() {
  const double upward_chance = kUpwardChances[runs_++];
  const auto alter = [&](Operand& result) {
    if (!AddNoise(result, upward_chance, random_)) all_bounded_ = false;
  };
  const auto watch = [this](int tensor, const Operand& noisy) {
    const Array& traced = traced_.value(tensor);
    if (traced.type == kTfLiteNoType) return;
    const std::vector<double> reference = RealValues(traced_.graph().tensors[tensor], traced);
    distances_[tensor] = std::max(distances_[tensor], RmsDistance(reference, noisy.values));
  };
  const Case& whole = traced_.Whole();
  const absl::Status ran =
      Oracle::RunWithHooks(whole.model, arithmetic_, whole.input_sets.front(), {alter, watch});
  if (!ran.ok()) all_bounded_ = false;
}

}  // namespace delcheck
