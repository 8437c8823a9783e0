#include "tests/fidelity/scenario_test_util.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/random.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/model/control_edges.h"

namespace delcheck {
namespace {

constexpr int kRows = 3;

// What a model may hold beside arithmetic. Each is rare enough to leave many plain graphs.
struct Features {
  bool folding = false;
  bool dynamic = false;
  bool custom = false;
  bool variables = false;
  bool control_flow = false;
};

// Grows one graph of float32 matrices. It uses only operators whose real kernels add no tensors.
class GraphMaker {
 public:
  GraphMaker(Model& model, Random& random, Features features = {})
      : model_(model),
        random_(random),
        features_(features),
        index_(static_cast<int>(model.graphs.size())) {
    model.graphs.emplace_back();
  }

  void MakePrimary() {
    for (int i = random_.Int(1, 2); i > 0; --i)
      matrices_.push_back(Input(kTfLiteFloat32, {kRows, kColumns}));
    if (features_.variables) InitializeVariable();
    Grow(random_.Int(1, 9));
    Output(matrices_.back());
    for (int i = random_.Int(0, 2); i > 0; --i) Output(random_.Pick(matrices_));
  }

 private:
  Graph& graph() { return model_.graphs[index_]; }

  int Add(TfLiteType type, const Shape& shape) {
    Tensor tensor;
    tensor.type = type;
    tensor.shape = shape;
    graph().tensors.push_back(tensor);
    return static_cast<int>(graph().tensors.size()) - 1;
  }

  int Input(TfLiteType type, const Shape& shape) {
    const int tensor = Add(type, shape);
    if (type == kTfLiteFloat32 && random_.Chance(0.3))
      graph().tensors[tensor].shape_signature = {-1, kColumns};
    graph().inputs.push_back(tensor);
    return tensor;
  }

  int Constant(TfLiteType type, const Shape& shape, const std::vector<double>& values) {
    const int tensor = Add(type, shape);
    graph().tensors[tensor].data = std::make_shared<Bytes>(MakeArray(type, shape, values).bytes);
    return tensor;
  }

  void Output(int tensor) {
    std::vector<int>& outputs = graph().outputs;
    if (std::count(outputs.begin(), outputs.end(), tensor) == 0) outputs.push_back(tensor);
  }

  void AddNode(TfLiteBuiltinOperator op, std::vector<int> inputs, std::vector<int> outputs,
               Options options = {}) {
    graph().nodes.push_back({op, std::move(inputs), std::move(outputs), std::move(options)});
  }

  int Apply(TfLiteBuiltinOperator op, std::vector<int> inputs, TfLiteType type = kTfLiteFloat32,
            const Shape& shape = {kRows, kColumns}, Options options = {}) {
    const int output = Add(type, shape);
    AddNode(op, std::move(inputs), {output}, std::move(options));
    return output;
  }

  int AnyMatrix() { return random_.Chance(0.5) ? matrices_.back() : random_.Pick(matrices_); }

  // A row to broadcast: a constant, an fp16 constant, or a product that `prepare` folds.
  int Row() {
    const std::vector<double> values = {1.0 * random_.Int(1, 3), 2};
    if (random_.Chance(0.4)) {
      const int row =
          Apply(kTfLiteBuiltinDequantize, {Constant(kTfLiteFloat16, {kColumns}, values)},
                kTfLiteFloat32, {kColumns});
      graph().nodes.back().version = 3;
      return row;
    }
    const int row = Constant(kTfLiteFloat32, {kColumns}, values);
    return features_.folding ? Apply(kTfLiteBuiltinMul, {row, row}, kTfLiteFloat32, {kColumns})
                             : row;
  }

  int Arithmetic() {
    if (random_.Chance(0.2)) return Apply(kTfLiteBuiltinNeg, {AnyMatrix()});
    if (random_.Chance(0.3)) return Apply(kTfLiteBuiltinMul, {AnyMatrix(), Row()});
    // Drawn apart, because compilers evaluate arguments in different orders.
    const TfLiteBuiltinOperator op = random_.Chance(0.5) ? kTfLiteBuiltinAdd : kTfLiteBuiltinSub;
    return Apply(op, {AnyMatrix(), AnyMatrix()});
  }

  int Reshape() {
    const int source = AnyMatrix();
    const int shape = random_.Chance(0.5) ? Constant(kTfLiteInt32, {2}, {-1, kColumns})
                                          : Apply(kTfLiteBuiltinShape, {source}, kTfLiteInt32, {2},
                                                  TfLiteShapeParams{kTfLiteInt32});
    return Apply(kTfLiteBuiltinReshape, {source, shape});
  }

