#include "harness/cases/case.h"

#include <fnmatch.h>

#include <utility>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

constexpr size_t kMaxInterpreters = 16;

constexpr std::pair<HostCall::Kind, const char*> kHostCallNames[] = {
    {HostCall::Kind::kGetExecutionPlan, "GetExecutionPlan"},
    {HostCall::Kind::kGetNodeAndRegistration, "GetNodeAndRegistration"},
    {HostCall::Kind::kReplaceNodeSubsets, "ReplaceNodeSubsetsWithDelegateKernels"},
    {HostCall::Kind::kPreviewPartitioning, "PreviewDelegatePartitioning"},
    {HostCall::Kind::kAcquireSubgraphContext, "AcquireSubgraphContext"},
    {HostCall::Kind::kReleaseSubgraphContext, "ReleaseSubgraphContext"},
    {HostCall::Kind::kResizeTensor, "ResizeTensor"},
    {HostCall::Kind::kAddTensors, "AddTensors"},
    {HostCall::Kind::kGetModelMetadata, "GetModelMetadata"},
};

bool InRange(int index, size_t size) { return index >= 0 && static_cast<size_t>(index) < size; }

absl::Status ValidateInputs(const Graph& graph, const std::vector<Array>& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    return InvalidInput("the model takes ", graph.inputs.size(), " input(s), but got ",
                        inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.inputs[i]];
    if (inputs[i].type != tensor.type) {
      return InvalidInput("input ", i, " is ", TypeName(inputs[i].type), ", but the model takes ",
                          TypeName(tensor.type), "; nothing is converted, so save it with astype");
    }
  }
  return absl::OkStatus();
}

}  // namespace

const char* HostCallName(HostCall::Kind call) {
  for (const auto& [kind, name] : kHostCallNames) {
    if (kind == call) return name;
  }
  return "a host call";
}

std::optional<HostCall::Kind> ParseHostCall(const std::string& name) {
  for (const auto& [kind, known] : kHostCallNames) {
    if (name == known) return kind;
  }
  return std::nullopt;
}

std::vector<Step> PlainSteps(const Model& model,
                             const std::vector<std::vector<Array>>& input_sets) {
  const Graph& graph = model.graphs.front();
  const auto fits_tensor = [&graph](const Array& input, int tensor) {
    return input.shape == graph.tensors[tensor].shape;
  };
  const auto fits_array = [](const Array& input, const Array& before) {
    return input.shape == before.shape;
  };
  std::vector<Step> steps;
  steps.reserve(kPlainSteps + input_sets.size());
  for (int set = 0; set < static_cast<int>(input_sets.size()); ++set) {
    const bool resize = set == 0 ? !absl::c_equal(input_sets[set], graph.inputs, fits_tensor)
                                 : !absl::c_equal(input_sets[set], input_sets[set - 1], fits_array);
    if (resize) steps.push_back(Step::Resize(set));
    if (set == 0) steps.push_back(Step::Apply());
    if (set == 0 || resize) steps.push_back(Step::Allocate());
    steps.push_back(Step::Invoke(set));
  }
  return steps;
}

absl::StatusOr<Case> PlannedCase::Build() const {
  absl::StatusOr<Case> test_case = build();
  if (test_case.ok()) test_case->label = label;
  return test_case;
}

std::string SuiteOf(const std::string& case_id) { return case_id.substr(0, case_id.find('/')); }

bool MatchesGlob(const std::string& glob, const std::string& case_id) {
  return fnmatch(glob.c_str(), case_id.c_str(), FNM_CASEFOLD) == 0;
}

absl::Status ValidateCase(const Case& test_case) {
  const Graph& graph = test_case.model.graphs.front();
  for (const std::vector<Array>& inputs : test_case.input_sets) {
    DELCHECK_RETURN_IF_ERROR(ValidateInputs(graph, inputs));
  }
  for (const Step& step : test_case.steps) {
    if (!InRange(step.slot, test_case.neighbours.size() + 1)) {
      return InvalidInput("there is no delegate in slot ", step.slot);
    }
    if (!InRange(step.interpreter, kMaxInterpreters)) {
      return InvalidInput("interpreters are numbered from 0 to ", kMaxInterpreters - 1);
    }
    if (!InRange(step.input_set, test_case.input_sets.size())) {
      return InvalidInput("there is no input set ", step.input_set);
    }
  }
  if (test_case.loop_start && !InRange(*test_case.loop_start, test_case.steps.size())) {
    return InvalidInput("there is no step ", *test_case.loop_start);
  }
  for (const int node : test_case.focus) {
    if (!InRange(node, graph.nodes.size())) {
      return InvalidInput("the model has no node ", node);
    }
  }
  return absl::OkStatus();
}

Case SmallestCase() {
  const Tensor tensor{{kTfLiteFloat32, {1}}};
  const Graph graph{"main", {tensor, tensor}, {{kTfLiteBuiltinNeg, {0}, {1}}}, {0}, {1}};
  Case smallest{{}, {{graph}}, {{MakeArray(tensor.type, tensor.shape, {1})}}};
  smallest.steps = PlainSteps(smallest.model, smallest.input_sets);
  return smallest;
}

PlannedCase Unbuildable(CaseLabel label, const absl::Status& why) {
  return {std::move(label), [why]() -> absl::StatusOr<Case> { return why; }};
}

}  // namespace delcheck
