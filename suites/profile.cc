#include "suites/profile.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graphs/catalog.h"
#include "graphs/rewrites.h"
#include "graphs/topologies.h"
#include "harness/run/runner.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/planner.h"
#include "suites/suite.h"

namespace delcheck {
namespace {

constexpr size_t kTriesPerSpecimen = 3;

enum class Fitness { kUnusable, kClaimed, kRight };

// One run on one input set: a fault that needs a history must not hide a layer from the suites
// that are there to find it.
PlannedCase ProbeCase(const std::string& op, std::function<absl::StatusOr<Sample>()> make) {
  return {{absl::StrCat("probe/", op)}, [make = std::move(make)]() -> absl::StatusOr<Case> {
            DELCHECK_ASSIGN_OR_RETURN(Sample sample, make());
            sample.input_sets.resize(1);
            return OneOperatorCase(std::move(sample));
          }};
}

std::vector<Fitness> Try(const std::vector<PlannedCase>& probes, Runner* runner) {
  std::vector<Fitness> fitness(probes.size(), Fitness::kRight);
  if (runner == nullptr) return fitness;
  const std::vector<CaseResult> results = runner->RunAll(probes);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].outcome == Outcome::kPassed) continue;
    const bool survived = results[i].outcome == Outcome::kFailed && !results[i].worker_died;
    fitness[i] = survived ? Fitness::kClaimed : Fitness::kUnusable;
  }
  return fitness;
}

// The items of the best fitness that any has.
template <typename Item>
std::vector<Item> Fittest(const std::vector<Item>& items, const std::vector<Fitness>& fitness) {
  Fitness best = Fitness::kClaimed;
  for (const Fitness each : fitness) best = std::max(best, each);
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (fitness[i] == best) kept.push_back(items[i]);
  }
  return kept;
}

// For each operator and type, the first few ordinary cases.
std::vector<std::vector<Specimen>> Candidates(const SuiteRequest& request) {
  std::vector<std::vector<Specimen>> candidates;
  for (const TfLiteBuiltinOperator op : request.ops.empty() ? OperatorsWithCases() : request.ops) {
    std::map<std::string, size_t> place;
    for (NamedCase& named : CasesOf(op, Level::kQuick)) {
      if (named.definition.extreme) continue;
      const std::string type = TypeLabel(named.definition);
      if (place.emplace(type, candidates.size()).second) candidates.emplace_back();
      candidates[place[type]].push_back({OperatorName(op), type, std::move(named.definition)});
    }
  }
  return candidates;
}

std::vector<Specimen> FindSpecimens(const SuiteRequest& request, Runner* runner) {
  const std::vector<std::vector<Specimen>> candidates = Candidates(request);
  std::vector<Specimen> best(candidates.size());
  std::vector<Fitness> best_fitness(candidates.size(), Fitness::kUnusable);
  for (size_t round = 0; round < kTriesPerSpecimen; ++round) {
    std::vector<size_t> open;
    std::vector<PlannedCase> probes;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (best_fitness[i] != Fitness::kUnusable || round >= candidates[i].size()) continue;
      const Specimen& specimen = candidates[i][round];
      open.push_back(i);
      probes.push_back(ProbeCase(specimen.op, [&specimen, &request] {
        return BuildSample(specimen.definition, request.seed);
      }));
    }
    const std::vector<Fitness> fitness = Try(probes, runner);
    for (size_t i = 0; i < open.size(); ++i) {
      best[open[i]] = candidates[open[i]][round];
      best_fitness[open[i]] = fitness[i];
    }
  }
  return Fittest(best, best_fitness);
}

absl::StatusOr<Sample> DrawSingle(TfLiteType type, const Shape& shape, const Layer* layer) {
  DELCHECK_ASSIGN_OR_RETURN(Drawing drawing,
                            Draw(TopologyNamed("single"), {type, shape, {layer}}, Random(0), 1));
  return std::move(drawing.sample);
}

Dialect FindDialect(TfLiteType type, const Shape& shape, Runner* runner) {
  std::vector<const Layer*> layers;
  std::vector<PlannedCase> probes;
  for (const Layer& layer : AllLayers()) {
    if (!LayerExists(layer, type)) continue;
    layers.push_back(&layer);
    probes.push_back(ProbeCase(OperatorName(layer.op),
                               [type, shape, &layer] { return DrawSingle(type, shape, &layer); }));
  }
  return {type, shape, Fittest(layers, Try(probes, runner))};
}

// The first has a size of 48 modulo 64 bytes, so that a guard page can follow the 16 bytes of
// slack, and an odd channel count. The second is for hardware that takes only round sizes.
std::vector<Shape> ShapesToTry(TfLiteType type) {
  const int height = type == kTfLiteFloat32 ? 5 : type == kTfLiteInt16 ? 10 : 4;
  return {{1, height, 4, 3}, {1, 8, 8, 16}};
}

bool ClaimsCutOperator(const std::vector<Dialect>& dialects, Runner* runner) {
  if (runner == nullptr) return true;
  std::vector<PlannedCase> probes;
  probes.reserve(dialects.size());
  for (const Dialect& dialect : dialects) {
    probes.push_back(ProbeCase("cut", [&dialect]() -> absl::StatusOr<Sample> {
      DELCHECK_ASSIGN_OR_RETURN(Sample sample,
                                DrawSingle(dialect.type, dialect.shape, dialect.layers.front()));
      CutAfter(sample, sample.model.graphs.front().outputs.front());
      return sample;
    }));
  }
  const std::vector<CaseResult> results = runner->RunAll(probes);
  return std::any_of(results.begin(), results.end(),
                     [](const CaseResult& result) { return result.outcome != Outcome::kDeclined; });
}

}  // namespace

Profile Probe(const SuiteRequest& request, Runner* runner) {
  Profile profile;
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
    for (const Shape& shape : ShapesToTry(type)) {
      Dialect dialect = FindDialect(type, shape, runner);
      if (dialect.layers.empty()) continue;
      profile.dialects.push_back(std::move(dialect));
      break;
    }
  }
  profile.claims_cut_operator = ClaimsCutOperator(profile.dialects, runner);
  profile.specimens = FindSpecimens(request, runner);
  return profile;
}

}  // namespace delcheck
