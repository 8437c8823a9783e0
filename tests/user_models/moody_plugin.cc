// The simple fake with a defect that depends on a node's surroundings in a model. Its option `does`
// picks the defect, and the others are the fake's own.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

#include "interpreter_shim/abi/plugin.h"
#include "simple_delegate/fake_options.h"
#include "simple_delegate/habit.h"

namespace delcheck::fake {
namespace {

int Position(const Partition& partition, const NodeRun& run) {
  const auto is_it = [&run](const Step& step) { return step.node == run.step.node; };
  const std::vector<Step>& steps = partition.steps;
  return static_cast<int>(std::find_if(steps.begin(), steps.end(), is_it) - steps.begin());
}

bool Always(const Partition& /*partition*/, const NodeRun& /*run*/) { return true; }

bool IsNamed(const Partition& partition, const NodeRun& run) {
  const char* name = partition.tensor(run.step.outputs.front()).name;
  return name != nullptr && std::string(name) == "cursed";
}

bool HasMagicWeight(const Partition& /*partition*/, const NodeRun& run) {
  const Operand* weights = run.call.optional_input(1);
  return weights != nullptr && weights->values.front() == 0.8125;
}

bool Unpacks(const Partition& /*partition*/, const NodeRun& run) {
  return run.step.op == kTfLiteBuiltinDequantize;
}

// Its partition holds every node before it.
bool EndsChain(const Partition& partition, const NodeRun& run) {
  return Position(partition, run) == run.step.node;
}

// Its partition holds all but one of the nodes before it.
bool IsCrowded(const Partition& partition, const NodeRun& run) {
  return Position(partition, run) + 1 >= run.step.node;
}

bool FollowsStranger(const Partition& partition, const NodeRun& run) {
  return Position(partition, run) > 0 && partition.RuntimeInputs().size() > 1;
}

// Its partition is deeper than any window.
bool IsDeep(const Partition& partition, const NodeRun& run) {
  constexpr int kDepth = 11;
  return Position(partition, run) >= kDepth && EndsChain(partition, run);
}

// As well, its result stays inside the partition.
bool IsDeepAndHidden(const Partition& partition, const NodeRun& run) {
  const std::vector<int>& outputs = partition.outputs;
  return IsDeep(partition, run) &&
         std::count(outputs.begin(), outputs.end(), run.step.outputs.front()) == 0;
}

bool SeesSpike(const Partition& /*partition*/, const NodeRun& run) {
  constexpr double kSpike = 50;
  const std::vector<double>& values = run.call.input(0).values;
  return *std::max_element(values.begin(), values.end()) > kSpike;
}

template <int kGoodRuns, bool kCrashes = false>
struct TiresOfRunning : Habit {
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    if (++runs[run.step.node] <= kGoodRuns) return;
    if (kCrashes) std::abort();
    for (double& value : run.results.front().values) value = 0;
  }
  std::map<int, int> runs;
};

template <bool (*kApplies)(const Partition&, const NodeRun&)>
struct Negates : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    if (!kApplies(partition, run)) return;
    for (double& value : run.results.front().values) value = -value;
  }
};

struct CrashesAtEndOfChain : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    if (EndsChain(partition, run)) std::abort();
  }
};

// Declines batches and strides, and says so for the batches.
struct IsPicky : Habit {
  absl::Status OnClaim(Claim& claim) override {
    TfLiteContext* context = claim.context;
    context->ReportError(context, "moody delegate, version 2");
    const auto declines = [context](int node) {
      const Step step = *ReadStep(context, node);
      const TfLiteIntArray& dims = *context->tensors[step.inputs.front()].dims;
      if (dims.data[0] > 1) context->ReportError(context, "no <batches> in node #%d", node);
      return dims.data[0] > 1 || (step.op == kTfLiteBuiltinMaxPool2d &&
                                  step.options.As<TfLitePoolParams>().stride_width > 1);
    };
    std::vector<int>& nodes = claim.nodes;
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), declines), nodes.end());
    return absl::OkStatus();
  }
};

absl::StatusOr<DelegatePtr> Create(const FakeOptions& options) {
  const std::map<std::string, HabitFactory> habits = {
      {"name", Make<Negates<IsNamed>>},           {"weight", Make<Negates<HasMagicWeight>>},
      {"unpack", Make<Negates<Unpacks>>},         {"chain", Make<Negates<EndsChain>>},
      {"crowd", Make<Negates<IsCrowded>>},        {"stranger", Make<Negates<FollowsStranger>>},
      {"hidden", Make<Negates<IsDeepAndHidden>>}, {"tire", Make<TiresOfRunning<1>>},
      {"late", Make<TiresOfRunning<4>>},          {"late-crash", Make<TiresOfRunning<4, true>>},
      {"spike", Make<Negates<SeesSpike>>},        {"negate", Make<Negates<Always>>},
      {"crash", Make<CrashesAtEndOfChain>},       {"decline", Make<IsPicky>}};
  if (options.empty() || habits.count(options.front().second) == 0) {
    return absl::InvalidArgumentError("the first option must name a defect");
  }
  absl::StatusOr<FakeConfig> config = ParseFakeOptions({options.begin() + 1, options.end()});
  if (!config.ok()) return config.status();
  config->habits.push_back(habits.at(options.front().second));
  return ToDelegatePtr(SimpleDelegate::FromConfig(*std::move(config)));
}

}  // namespace
}  // namespace delcheck::fake

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  return delcheck::fake::CreateForPlugin(delcheck::fake::Create, keys, values, count, report_error);
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) { delcheck::fake::Destroy(delegate); }
