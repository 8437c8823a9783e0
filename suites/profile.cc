#include "suites/profile.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

// Shares of a budget. Touching every operator and type comes first, so the specimens may take
// nearly all of it. What remains gives each suite a few cases, and those need only a few layers.
constexpr double kShareForFirstDialect = 0.05;
constexpr double kShareForLaterDialect = 0.02;
constexpr double kShareForProbe = 0.8;

enum class Fitness { kUnusable, kClaimed, kRight };

// A fault that needs a history must not hide an operator from the suites that are there to find it.
bool IsWrongAtOnce(const Finding& finding) {
  const Rule rule = finding.rule;
  return IsError(finding) && rule != Rule::kStaleState && rule != Rule::kRefusedStep &&
         rule != Rule::kBufferHandle;
}

bool WasClaimed(const CaseResult& result) {
  return result.outcome != Outcome::kDeclined && result.outcome != Outcome::kNotRun;
}

Fitness FitnessOf(const CaseResult& result) {
  if (!WasClaimed(result) || result.worker_died) return Fitness::kUnusable;
  const bool wrong = std::any_of(result.findings.begin(), result.findings.end(), IsWrongAtOnce);
  return wrong ? Fitness::kClaimed : Fitness::kRight;
}

// The items of the best fitness that any has.
template <typename Item>
std::vector<Item> Fittest(const std::vector<Item>& items, const std::vector<Fitness>& fitness,
                          ProbeKeeps keeps) {
  Fitness best = Fitness::kClaimed;
  if (keeps == ProbeKeeps::kWhatIsRight) {
    for (const Fitness each : fitness) best = std::max(best, each);
  }
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (fitness[i] >= best) kept.push_back(items[i]);
  }
  return kept;
}

// The ordinary cases of one operator and type, to be tried in turn.
struct Candidates {
  std::string op;
  std::string type;
  int rank = 0;  // Of the type, among the operator's.
  std::vector<NamedCase> cases;
};

std::vector<Candidates> AllCandidates(const SuiteRequest& request) {
  std::vector<Candidates> all;
  for (const TfLiteBuiltinOperator op : request.ops.empty() ? OperatorsWithCases() : request.ops) {
    std::map<std::string, size_t> place;
    for (NamedCase& named : CasesOf(op, Level::kQuick)) {
      if (named.definition.extreme) continue;
      const std::string type = TypeLabel(named.definition);
      if (place.emplace(type, all.size()).second) {
        all.push_back({OperatorName(op), type, static_cast<int>(place.size())});
      }
      all[place[type]].cases.push_back(std::move(named));
    }
  }
  return all;
}

// The first has a size of 48 modulo 64 bytes, so that a guard page can follow the 16 bytes of
// slack, and an odd channel count. The second is for hardware that takes only round sizes.
std::vector<Shape> ShapesToTry(TfLiteType type) {
  const int height = type == kTfLiteFloat32 ? 5 : type == kTfLiteInt16 ? 10 : 4;
  return {{1, height, 4, 3}, {1, 8, 8, 16}};
}

// One layer alone, run once. `change` may alter the graph.
PlannedCase LayerCase(CaseLabel label, const Material& material, uint64_t seed,
                      void (*change)(Sample&) = nullptr) {
  auto build = [material, change, random = Random(seed, label.id)]() -> absl::StatusOr<Case> {
    DELCHECK_ASSIGN_OR_RETURN(Drawing drawing, Draw(TopologyNamed("single"), material, random, 1));
    if (change != nullptr) change(drawing.sample);
    return OneOperatorCase(std::move(drawing.sample));
  };
  return {std::move(label), std::move(build)};
}

class Prober {
 public:
  Prober(const SuiteRequest& request, Runner* runner, ProbeKeeps keeps)
      : request_(request), runner_(runner), keeps_(keeps) {}

