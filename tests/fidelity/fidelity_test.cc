// Can a delegate tell the shim from the real runtime? Both play the same seeded scenarios with the
// tracing plugin, and the traces must agree line for line.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"
#include "tests/fidelity/scenario_test_util.h"
#include "tests/fidelity/trace_test_util.h"
#include "tests/support/command.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

constexpr int kSeeds = 2000;

// Here ai-edge-litert 2.4.1 does what the shim does not copy.
bool IsSetAside(int seed) {
  static const std::set<int> kSetAside = {
      92,   1915,  // It crashes in an allocation that follows a failed redo.
      155,         // An IF that has turned dynamic returns stale values.
      1596,        // A DEQUANTIZE that comes back from a delegate returns uninitialized values.
      1650,        // A MUL overwrites a tensor that is still needed, with no delegate at all.
      1080, 1516,  // A pointer is set or null by an accident of its arena's layout.
  };
  return kSetAside.count(seed) > 0;
}

const TracingPlugin& Tracer() {
  static const TracingPlugin plugin("delcheck_tracing");
  return plugin;
}

DelegatePtr NewTracer(const TracerConfig& config) {
  std::vector<std::pair<const char*, int>> options;
  options.reserve(kTracerOptions.size());
  for (const auto& [name, field] : kTracerOptions) options.emplace_back(name, config.*field);
  return Tracer().NewDelegate(options);
}

// The functions from here to TraceOnShim mirror those of trace_litert.py.
bool Feed(Interpreter& interpreter, int value) {
  int position = 0;
  for (const int input : interpreter.inputs()) {
    const TfLiteType type = interpreter.tensor(input)->type;
    const Shape shape = ToVector(interpreter.tensor(input)->dims);
    const int other_fill = type == kTfLiteBool ? value % 2 : 0;
    const std::vector<double> data(ElementCount(shape),
                                   type == kTfLiteFloat32 ? value + position : other_fill);
    if (!interpreter.WriteTensor(input, MakeArray(type, shape, data)).ok()) return false;
    ++position;
  }
  return true;
}

bool Invoke(Interpreter& interpreter, int value, std::string& lines) {
  const bool fed = Feed(interpreter, value);
  // The Python binding fetches the outputs itself, also after a failed run.
  interpreter.SetAllowBufferHandleOutput(true);
  const bool ran = interpreter.Invoke() == kTfLiteOk;
  for (const int output : interpreter.outputs()) interpreter.EnsureTensorDataIsReadable(output);
  if (!ran || !fed) return ran;
  for (const int output : interpreter.outputs()) {
    const absl::StatusOr<Array> array = interpreter.ReadTensor(output);
    if (!array.ok()) return false;
    absl::StrAppend(&lines, "output ", ShapeText(array->shape));
    for (const double number : ToNumbers(*array))
      absl::StrAppend(&lines, " ", static_cast<int64_t>(number));
    lines += "\n";
  }
  return true;
}

std::string TakeStep(Interpreter& interpreter, const std::vector<DelegatePtr>& delegates,
                     const ScenarioStep& step) {
  std::string lines;
  bool ok = false;
  if (step.action == "apply") {
    ok = interpreter.ModifyGraphWithDelegate(delegates[step.target].get()) == kTfLiteOk;
  } else if (step.action == "allocate") {
    ok = interpreter.AllocateTensors() == kTfLiteOk;
  } else if (step.action == "resize") {
    ok = interpreter.ResizeInputTensor(step.target, {step.value, kColumns}) == kTfLiteOk;
  } else {
    ok = Invoke(interpreter, step.value, lines);
  }
  return ok ? lines + "ok" : "failed";
}

using Tweak = std::function<void(RuntimeOptions&)>;

std::string TraceOnShim(const Scenario& scenario, const Tweak& tweak = nullptr) {
  std::vector<DelegatePtr> delegates;
  for (const TracerConfig& config : scenario.delegates) delegates.push_back(NewTracer(config));
  RuntimeOptions options;
  options.num_threads = 1;
  options.disable_delegate_clustering = scenario.disable_clustering;
  options.preserve_all_tensors = scenario.preserve_all_tensors;
  options.leak_abandoned_kernels = true;
  if (tweak) tweak(options);
  auto interpreter = Interpreter::Create(scenario.model, options);
  if (!interpreter.ok()) return interpreter.status().ToString();
  std::string trace;
  for (const ScenarioStep& step : scenario.steps) {
    const std::string result = TakeStep(**interpreter, delegates, step);
    absl::StrAppend(&trace, "> ", step.action, "\n", Tracer().TakeTrace(), result, "\n");
  }
  interpreter->reset();
  return absl::StrCat(trace, "> destroy\n", Tracer().TakeTrace());
}

nlohmann::json Describe(const Scenario& scenario, const std::string& stem) {
  nlohmann::json json = {{"model", stem + ".tflite"},
                         {"trace", stem + ".txt"},
                         {"disable_clustering", scenario.disable_clustering},
                         {"preserve_all_tensors", scenario.preserve_all_tensors}};
  for (const TracerConfig& config : scenario.delegates) {
    nlohmann::json& options = json["delegates"].emplace_back();
    for (const auto& [name, field] : kTracerOptions) options[name] = config.*field;
  }
  for (const ScenarioStep& step : scenario.steps) {
    json["steps"].push_back({{"action", step.action},
                             {"target", step.target},
                             {"value", step.value},
                             {"shape", {step.value, kColumns}}});
  }
  return json;
}

