#include "suites/fuzz_cases.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "graphs/control_flow.h"
#include "graphs/random_graph.h"
#include "graphs/rewrites.h"
#include "harness/cases/reference_outputs.h"
#include "harness/cases/tidy.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

using Kind = Step::Kind;

constexpr int kInputSets = 2;
constexpr int kMostEpisodes = 4;
// The share of draws from everything, which finds what the probe missed and keeps partitions cut.
constexpr double kUnclaimedShare = 0.1;
// Larger cases have had their turn in the numeric suite, and would take most of the time here.
constexpr int64_t kMostOperandElements = 4096;
constexpr int kVariationTries = 4;

// What the case's steps may do with its graph.
struct Leeway {
  bool all_steps = true;  // If not, the host is asked only to resize and run.
  bool claims_cuts = false;
};

// Writes what an application might do. One that resizes neither swaps buffers, which would no
// longer fit, nor releases memory, for the reason that TidyScript gives.
class ScriptWriter {
 public:
  ScriptWriter(Case& test_case, const Leeway& leeway, Random& random)
      : case_(test_case), leeway_(leeway), random_(random) {}

  void Write() && {
    Begin();
    // Whatever failed after this would be put down to the neighbour.
    if (!case_.neighbours.empty()) return;
    for (int left = random_.Int(0, kMostEpisodes); left > 0; --left) AddEpisode();
    if (!leeway_.all_steps || !random_.Chance(0.1)) return;
    Add({{Kind::kRemoveDelegates}});
    Invoke();
  }

 private:
  void Add(const std::vector<Step>& steps) {
    case_.steps.insert(case_.steps.end(), steps.begin(), steps.end());
  }

  bool has_other_shapes() const { return case_.input_sets.size() > kInputSets; }

  void Invoke() {
    const int set = resized_ ? kInputSets : random_.Int(0, kInputSets - 1);
    Add({Step::Invoke(set % static_cast<int>(case_.input_sets.size()))});
  }

  void Begin() {
    resized_ = false;
    if (leeway_.all_steps && random_.Chance(0.3)) Add({Step::Restart(TensorLayout::kTightest)});
    if (leeway_.all_steps && random_.Chance(0.1)) Add({{Kind::kKeepOnDevice}});
    if (leeway_.all_steps && random_.Chance(0.2)) Add({Step::Allocate()});
    if (!case_.neighbours.empty()) Add({Step::Apply(/*slot=*/1)});
    Add({Step::Apply(), Step::Allocate()});
    Invoke();
  }

  void AddEpisode() {
    if (leeway_.all_steps && random_.Chance(0.1)) {
      Add({Step::Restart()});
      return Begin();
    }
    if (has_other_shapes() && random_.Chance(0.7)) {
      resized_ = !resized_;
      Add({Step::Resize(resized_ ? kInputSets : 0), Step::Allocate()});
    } else if (!has_other_shapes() && leeway_.all_steps && random_.Chance(0.4)) {
      Add({{random_.Chance(0.5) ? Kind::kSwapBuffers : Kind::kReleaseMemory}, Step::Allocate()});
    }
    Invoke();
  }

  Case& case_;
  const Leeway& leeway_;
  Random& random_;
  bool resized_ = false;
};

// Keeps the new input set only if the graph, which may broadcast or shrink its image, allows it.
void OfferOtherShapes(Sample& sample, Random& random) {
  const int axis = random.Int(0, 2);
  AddResizedInputs(sample, axis, random.Int(1, axis == 0 ? 3 : 12), random);
  const auto outputs = ReferenceOutputs({{}, sample.model, {sample.input_sets.back()}});
  const auto is_empty = [](const Array& output) { return output.bytes.empty(); };
  if (!outputs.ok() || absl::c_any_of(outputs->front(), is_empty)) sample.input_sets.pop_back();
}

Case Finish(Sample sample, const Leeway& leeway, Random& random) {
  if (leeway.claims_cuts) HideCuts(sample.model);
  Case test_case{{}, std::move(sample.model), std::move(sample.input_sets)};
  const int nodes = static_cast<int>(test_case.model.graphs.front().nodes.size());
  const int taken = random.Int(0, nodes - 1);
  // A fake goes first, and takes one node.
  if (random.Chance(0.05) && leeway.all_steps && nodes > 1) {
    test_case.neighbours = {{"fake:simple", {{"nodes", absl::StrCat(taken)}}}};
  }
  ScriptWriter(test_case, leeway, random).Write();
  return test_case;
}

absl::StatusOr<Case> BuildGraph(const GraphParts& parts, const Leeway& leeway, Random random) {
  DELCHECK_ASSIGN_OR_RETURN(BuiltGraph built, DrawRandomGraph(parts, random, kInputSets));
  const bool resizable = IsResizable(built.sample.model);
  MoveBoundaries(built, random);
  if (resizable && random.Chance(0.3)) {
    OfferOtherShapes(built.sample, random);
  } else if (random.Chance(0.05)) {
    WrapInIf(built.sample);
  }
  return Finish(std::move(built.sample), leeway, random);
}

// A longer product may outgrow the integers that the reference kernels hold exactly.
bool OutgrowsTheReference(const Case& test_case) {
  const Graph& graph = test_case.model.graphs.front();
  const auto is_wide = [&graph](int tensor) { return graph.tensors[tensor].type == kTfLiteInt64; };
  return absl::c_any_of(graph.outputs, is_wide) && !ReferenceOutputs(test_case).ok();
}