  Profile Run() && {
    for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
      for (const Shape& shape : ShapesToTry(type)) {
        if (FindDialect(type, shape)) break;
      }
    }
    profile_.claims_cut_operator = ClaimsCutOperator();
    FindSpecimens();
    return std::move(profile_);
  }

 private:
  std::vector<CaseResult> Try(const std::vector<PlannedCase>& probes, double share) {
    if (runner_ == nullptr) return std::vector(probes.size(), CaseResult{{}, Outcome::kPassed});
    std::vector<CaseResult> results = runner_->RunProbes(probes, share);
    for (const CaseResult& result : results) {
      if (result.outcome != Outcome::kNotRun) profile_.results.push_back(result);
    }
    return results;
  }

  bool FindDialect(TfLiteType type, const Shape& shape) {
    std::vector<const Layer*> layers;
    std::vector<PlannedCase> probes;
    for (const Layer& layer : AllLayers()) {
      if (!LayerExists(layer, type)) continue;
      const std::string op = OperatorName(layer.op);
      const std::string id = absl::StrCat("partitioning/single/", TypeName(type), "/", op,
                                          ",in=", absl::StrJoin(shape, "x"));
      layers.push_back(&layer);
      probes.push_back(LayerCase({id, op, TypeName(type)}, {type, shape, {&layer}}, request_.seed));
    }
    const double spent = runner_ == nullptr ? 0 : runner_->ShareOfBudgetSpent();
    const double share = profile_.dialects.empty() ? kShareForFirstDialect : kShareForLaterDialect;
    const std::vector<CaseResult> results = Try(probes, spent + share);

    std::vector<Fitness> fitness;
    for (size_t i = 0; i < results.size(); ++i) {
      fitness.push_back(FitnessOf(results[i]));
      if (WasClaimed(results[i])) profile_.layer_cases.push_back(probes[i]);
    }
    layers = Fittest(layers, fitness, keeps_);
    if (!layers.empty()) profile_.dialects.push_back({type, shape, layers});
    return !layers.empty();
  }

  bool ClaimsCutOperator() {
    const auto cut = [](Sample& sample) {
      CutAfter(sample, sample.model.graphs.front().outputs.front());
    };
    return std::any_of(profile_.dialects.begin(), profile_.dialects.end(), [&](const auto& each) {
      const PlannedCase probe =
          LayerCase({absl::StrCat("probe/cut/", TypeName(each.type))},
                    {each.type, each.shape, {each.layers.front()}}, request_.seed, cut);
      return Try({probe}, kShareForProbe).front().outcome != Outcome::kDeclined;
    });
  }

  // In case the time runs out: each operator's usual types first, and what a layer touched last.
  std::vector<size_t> MostUrgentFirst(const std::vector<Candidates>& all) const {
    std::set<std::pair<std::string, std::string>> touched;
    for (const PlannedCase& layer : profile_.layer_cases) {
      touched.emplace(layer.label.op, layer.label.type);
    }
    std::multimap<std::pair<bool, int>, size_t> ordered;
    for (size_t i = 0; i < all.size(); ++i) {
      ordered.emplace(std::pair(touched.count({all[i].op, all[i].type}) > 0, all[i].rank), i);
    }
    std::vector<size_t> order;
    for (const auto& [urgency, index] : ordered) order.push_back(index);
    return order;
  }

  void FindSpecimens() {
    const std::vector<Candidates> all = AllCandidates(request_);
    const std::vector<size_t> order = MostUrgentFirst(all);
    std::vector<Specimen> best(all.size());
    std::vector<Fitness> fitness(all.size(), Fitness::kUnusable);
    for (size_t round = 0; round < kTriesPerSpecimen; ++round) {
      std::vector<size_t> open;
      std::vector<PlannedCase> probes;
      for (const size_t i : order) {
        if (fitness[i] != Fitness::kUnusable || round >= all[i].cases.size()) continue;
        open.push_back(i);
        probes.push_back(NumericCase(all[i].cases[round], request_.seed));
        best[i] = {all[i].op, all[i].type, all[i].cases[round].definition};
      }
      const std::vector<CaseResult> results = Try(probes, kShareForProbe);
      for (size_t i = 0; i < open.size(); ++i) fitness[open[i]] = FitnessOf(results[i]);
    }
    profile_.specimens = Fittest(best, fitness, keeps_);
  }

  const SuiteRequest& request_;
  Runner* const runner_;
  const ProbeKeeps keeps_;
  Profile profile_;
};

}  // namespace

Profile Probe(const SuiteRequest& request, Runner* runner, ProbeKeeps keeps) {
  return Prober(request, runner, keeps).Run();
}

}  // namespace delcheck