using Traces = std::map<int, std::string>;  // By seed.

absl::StatusOr<Traces> TraceInLiteRt() {
  const ScratchDir dir;
  Traces traces;
  nlohmann::json scenarios;
  for (int seed = 0; seed < kSeeds; ++seed) {
    if (IsSetAside(seed)) continue;
    const Scenario scenario = MakeScenario(seed);
    const std::string stem = dir / std::to_string(seed);
    DELCHECK_RETURN_IF_ERROR(WriteFile(stem + ".tflite", SerializeModel(scenario.model)));
    scenarios.push_back(Describe(scenario, stem));
    traces.emplace(seed, "");
  }
  DELCHECK_RETURN_IF_ERROR(WriteFile(dir / "scenarios.json", scenarios.dump()));
  const std::string log = RunProgram({LiteRtPython(), SourcePath("tests/fidelity/trace_litert.py"),
                                      Tracer().path(), dir / "scenarios.json"})
                              .err;
  for (auto& [seed, trace] : traces) {
    trace = ReadText(dir / absl::StrCat(seed, ".txt"));
    if (!trace.empty()) continue;
    const std::string tail = log.substr(log.size() - std::min<size_t>(log.size(), 1000));
    return absl::InternalError(
        absl::StrCat("the real runtime stopped at seed ", seed, ":\n", tail));
  }
  return traces;
}

class FidelityTest : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_LITERT();
    ASSERT_OK(RealTraces());
  }

  static const absl::StatusOr<Traces>& RealTraces() {
    static const auto traces = TraceInLiteRt();
    return traces;
  }

  // Stops at `limit` of them.
  static std::vector<std::string> Disagreements(size_t limit, const Tweak& tweak = nullptr) {
    std::vector<std::string> found;
    for (const auto& [seed, real] : *RealTraces()) {
      if (found.size() == limit) break;
      const std::string shim = TraceOnShim(MakeScenario(seed), tweak);
      if (shim != real)
        found.push_back(absl::StrCat("seed ", seed, ", ", FirstDifference(real, shim)));
    }
    return found;
  }
};

TEST_F(FidelityTest, TracesAgree) {
  const std::vector<std::string> found = Disagreements(10);
  EXPECT_TRUE(found.empty()) << absl::StrJoin(found, "\n");
}

TEST_F(FidelityTest, AShimThatDiffersIsCaught) {
  const Tweak partitions_otherwise = [](RuntimeOptions& options) {
    options.disable_delegate_clustering = true;
  };
  const Tweak frees_more = [](RuntimeOptions& options) { options.leak_abandoned_kernels = false; };
  const Tweak drops_old_pointers = [](RuntimeOptions& options) { options.strict = true; };
  for (const Tweak& tweak : {partitions_otherwise, frees_more, drops_old_pointers}) {
    EXPECT_EQ(Disagreements(1, tweak).size(), 1);
  }
}

// Agreement means little unless the scenarios get this far.
TEST_F(FidelityTest, ScenariosReachEveryKindOfEvent) {
  const std::pair<const char*, const char*> events[] = {
      {"a run that gives outputs", "\noutput "},
      {"a failed step", "\nfailed\n"},
      {"a failed replacement", "] status=1\n"},
      {"a second delegate that runs", "invoke subgraph=0 delegate=1"},
      {"a delegate that runs in a subgraph", "invoke subgraph=1"},
      {"an undo by a resize", "> resize\nfree"},
      {"a redo", "> allocate\nPrepare"},
      {"a prepare within a run", "> invoke\nprepare"},
      {"a dynamic tensor", "type=1 allocation=4"},
      {"a folded tensor", "allocation=5"},
      {"a copy from a buffer handle", "\ncopy "}};
  for (const auto& event : events) {
    const auto shows = [&](const auto& trace) {
      return absl::StrContains(trace.second, event.second);
    };
    const auto count = std::count_if(RealTraces()->begin(), RealTraces()->end(), shows);
    std::cout << count << " of " << RealTraces()->size() << " scenarios have " << event.first
              << "\n";
    EXPECT_GE(count * 100, RealTraces()->size()) << event.first;
  }
}

// Needs no real runtime: however memory is laid out and moved, the application gets the same.
TEST(StrictnessTest, ChangesNoResult) {
  const auto results = [](const std::string& trace) {
    const auto is_result = [](absl::string_view line) {
      return line == "ok" || line == "failed" || absl::StartsWith(line, "output");
    };
    return absl::StrJoin(absl::StrSplit(trace, '\n', is_result), "\n");
  };
  for (int seed = 0; seed < 600; ++seed) {
    Scenario scenario = MakeScenario(seed);
    for (TracerConfig& config : scenario.delegates) {
      // A strict host may prepare a subgraph once more, which would shift a counted failure.
      config.failing_turn = 0;
      // On both hosts, propagating shapes in mid-run may regrow such an output and lose its values.
      if (config.has(TracerConfig::kMakesOutputsDynamic))
        config.flags &= ~kTfLiteDelegateFlagsRequirePropagatedShapes;
    }
    const Tweak strict = [&](RuntimeOptions& options) {
      options.strict = true;
      options.layout = static_cast<TensorLayout>(seed % 3);
    };
    EXPECT_EQ(results(TraceOnShim(scenario, strict)), results(TraceOnShim(scenario)))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace delcheck