absl::StatusOr<Sample> BuildVariation(const OperatorCase& original, const OperatorCase& sibling,
                                      Random& random) {
  for (int i = 0; i < kVariationTries; ++i) {
    const OperatorCase varied = Vary(original, sibling, random);
    absl::StatusOr<Sample> sample = BuildSample(varied, random.Next());
    if (!sample.ok()) continue;
    // This also holds the options to the shapes, where the kernels do not.
    Case checked{{}, sample->model, sample->input_sets};
    const auto is_empty = [](const Tensor& tensor) { return ElementCount(tensor.shape) == 0; };
    if (!InferShapes(checked) && absl::c_none_of(checked.model.graphs.front().tensors, is_empty) &&
        !OutgrowsTheReference(checked)) {
      return Sample{std::move(checked.model), std::move(checked.input_sets)};
    }
  }
  return BuildSample(original, random.Next());
}

absl::StatusOr<Case> BuildOperator(const OperatorCase& original, const OperatorCase& sibling,
                                   const Leeway& leeway, Random random) {
  DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildVariation(original, sibling, random));
  if (original.op == kCutOperator || random.Chance(0.7)) return OneOperatorCase(std::move(sample));
  const std::vector<int> results = sample.model.graphs.front().outputs;
  BuiltGraph built{std::move(sample), results};
  MoveBoundaries(built, random);
  return Finish(std::move(built.sample), leeway, random);
}

}  // namespace

std::optional<FuzzId> FuzzId::Parse(const std::string& id) {
  const std::vector<std::string> parts = absl::StrSplit(id, '/');
  FuzzId parsed;
  if (parts.size() == 3 && absl::SimpleAtoi(parts[1], &parsed.seed) &&
      absl::SimpleAtoi(parts[2], &parsed.number) && parsed.Text() == id) {
    return parsed;
  }
  return std::nullopt;
}

std::string FuzzId::Text() const { return absl::StrCat("fuzz/", seed, "/", number); }

FuzzCases::FuzzCases(Profile profile, const Abilities& host)
    : profile_(std::move(profile)), all_steps_(host.lacks_steps.empty()) {}

FuzzCase FuzzCases::Plan(const FuzzId& id) {
  Random random(id.seed, id.Text());
  const bool is_graph = random.Chance(0.5) && !profile_.layer_sets.empty();
  return is_graph ? PlanGraph(id.Text(), random) : PlanOperator(id.Text(), random);
}

FuzzCase FuzzCases::PlanGraph(const std::string& id, Random random) const {
  const ClaimedLayers layer_set = random.Pick(profile_.layer_sets);
  GraphParts parts{layer_set.type, layer_set.shape, layer_set.layers};
  for (const Layer& layer : AllLayers()) {
    if (random.Chance(kUnclaimedShare) && LayerExists(layer, layer_set.type)) {
      parts.layers.push_back(&layer);
    }
  }
  const Leeway leeway{all_steps_, profile_.claims_cut_operator};
  return {{{id}, [parts, leeway, random] { return BuildGraph(parts, leeway, random); }}};
}

FuzzCase FuzzCases::PlanOperator(const std::string& id, Random random) {
  const std::vector<ClaimedCase>& claimed = profile_.claimed_cases;
  const ClaimedCase* claimed_case = claimed.empty() || random.Chance(kUnclaimedShare)
                                        ? nullptr
                                        : &claimed[random.Next() % claimed.size()];
  const TfLiteBuiltinOperator op =
      claimed_case == nullptr ? random.Pick(OperatorsWithCases()) : claimed_case->definition.op;
  const std::vector<NamedCase>& cases = OrdinaryCases(op);
  const std::string type = claimed_case == nullptr
                               ? TypeLabel(cases[random.Next() % cases.size()].definition)
                               : claimed_case->type;
  const std::string prefix = absl::StrCat(OperatorName(op), "/", type, "/");
  std::vector<const NamedCase*> of_type;
  for (const NamedCase& named : cases) {
    if (absl::StartsWith(named.name, prefix)) of_type.push_back(&named);
  }
  const NamedCase* original = random.Pick(of_type);
  const NamedCase* sibling = random.Pick(of_type);
  const Leeway leeway{all_steps_, profile_.claims_cut_operator};
  auto build = [original = original->definition, sibling = sibling->definition, leeway, random] {
    return BuildOperator(original, sibling, leeway, random);
  };
  return {{{id, OperatorName(op), type}, std::move(build)}, "numeric/" + original->name};
}

const std::vector<NamedCase>& FuzzCases::OrdinaryCases(TfLiteBuiltinOperator op) {
  std::vector<NamedCase>& cases = catalog_[op];
  if (!cases.empty()) return cases;
  const auto is_small = [](const TensorRecipe& input) {
    return ElementCount(input.shape) <= kMostOperandElements;
  };
  for (NamedCase& named : CasesOf(op, Level::kStandard)) {
    const OperatorCase& definition = named.definition;
    // The probe draws on the quick level, so each of its types keeps a case.
    const bool is_cheap =
        definition.level == Level::kQuick || absl::c_all_of(definition.inputs, is_small);
    if (is_cheap && !definition.extreme) cases.push_back(std::move(named));
  }
  return cases;
}

}  // namespace delcheck
