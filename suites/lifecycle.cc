// What an application does with an interpreter over time: more runs, other shapes, other buffers,
// other threads, other interpreters, and an end at any stage.
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/programs.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

using Kind = Step::Kind;

struct Scenario {
  const char* name;
  std::vector<Step> steps;
};

// `more`, after a first run.
std::vector<Step> AfterOneRun(const std::vector<Step>& more) {
  std::vector<Step> steps = {Step::Apply(), Step::Allocate(), Step::Invoke(0)};
  steps.insert(steps.end(), more.begin(), more.end());
  return steps;
}

// The scenarios in which a fault may well belong to one operator.
std::vector<Scenario> ScenariosForEveryOperator() {
  const Step release{Kind::kReleaseMemory};
  const Step swap{Kind::kSwapBuffers};
  return {
      {"rerun", AfterOneRun({Step::Invoke(1), Step::Invoke(0), Step::Invoke(0)})},
      {"prepare-again", AfterOneRun({release, Step::Allocate(), Step::Invoke(1), release,
                                     Step::Allocate(), Step::Invoke(0)})},
      {"swap-buffers", AfterOneRun({swap, Step::Allocate(), Step::Invoke(1), swap, Step::Invoke(0),
                                    swap, Step::Invoke(1)})},
      {"warm-cache",
       AfterOneRun({Step::Restart(), Step::Apply(), Step::Allocate(), Step::Invoke(1)})},
  };
}

// A delegate may serve only one interpreter, or only one thread, if it says so with an error.
std::vector<Scenario> ScenariosForGraphs() {
  const Step close{Kind::kClose};
  const Step apply = Step::Apply().MayFail();
  const Step allocate = Step::Allocate().MayFail();
  const Step invoke = Step::Invoke(1).MayFail();
  Step elsewhere = invoke;
  elsewhere.on_other_thread = true;
  return {
      {"allocate-first",
       {Step::Allocate(), Step::Invoke(0), Step::Apply(), Step::Allocate(), Step::Invoke(1)}},
      {"keep-on-device",
       {{Kind::kKeepOnDevice},
        Step::Apply(),
        Step::Allocate(),
        Step::Invoke(0),
        Step::Invoke(1),
        Step::Invoke(0)}},
      {"end-after-apply", {Step::Apply()}},
      {"end-after-allocate", {Step::Apply(), Step::Allocate()}},
      {"apply-twice", {Step::Apply(), apply, Step::Allocate(), Step::Invoke(0)}},
      {"apply-after-removal", AfterOneRun({{Kind::kRemoveDelegates}, apply, allocate, invoke})},
      {"next-interpreter", AfterOneRun({close, apply, allocate, invoke})},
      {"two-interpreters",
       AfterOneRun({apply.In(1), allocate.In(1), invoke.In(1), Step::Invoke(0).MayFail(),
                    close.In(1), Step::Invoke(1).MayFail()})},
      {"outlive-first-interpreter",
       AfterOneRun({apply.In(1), allocate.In(1), close, invoke.In(1)})},
      {"second-thread", AfterOneRun({elsewhere, Step::Invoke(0)})},
  };
}

// The input sets that WithOtherShapes adds.
enum ResizedSet { kTaller = 2, kNarrower, kTwoBatches };

PlannedGraph WithOtherShapes(const PlannedGraph& graph) {
  return graph.Then("", [](BuiltGraph& built, Random& random) {
    const Shape shape = built.sample.input_sets.front().front().shape;
    AddResizedInputs(built.sample, 1, 2 * shape[1] + 1, random);
    AddResizedInputs(built.sample, 2, shape[2] / 2, random);
    AddResizedInputs(built.sample, 0, 2, random);
  });
}

std::vector<Step> ResizedRuns(const std::vector<int>& sets) {
  std::vector<Step> steps;
  for (const int set : sets) {
    steps.insert(steps.end(), {Step::Resize(set), Step::Allocate(), Step::Invoke(set)});
  }
  return steps;
}

std::vector<Scenario> ResizingScenarios() {
  return {
      {"resize-up-and-down", AfterOneRun(ResizedRuns({kTaller, kNarrower, 1}))},
      {"resize-batch", AfterOneRun(ResizedRuns({kTwoBatches, 1}))},
      {"resize-first",
       {Step::Resize(kTaller), Step::Apply(), Step::Allocate(), Step::Invoke(kTaller)}},
      {"resize-before-allocation",
       {Step::Apply(), Step::Resize(kNarrower), Step::Allocate(), Step::Invoke(kNarrower)}},
  };
}

void AddScenarios(SuiteBuilder& suite, const PlannedGraph& graph,
                  const std::vector<Scenario>& all) {
  for (const Scenario& scenario : all) suite.Add(scenario.name, graph, {scenario.steps});
}

