#include "harness/schedule/batch.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "harness/judge/case_judge.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {
namespace {

bool HasPlainSteps(const Case& test_case) {
  std::vector<Step> plain = {Step::Apply(), Step::Allocate()};
  for (int set = 0; set < static_cast<int>(test_case.input_sets.size()); ++set) {
    plain.push_back(Step::Invoke(set));
  }
  return absl::c_equal(plain, test_case.steps, [](const Step& a, const Step& b) {
    return a.kind == b.kind && a.slot == b.slot && a.input_set == b.input_set;
  });
}

// One dynamic tensor would keep a static delegate from the whole batch.
bool HasFixedShapes(const Model& model) {
  const absl::StatusOr<std::unique_ptr<Interpreter>> made = Interpreter::Create(model);
  if (!made.ok() || (*made)->AllocateTensors() != kTfLiteOk) return false;
  const TfLiteContext& context = *(*made)->context();
  return std::none_of(
      context.tensors, context.tensors + context.tensors_size,
      [](const TfLiteTensor& each) { return each.allocation_type == kTfLiteDynamic; });
}

bool CanShareAModel(const Case& test_case) {
  return test_case.model.graphs.size() == 1 && !test_case.focus.empty() &&
         !test_case.input_sets.empty() && !test_case.extreme && !test_case.involves_others() &&
         !test_case.loop_start && HasPlainSteps(test_case) && HasFixedShapes(test_case.model);
}

std::vector<int> Shifted(std::vector<int> indices, int offset) {
  for (int& index : indices) index = index < 0 ? index : index + offset;
  return indices;
}

template <typename Item>
void Append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void AppendGraph(Graph& graph, const Graph& other) {
  const int first_tensor = static_cast<int>(graph.tensors.size());
  for (Tensor tensor : other.tensors) {
    // Some delegates tell tensors apart by name.
    tensor.name += "_" + std::to_string(graph.tensors.size());
    graph.tensors.push_back(std::move(tensor));
  }
  for (Node node : other.nodes) {
    for (std::vector<int>* tensors : {&node.inputs, &node.outputs, &node.intermediates}) {
      *tensors = Shifted(*tensors, first_tensor);
    }
    graph.nodes.push_back(std::move(node));
  }
  Append(graph.inputs, Shifted(other.inputs, first_tensor));
  Append(graph.outputs, Shifted(other.outputs, first_tensor));
}

// The side with fewer sets repeats its last.
void AppendInputs(std::vector<std::vector<Array>>& sets, std::vector<std::vector<Array>> other) {
  const size_t count = std::max(sets.size(), other.size());
  sets.resize(count, sets.back());
  other.resize(count, other.back());
  for (size_t set = 0; set < count; ++set) Append(sets[set], other[set]);
}

bool RanToItsEnd(const Case& joined, const Observation& observation) {
  const size_t outputs = joined.model.graphs.front().outputs.size();
  const auto went_well = [outputs](const Step& step, const StepResult& result) {
    return result.status == kTfLiteOk && (!step.invokes() || result.outputs.size() == outputs);
  };
  return !observation.gap && FirstError(observation.findings) == nullptr &&
         absl::c_equal(joined.steps, observation.steps, went_well);
}

}  // namespace

Batch::Batch() : joined_{{kId}, {{Graph()}}, {{}}} {}

void Batch::Offer(Case member) {
  if (!CanShareAModel(member)) return;
  Graph& graph = joined_.model.graphs.front();
  const int first_node = static_cast<int>(graph.nodes.size());
  const int first_output = static_cast<int>(graph.outputs.size());
  AppendGraph(graph, member.model.graphs.front());
  AppendInputs(joined_.input_sets, member.input_sets);
  Append(joined_.focus, Shifted(member.focus, first_node));
  joined_.steps = PlainSteps(joined_.model, joined_.input_sets);
  members_.push_back({std::move(member), first_node, first_output});
}

std::vector<CaseResult> Batch::Passes(const Observation& observation,
                                      const Acceptance& acceptance) const {
  std::vector<CaseResult> passes;
  if (!RanToItsEnd(joined_, observation)) return passes;
  for (const Member& member : members_) {
    CaseResult result = JudgeCase(member.test_case, PartOf(observation, member), acceptance);
    if (result.outcome == Outcome::kPassed && result.findings.empty()) {
      passes.push_back(std::move(result));
    }
  }
  return passes;
}

Observation Batch::PartOf(const Observation& whole, const Member& member) {
  const int outputs = static_cast<int>(member.test_case.model.graphs.front().outputs.size());
  Observation part;
  for (size_t i = 0; i < member.test_case.steps.size(); ++i) {
    const StepResult& joined = whole.steps[i];
    StepResult& step =
        part.steps.emplace_back(StepResult{joined.status, joined.failed_callback, joined.claims,
                                           joined.delegated, joined.left_on_device});
    // The nodes of other members fall outside of this one's range, and so outside of its focus.
    for (Claim& claim : step.claims) claim.nodes = Shifted(claim.nodes, -member.first_node);
    if (joined.outputs.empty()) continue;
    const auto first = joined.outputs.begin() + member.first_output;
    step.outputs.assign(first, first + outputs);
  }
  return part;
}

}  // namespace delcheck
