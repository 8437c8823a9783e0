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

// A larger graph or tensor is there for its size, which neighbours would change.
constexpr size_t kMostNodesOfMember = 32;
constexpr int64_t kMostElementsOfMember = 1 << 20;
constexpr int64_t kMostElements = 1 << 22;

int64_t ElementsOf(const Graph& graph) {
  int64_t elements = 0;
  for (const Tensor& tensor : graph.tensors) elements += ElementCount(tensor.shape);
  return elements;
}

bool HasPlainSteps(const Case& test_case) {
  std::vector<Step> plain = {Step::Apply(), Step::Allocate()};
  for (int set = 0; set < static_cast<int>(test_case.input_sets.size()); ++set) {
    plain.push_back(Step::Invoke(set));
  }
  return absl::c_equal(plain, test_case.steps, [](const Step& a, const Step& b) {
    return a.kind == b.kind && a.slot == b.slot && a.input_set == b.input_set;
  });
}

// One shape that only a run shows would keep a static delegate from the whole batch.
bool HasFixedShapes(const Model& model) {
  TfLiteDelegate claims_nothing = {};
  claims_nothing.Prepare = [](TfLiteContext*, TfLiteDelegate*) { return kTfLiteOk; };
  const absl::StatusOr<std::unique_ptr<Interpreter>> made = Interpreter::Create(model);
  return made.ok() && (*made)->ModifyGraphWithDelegate(&claims_nothing) == kTfLiteOk;
}

bool CanShareAModel(const Case& test_case) {
  const Model& model = test_case.model;
  const Graph& graph = model.graphs.front();
  // Two members might give their variables one name.
  const auto is_resource = [](const Tensor& tensor) { return tensor.type == kTfLiteResource; };
  return model.graphs.size() == 1 && model.metadata.empty() &&
         graph.nodes.size() <= kMostNodesOfMember && ElementsOf(graph) <= kMostElementsOfMember &&
         absl::c_none_of(graph.tensors, is_resource) && !test_case.input_sets.empty() &&
         !test_case.extreme && !test_case.involves_others() && !test_case.loop_start &&
         HasPlainSteps(test_case) && HasFixedShapes(model);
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
  while (sets.size() < count) sets.push_back(sets.back());
  while (other.size() < count) other.push_back(other.back());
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

void Batch::Offer(Member member) {
  if (!CanShareAModel(member.test_case)) return;
  // Without a focus, a neighbour's claim would count for it.
  if (std::vector<int>& focus = member.test_case.focus; focus.empty()) {
    focus.resize(member.test_case.model.graphs.front().nodes.size());
    absl::c_iota(focus, 0);
  }
  Add(std::move(member));
}

void Batch::Add(Member member) {
  const Case& test_case = member.test_case;
  Graph& graph = joined_.model.graphs.front();
  const int first_node = static_cast<int>(graph.nodes.size());
  const int first_output = static_cast<int>(graph.outputs.size());
  AppendGraph(graph, test_case.model.graphs.front());
  AppendInputs(joined_.input_sets, test_case.input_sets);
  Append(joined_.focus, Shifted(test_case.focus, first_node));
  if (test_case.steps.size() > joined_.steps.size()) joined_.steps = test_case.steps;
  elements_ += ElementsOf(test_case.model.graphs.front());
  members_.push_back({std::move(member), first_node, first_output});
}

bool Batch::IsFull(size_t capacity) const {
  return size() >= capacity || elements_ >= kMostElements;
}

std::vector<size_t> Batch::places() const {
  std::vector<size_t> places;
  places.reserve(size());
  for (const Member& member : members_) places.push_back(member.place);
  return places;
}

std::vector<std::string> Batch::ids() const {
  std::vector<std::string> ids;
  for (const Joined& member : members_) ids.push_back(member.test_case.label.id);
  return ids;
}

std::pair<Batch, Batch> Batch::Halves() const {
  std::pair<Batch, Batch> halves;
  for (size_t i = 0; i < size(); ++i)
    (2 * i < size() ? halves.first : halves.second).Add(members_[i]);
  return halves;
}

Batch Batch::Without(absl::FunctionRef<bool(size_t place)> leaves) const {
  Batch rest;
  for (const Member& member : members_) {
    if (!leaves(member.place)) rest.Add(member);
  }
  return rest;
}

std::optional<Batch::Results> Batch::Judge(const Observation& observation,
                                           const Acceptance& acceptance) const {
  if (!RanToItsEnd(joined_, observation)) return std::nullopt;
  Results results;
  for (const Joined& member : members_)
    results.emplace_back(member.place,
                         JudgeCase(member.test_case, PartOf(observation, member), acceptance));
  return results;
}

Observation Batch::PartOf(const Observation& whole, const Joined& member) {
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
