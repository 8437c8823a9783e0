#include "tests/fidelity/specimen_test_util.h"

#include <functional>
#include <memory>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/catalog.h"
#include "graphs/control_flow.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// The real kernel gives an ellipsis at least one axis, and so the output a wrong shape.
constexpr char kSetAside[] =
    "STRIDED_SLICE/float32/in=4x5,begin=0_1_0,end=0_3_4,strides=1_1_1,ellipsis_mask=1";

struct Built {
  std::string name;
  Sample sample;
};

const std::vector<Built>& BuiltCases() {
  static const std::vector<Built> built = [] {
    std::vector<Built> cases;
    for (const TfLiteBuiltinOperator op : OperatorsWithCases()) {
      for (const NamedCase& each : CasesOf(op, Level::kDeep)) {
        if (each.name == kSetAside) continue;
        cases.push_back({each.name, BuildSample(each.definition, /*seed=*/1).value()});
      }
    }
    return cases;
  }();
  return built;
}

// Those of the operator under test, which is the last node.
std::vector<int> ShapeOperands(const Graph& graph) {
  const Node& node = graph.nodes.back();
  std::vector<int> tensors;
  for (const size_t position : FindKernel(node.op)->shape_inputs) {
    if (position < node.inputs.size() && node.inputs[position] >= 0)
      tensors.push_back(node.inputs[position]);
  }
  return tensors;
}

void OpenFirstDimension(Graph& graph, const std::vector<int>& tensors) {
  for (const int index : tensors) {
    Tensor& tensor = graph.tensors[index];
    tensor.shape_signature = tensor.shape;
    if (!tensor.shape.empty()) tensor.shape_signature[0] = -1;
  }
}

void MakeInputsConstant(Graph& graph, const std::vector<Array>& values) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    graph.tensors[graph.inputs[i]].data = std::make_shared<const Bytes>(values[i].bytes);
  }
  graph.inputs.clear();
}

// A RESHAPE that changes nothing makes the constant a PersistentRo tensor.
void Fold(Graph& graph, int index) {
  const Tensor constant = graph.tensors[index];
  const int first = static_cast<int>(graph.tensors.size());
  const Array sizes = MakeArray(kTfLiteInt32, {static_cast<int>(constant.shape.size())},
                                {constant.shape.begin(), constant.shape.end()});
  graph.tensors.push_back(constant);
  graph.tensors.push_back(
      {{sizes.type, sizes.shape}, "sizes", {}, std::make_shared<const Bytes>(sizes.bytes)});
  graph.tensors[index].data = nullptr;
  graph.nodes.insert(graph.nodes.begin(), {kTfLiteBuiltinReshape, {first, first + 1}, {index}});
}

// Cases of one kind take the same path through the real `Prepare`, as far as a variation goes.
std::string KindOf(const Graph& graph) {
  const Node& node = graph.nodes.back();
  std::string kind = absl::StrCat(node.op, TypeLabel(graph, node), node.version);
  for (const int input : node.inputs) {
    if (input < 0) continue;
    const Tensor& tensor = graph.tensors[input];
    absl::StrAppend(&kind, "/", tensor.is_constant(), tensor.shape.empty(),
                    ElementCount(tensor.shape) == 0);
  }
  return kind;
}

void AddVariations(const Built& built, std::vector<SurveySpecimen>& specimens) {
  const auto add = [&](const std::string& what, const std::function<void(Graph&)>& change) {
    specimens.push_back({absl::StrCat(built.name, " with ", what), built.sample.model});
    change(specimens.back().model.graphs[0]);
  };
  add("open inputs", [](Graph& graph) { OpenFirstDimension(graph, graph.inputs); });
  add("open outputs", [](Graph& graph) { OpenFirstDimension(graph, graph.outputs); });
  add("open inputs and outputs", [](Graph& graph) {
    OpenFirstDimension(graph, graph.inputs);
    OpenFirstDimension(graph, graph.outputs);
  });
  add("outputs of no rank", [](Graph& graph) {
    for (const int output : graph.outputs) {
      if (!graph.tensors[output].quantization.per_channel()) graph.tensors[output].shape.clear();
    }
  });
  add("constant inputs",
      [&](Graph& graph) { MakeInputsConstant(graph, built.sample.input_sets[0]); });

  const Graph& original = built.sample.model.graphs[0];
  const Node& node = original.nodes.back();
  for (const int operand : ShapeOperands(original)) {
    if (!original.tensors[operand].is_constant()) continue;
    const std::string& name = original.tensors[operand].name;
    add(name + " folded", [&](Graph& graph) { Fold(graph, operand); });
    // The real kernel crashes on this one.
    if (node.op == kTfLiteBuiltinStridedSlice && operand == node.inputs[2] &&
        node.options.As<TfLiteStridedSliceParams>().offset) {
      continue;
    }
    add(name + " at run time", [&](Graph& graph) {
      graph.tensors[operand].data = nullptr;
      graph.inputs.push_back(operand);
    });
  }
}

Sample Negation() {
  const OperatorCase negation = {kTfLiteBuiltinNeg, {}, {Input("in", kTfLiteFloat32, {2})}, {{}}};
  return BuildSample(negation, /*seed=*/1).value();
}

}  // namespace

const std::vector<SurveySpecimen>& CaseSpecimens() {
  static const std::vector<SurveySpecimen> specimens = [] {
    std::vector<SurveySpecimen> all;
    for (const Built& built : BuiltCases()) all.push_back({built.name, built.sample.model});
    return all;
  }();
  return specimens;
}

std::vector<SurveySpecimen> VariedSpecimens() {
  std::vector<SurveySpecimen> specimens;
  std::set<std::string> kinds;
  for (const Built& built : BuiltCases()) {
    if (kinds.insert(KindOf(built.sample.model.graphs[0])).second) AddVariations(built, specimens);
  }
  return specimens;
}

std::vector<SurveySpecimen> OtherSpecimens() {
  std::vector<SurveySpecimen> specimens;
  const auto add = [&](const std::string& name, const std::function<void(Sample&)>& change) {
    Sample sample = Negation();
    change(sample);
    specimens.push_back({name, std::move(sample.model)});
  };
  add("IF", WrapInIf);
  add("WHILE", WrapInWhile);
  for (const char* container : {static_cast<const char*>(nullptr), "", "box"}) {
    add(absl::StrCat("a variable in the container ", container != nullptr ? container : "null"),
        [&](Sample& sample) {
          DelayThroughVariable(sample);
          for (Graph& graph : sample.model.graphs) {
            for (Node& node : graph.nodes) {
              if (node.op == kTfLiteBuiltinVarHandle)
                node.options = TfLiteVarHandleParams{container, "v"};
            }
          }
        });
  }
  for (const Bytes& options : {Bytes(), Bytes{1, 2, 3}}) {
    add(absl::StrCat("a custom operator with ", options.size(), " bytes"), [&](Sample& sample) {
      sample.model.graphs[0].nodes[0] = {kTfLiteBuiltinCustom, {0}, {1}, {}, 3, {}, "Own", options};
    });
  }
  return specimens;
}

}  // namespace delcheck