  int Handle() {
    return Apply(kTfLiteBuiltinVarHandle, {}, kTfLiteResource, {},
                 TfLiteVarHandleParams{"", "state"});
  }

  void InitializeVariable() {
    GraphMaker init(model_, random_);
    init.AddNode(kTfLiteBuiltinAssignVariable, {init.Handle(), init.Row()}, {});
    AddNode(kTfLiteBuiltinCallOnce, {}, {}, TfLiteCallOnceParams{init.index_});
  }

  int UseVariable() {
    const int handle = Handle();
    const int row = Apply(kTfLiteBuiltinReadVariable, {handle}, kTfLiteFloat32, {kColumns});
    AddNode(kTfLiteBuiltinAssignVariable,
            {handle, Apply(kTfLiteBuiltinNeg, {row}, kTfLiteFloat32, {kColumns})}, {});
    return Apply(kTfLiteBuiltinAdd, {AnyMatrix(), row});
  }

  // A subgraph that takes two matrices and computes one from them.
  GraphMaker Callee(bool counts) {
    Features features;
    features.folding = features_.folding;
    GraphMaker callee(model_, random_, features);
    if (counts) callee.Input(kTfLiteInt32, {1});
    for (int i = 0; i < 2; ++i)
      callee.matrices_.push_back(callee.Input(kTfLiteFloat32, {kRows, kColumns}));
    callee.Grow(random_.Int(1, 3));
    return callee;
  }

  int AddRow() {
    const int paddings = Constant(kTfLiteInt32, {2, 2}, {0, 1, 0, 0});
    return Apply(kTfLiteBuiltinPad, {matrices_.back(), paddings}, kTfLiteFloat32,
                 {kRows + 1, kColumns});
  }

  int If() {
    std::vector<int> branches;
    for (int i = 0; i < 2; ++i) {
      GraphMaker branch = Callee(/*counts=*/false);
      branch.Output(features_.dynamic && i == 1 ? branch.AddRow() : branch.matrices_.back());
      branches.push_back(branch.index_);
    }
    return Apply(kTfLiteBuiltinIf, {Input(kTfLiteBool, {1}), AnyMatrix(), AnyMatrix()},
                 kTfLiteFloat32, {kRows, kColumns}, TfLiteIfParams{branches[0], branches[1]});
  }

  // The loop's state is a counter, a matrix that changes, and one that does not.
  int While() {
    GraphMaker condition(model_, random_);
    const int counter = condition.Input(kTfLiteInt32, {1});
    for (int i = 0; i < 2; ++i) condition.Input(kTfLiteFloat32, {kRows, kColumns});
    const int turns = condition.Constant(kTfLiteInt32, {1}, {1.0 * random_.Int(0, 2)});
    condition.Output(condition.Apply(kTfLiteBuiltinLess, {counter, turns}, kTfLiteBool, {1}));

    GraphMaker body = Callee(/*counts=*/true);
    const std::vector<int> state = body.graph().inputs;
    body.Output(body.Apply(kTfLiteBuiltinAdd, {state[0], body.Constant(kTfLiteInt32, {1}, {1})},
                           kTfLiteInt32, {1}));
    body.Output(features_.dynamic ? body.AddRow() : body.matrices_.back());
    body.Output(state[2]);

    const std::vector<int> outputs = {Add(kTfLiteInt32, {1}),
                                      Add(kTfLiteFloat32, {kRows, kColumns}),
                                      Add(kTfLiteFloat32, {kRows, kColumns})};
    AddNode(kTfLiteBuiltinWhile, {Constant(kTfLiteInt32, {1}, {0}), AnyMatrix(), AnyMatrix()},
            outputs, TfLiteWhileParams{condition.index_, body.index_});
    return outputs[1];
  }

  int Custom() {
    const int output = Apply(kTfLiteBuiltinCustom, {AnyMatrix()});
    graph().nodes.back().custom_name = "mystery";
    graph().nodes.back().custom_options = {1, 2, 3};
    return output;
  }

  int AnyOperator() {
    if (features_.control_flow && random_.Chance(0.3)) return random_.Chance(0.5) ? If() : While();
    if (features_.variables && random_.Chance(0.3)) return UseVariable();
    if (features_.custom && random_.Chance(0.2)) return Custom();
    if (features_.folding && random_.Chance(0.3)) return Reshape();
    if (features_.dynamic && random_.Chance(0.25))
      return Apply(kTfLiteBuiltinPad, {AnyMatrix(), Input(kTfLiteInt32, {2, 2})});
    return Arithmetic();
  }

