// What an application does with an interpreter over time: more runs, other shapes, other buffers,
// other threads, other interpreters, and an end at any stage.
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graphs/rewrites.h"
#include "suites/planner.h"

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
  return graph.Then("", [](Drawing& drawing, Random& random) {
    const Shape shape = drawing.sample.input_sets.front().front().shape;
    AddResizedInputs(drawing.sample, 1, 2 * shape[1] + 1, random);
    AddResizedInputs(drawing.sample, 2, shape[2] / 2, random);
    AddResizedInputs(drawing.sample, 0, 2, random);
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

void AddScenarios(Planner& planner, const PlannedGraph& graph, const std::vector<Scenario>& all) {
  for (const Scenario& scenario : all) planner.Add(scenario.name, graph, {scenario.steps});
}

void AddLoop(Planner& planner, const char* name, const PlannedGraph& graph,
             const std::vector<Step>& before, const std::vector<Step>& loop) {
  Script script{before};
  script.steps.insert(script.steps.end(), loop.begin(), loop.end());
  script.loop_start = static_cast<int>(before.size());
  planner.Add(name, graph, std::move(script));
}

// Each round compiles anew, but a delegate that does not leak needs only four rounds.
void AddLeakPerDelegate(Planner& planner, const PlannedGraph& graph) {
  AddLoop(planner, "leak-per-delegate", graph, {}, AfterOneRun({Step::Restart()}));
}

void AddLeakPerRun(Planner& planner, const PlannedGraph& graph) {
  AddLoop(planner, "leak-per-run", graph, AfterOneRun({}), {Step::Invoke(1), Step::Invoke(0)});
}

void AddLeakLoops(Planner& planner, const PlannedGraph& graph) {
  AddLeakPerRun(planner, graph);
  AddLeakPerDelegate(planner, graph);
  AddLoop(planner, "leak-per-interpreter", graph, {}, AfterOneRun({{Kind::kClose}}));
  AddLoop(planner, "leak-per-prepare", graph, AfterOneRun({}),
          {{Kind::kReleaseMemory}, Step::Allocate(), Step::Invoke(1)});
}

void AddResizing(Planner& planner, const PlannedGraph& graph) {
  AddScenarios(planner, WithOtherShapes(graph), ResizingScenarios());
  // The runtime offers this graph only to a delegate whose flags allow dynamic tensors.
  const auto make_dynamic = [](Drawing& drawing, Random&) { MakeShapesDynamic(drawing.sample); };
  planner.Add("dynamic-shapes", graph.Then("", make_dynamic),
              {AfterOneRun({Step::Invoke(1), Step::Invoke(0)})});
}

}  // namespace

std::vector<PlannedCase> PlanLifecycle(const SuiteRequest& request, const Profile& profile) {
  Planner planner("lifecycle", request, profile);
  // One partition with several outputs, and two partitions with a node between them.
  std::vector<PlannedGraph> graphs = planner.Graphs("fan-out");
  for (const PlannedGraph& graph : planner.Graphs("chain")) graphs.push_back(graph.CutAfterNode(0));
  for (const PlannedGraph& graph : graphs) {
    AddScenarios(planner, graph, ScenariosForEveryOperator());
    AddScenarios(planner, graph, ScenariosForGraphs());
    if (graph.level == Level::kQuick) AddLeakLoops(planner, graph);
  }
  std::set<std::string> operators;
  for (const PlannedGraph& specimen : planner.Specimens()) {
    AddScenarios(planner, specimen, ScenariosForEveryOperator());
    if (graphs.empty()) {
      AddScenarios(planner, specimen, ScenariosForGraphs());
      AddLeakLoops(planner, specimen);
    } else if (operators.insert(specimen.op).second) {
      // A leak may belong to one operator.
      AddLeakPerRun(planner, specimen.From(Level::kStandard));
      AddLeakPerDelegate(planner, specimen.From(Level::kStandard));
    }
  }
  for (const PlannedGraph& graph : planner.Graphs("single", Layer::kResizable)) {
    AddResizing(planner, graph);
  }
  for (const PlannedGraph& graph : planner.Graphs("chain", Layer::kResizable)) {
    AddResizing(planner, graph.CutAfterNode(1));
  }
  return std::move(planner).Take();
}

}  // namespace delcheck