void AddLoop(SuiteBuilder& suite, const char* name, const PlannedGraph& graph,
             const std::vector<Step>& before, const std::vector<Step>& loop) {
  Script script{before};
  script.steps.insert(script.steps.end(), loop.begin(), loop.end());
  script.loop_start = static_cast<int>(before.size());
  suite.Add(name, graph, std::move(script));
}

// Each round compiles anew, but a delegate that does not leak needs only four rounds.
void AddLeakPerDelegate(SuiteBuilder& suite, const PlannedGraph& graph) {
  AddLoop(suite, "leak-per-delegate", graph, {}, AfterOneRun({Step::Restart()}));
}

void AddLeakPerRun(SuiteBuilder& suite, const PlannedGraph& graph) {
  AddLoop(suite, "leak-per-run", graph, AfterOneRun({}), {Step::Invoke(1), Step::Invoke(0)});
}

void AddLeakLoops(SuiteBuilder& suite, const PlannedGraph& graph) {
  AddLeakPerRun(suite, graph);
  AddLeakPerDelegate(suite, graph);
  AddLoop(suite, "leak-per-interpreter", graph, {}, AfterOneRun({{Kind::kClose}}));
  AddLoop(suite, "leak-per-prepare", graph, AfterOneRun({}),
          {{Kind::kReleaseMemory}, Step::Allocate(), Step::Invoke(1)});
}

void AddResizing(SuiteBuilder& suite, const PlannedGraph& graph) {
  AddScenarios(suite, WithOtherShapes(graph), ResizingScenarios());
  // The runtime offers this graph only to a delegate whose flags allow dynamic tensors.
  const auto make_dynamic = [](BuiltGraph& built, Random&) { MakeShapesDynamic(built.sample); };
  suite.Add("dynamic-shapes", graph.Then("", make_dynamic),
            {AfterOneRun({Step::Invoke(1), Step::Invoke(0)})});
}

// Past what 8 and 10 bits count.
void AddManyRuns(SuiteBuilder& suite, const PlannedGraph& graph) {
  const auto keep = [](BuiltGraph&, Random&) {};
  suite.Add("many-runs", graph.Then("runs=300", keep), {ManyRuns(300)});
  if (graph.level == Level::kQuick)
    suite.Add("many-runs", graph.Then("runs=1100", keep).From(Level::kStandard), {ManyRuns(1100)});
}

// More shapes than a cache holds, some of them with the same number of elements, and then all
// again.
void AddManyResizes(SuiteBuilder& suite, const PlannedGraph& graph) {
  const auto add_sets = [](BuiltGraph& built, Random& random) {
    constexpr int kLargest = 6;
    Sample& sample = built.sample;
    std::vector<Array> first = sample.input_sets.front();
    // An operand of a result that has another shape fits every size only if it broadcasts.
    for (Array& input : first) {
      if (input.shape != first.front().shape)
        input = Resized(Resized(input, 1, 1, random), 2, 1, random);
    }
    for (int i = 0; i < kLargest * kLargest; ++i) {
      sample.input_sets.push_back(
          Resized(Resized(first, 1, 3 + i / kLargest, random), 2, 3 + i % kLargest, random));
    }
    std::vector<std::vector<Array>> sets = sample.input_sets;
    random.Shuffle(sets);
    sample.input_sets.insert(sample.input_sets.end(), sets.begin(), sets.end());
  };
  suite.Add("many-resizes", graph.Then("", add_sets), {});
  suite.Add("interleaved-sizes", WithOtherShapes(graph),
            {AfterOneRun({Step::Resize(kTaller).In(1), Step::Apply().MayFail().In(1),
                          Step::Allocate().MayFail().In(1), Step::Invoke(kTaller).MayFail().In(1),
                          Step::Invoke(1).MayFail(), Step::Invoke(kTaller).MayFail().In(1)})});
}

// Frames of a video: each differs from the one before in two elements of one input, which change
// places. So no sample of the bytes tells them apart, and no sum.
void AddSimilarInputs(BuiltGraph& built, Random& random) {
  constexpr size_t kFrames = 8;
  std::vector<std::vector<Array>>& sets = built.sample.input_sets;
  for (size_t frame = 0; frame < kFrames; ++frame) {
    std::vector<Array> inputs = sets.back();
    Array& input = inputs[frame % inputs.size()];
    std::vector<double> numbers = ToNumbers(input);
    const size_t half = numbers.size() / 2;
    std::swap(numbers[half + random.Next() % half], numbers[half + random.Next() % half]);
    input = MakeArray(input.type, input.shape, numbers);
    sets.push_back(std::move(inputs));
  }
}