  void Grow(int operators) {
    for (int i = 0; i < operators; ++i) matrices_.push_back(AnyOperator());
  }

  Model& model_;
  Random& random_;
  Features features_;
  int index_;
  std::vector<int> matrices_;
};

Model MakeModel(Random& random) {
  Model model;
  const Features features = {random.Chance(0.25), random.Chance(0.2), random.Chance(0.05),
                             random.Chance(0.15), random.Chance(0.3)};
  GraphMaker(model, random, features).MakePrimary();
  // Metadata replaces the order of side effects, so a variable might be read before it is set.
  if (!features.variables && random.Chance(0.3)) {
    std::vector<ControlEdges> edges(model.graphs.size());
    const int last = static_cast<int>(model.graphs[0].nodes.size()) - 1;
    for (int i = random.Int(0, 3); i > 0 && last > 0; --i) {
      const int from = random.Int(0, last - 1);
      edges[0].emplace_back(from, random.Int(from + 1, last));
    }
    model.metadata[kControlEdgesMetadata] = SerializeControlEdges(edges);
  }
  return model;
}

TracerConfig MakeDelegate(Random& random, int id, const Model& model) {
  using Config = TracerConfig;
  Config config;
  config.id = id;
  config.flags = random.Int(0, 7);
  config.claims = random.Chance(0.2) ? -1 : random.Int(0, (1 << kClaimBits) - 1);
  const bool has_subgraphs = model.graphs.size() > 1;
  const std::pair<Config::Habit, double> habits[] = {
      {Config::kPreviews, 0.3},
      {Config::kReplacesSingly, 0.15},
      {Config::kResizesOutputs, 0.7},
      {Config::kMakesOutputsDynamic, 0.1},
      {Config::kAddsTemporaries, 0.2},
      {Config::kRemapsFloat16, 0.3},
      {Config::kAcquiresSubgraphs, 0.2},
      {Config::kKeepsNoState, 0.1},
      {Config::kCallsOutOfPhase, 0.1},
      // The real IF and WHILE copy a handle along with a value, and so free it twice.
      {Config::kUsesBufferHandles, has_subgraphs ? 0 : 0.2}};
  for (const auto& [habit, chance] : habits) {
    if (random.Chance(chance)) config.habits |= habit;
  }
  if (random.Chance(0.3)) {
    config.failing_stage = random.Int(Config::kBeforeReplacing, Config::kInvoke);
    config.failing_turn = random.Int(0, 2);
  }
  return config;
}

void AddRuns(Random& random, Scenario& scenario) {
  const Graph& graph = scenario.model.graphs[0];
  std::vector<ScenarioStep>& steps = scenario.steps;
  for (int run = 0, runs = random.Int(1, 4); run < runs; ++run) {
    const bool resizes = random.Chance(run == 0 ? 0.15 : 0.6);
    const int rows = random.Int(1, 4);
    for (const int input : graph.inputs) {
      if (resizes && graph.tensors[input].type == kTfLiteFloat32 && random.Chance(0.9))
        steps.push_back({"resize", input, rows});
    }
    if (random.Chance(resizes || run == 0 ? 0.95 : 0.3)) steps.push_back({"allocate"});
    steps.push_back({"invoke", 0, random.Int(0, 3)});
  }
}

}  // namespace

Scenario MakeScenario(uint64_t seed) {
  Random random(seed, "fidelity");
  Scenario scenario;
  scenario.model = MakeModel(random);
  scenario.disable_clustering = random.Chance(0.1);
  scenario.preserve_all_tensors = random.Chance(0.05);
  const int delegates = random.Int(1, 2);
  for (int id = 0; id < delegates; ++id) {
    if (random.Chance(0.25)) scenario.steps.push_back({"allocate"});
    scenario.delegates.push_back(MakeDelegate(random, id, scenario.model));
    scenario.steps.push_back({"apply", id});
  }
  // With this flag the real runtime keeps an earlier memory plan and a half-applied delegate, so it
  // is sound only for a lone delegate on a fresh graph.
  if (scenario.steps.size() == 1 && random.Chance(0.2)) {
    scenario.delegates[0].flags |= kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate;
    if (random.Chance(0.7)) scenario.delegates[0].claims = -1;
  } else if (random.Chance(0.05)) {
    scenario.steps.push_back({"apply", 0});
  }
  AddRuns(random, scenario);
  return scenario;
}

}  // namespace delcheck