// What another instance of the delegate in the process does to this one.
void AddBystanders(SuiteBuilder& suite, const ClaimedOperators& claimed) {
  constexpr size_t kRunsAlongside = 24;
  std::vector<Step> alongside = AfterOneRun({{Kind::kRunAlongside, kSubjectSlot, 1}});
  alongside.resize(alongside.size() + kRunsAlongside, Step::Invoke(0).MayFail());
  std::vector<Step> after_others = AfterOneRun({});
  after_others.insert(after_others.begin(), {Kind::kRunOtherWeights});
  for (const TfLiteBuiltinOperator op : claimed.ops) {
    const OperatorKind kind = Describe(op).kind;
    const auto graph = [&](const std::string& shape) {
      return ProgramGraph(
          suite.request(), claimed.type, {op}, "",
          [op, shape](Random&) { return LoneProgram(shape, op); }, /*input_sets=*/2);
    };
    if (kind == OperatorKind::kConvolution || kind == OperatorKind::kDense ||
        kind == OperatorKind::kArithmetic || op == kTfLiteBuiltinPrelu) {
      suite.Add(
          "other-weights",
          graph("1x4x4x16").From(op == claimed.ops.front() ? Level::kQuick : Level::kStandard),
          {after_others});
    }
    suite.Add("alongside",
              graph("1x16x16x16")
                  .From(IsCommon(op) && claimed.rank < 2 ? Level::kStandard : Level::kDeep),
              {alongside});
  }
}

void AddLongUse(SuiteBuilder& suite) {
  for (const PlannedGraph& graph : suite.Graphs("chain")) AddManyRuns(suite, graph);
  for (const PlannedGraph& graph : suite.Graphs("pair", Layer::kResizable))
    AddManyResizes(suite, graph);
  for (const ClaimedOperators& claimed : ClaimedOperatorsOf(suite.profile())) {
    AddBystanders(suite, claimed);
    // Megabytes pass through whatever stages the inputs, in pieces of no round size.
    const auto frames = [op = claimed.ops.front()](Random&) {
      return ParseProgram("1x75x77x3:" + OperatorName(op));
    };
    suite.Add("many-frames",
              ProgramGraph(suite.request(), claimed.type, {claimed.ops.front()}, "", frames,
                           /*input_sets=*/2)
                  .From(Level::kStandard),
              {ManyRuns(300)});
    constexpr size_t kStandardOperators = 3;
    for (size_t i = 0; i < claimed.ops.size(); ++i) {
      const auto write = [op = claimed.ops[i]](Random&) {
        return ParseProgram("1x24x24x4:" + OperatorName(op));
      };
      const Level level = i == 0                   ? Level::kQuick
                          : i < kStandardOperators ? Level::kStandard
                                                   : Level::kDeep;
      suite.Add("similar-inputs",
                ProgramGraph(suite.request(), claimed.type, {claimed.ops[i]}, "", write)
                    .Then("", AddSimilarInputs)
                    .From(level),
                {});
    }
  }
}

}  // namespace

std::vector<PlannedCase> PlanLifecycle(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("lifecycle", request, profile);
  // One partition with several outputs, and two partitions with a node between them.
  std::vector<PlannedGraph> graphs = suite.Graphs("fan-out");
  for (const PlannedGraph& graph : suite.Graphs("chain")) graphs.push_back(graph.CutAfterNode(0));
  for (const PlannedGraph& graph : graphs) {
    AddScenarios(suite, graph, ScenariosForEveryOperator());
    AddScenarios(suite, graph, ScenariosForGraphs());
    if (graph.level == Level::kQuick) AddLeakLoops(suite, graph);
  }
  std::set<std::string> operators;
  for (const PlannedGraph& claimed_case : suite.ClaimedCases()) {
    AddScenarios(suite, claimed_case, ScenariosForEveryOperator());
    if (graphs.empty()) {
      AddScenarios(suite, claimed_case, ScenariosForGraphs());
      AddLeakLoops(suite, claimed_case);
    } else if (operators.insert(claimed_case.op).second) {
      // A leak may belong to one operator.
      AddLeakPerRun(suite, claimed_case.From(Level::kStandard));
      AddLeakPerDelegate(suite, claimed_case.From(Level::kStandard));
    }
  }
  for (const PlannedGraph& graph : suite.Graphs("single", Layer::kResizable)) {
    AddResizing(suite, graph);
  }
  for (const PlannedGraph& graph : suite.Graphs("chain", Layer::kResizable)) {
    AddResizing(suite, graph.CutAfterNode(1));
  }
  AddLongUse(suite);
  return std::move(suite).Take();
}

}  // namespace delcheck
