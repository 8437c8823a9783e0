#include "suites/profile.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "graphs/rewrites.h"
#include "graphs/topologies.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

constexpr size_t kTriesPerType = 3;

// Shares of a budget. Touching every operator and type comes first, so the claimed cases may take
// nearly all of it. What remains gives each suite a few cases, and those need only a few layers.
constexpr double kShareForFirstLayers = 0.05;
constexpr double kShareForLaterLayers = 0.02;
constexpr double kShareForProbe = 0.8;

constexpr TfLiteType kLayerTypes[] = {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16};

enum class Fitness { kUnusable, kClaimed, kRight };

// A fault that needs a history must not hide an operator from the suites that are there to find it.
bool IsWrongAtOnce(const Finding& finding) {
  return IsError(finding) && !IsOf(finding.rule, kNeedsHistory);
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
PlannedCase LayerCase(CaseLabel label, const GraphParts& parts, uint64_t seed,
                      void (*change)(Sample&) = nullptr) {
  auto build = [parts, change, random = Random(seed, label.id)]() -> absl::StatusOr<Case> {
    DELCHECK_ASSIGN_OR_RETURN(BuiltGraph built, Draw(TopologyNamed("single"), parts, random, 1));
    if (change != nullptr) change(built.sample);
    return OneOperatorCase(std::move(built.sample));
  };
  return {std::move(label), std::move(build)};
}

// Asks for layers in each type, then whether the cutting operator is claimed, then for a case of
// each operator and type. Each question says what is to be done with its answers.
class Prober : public CaseStream {
 public:
  Prober(SuiteRequest request, ProbeKeeps keeps, Profile& profile)
      : request_(std::move(request)), keeps_(keeps), profile_(profile) {}

  Round Next(const std::vector<CaseResult>& answers) override {
    absl::c_copy_if(answers, std::back_inserter(profile_.results),
                    [](const CaseResult& result) { return result.outcome != Outcome::kNotRun; });
    absl::c_copy_if(answers, std::back_inserter(profile_.gaps), [](const CaseResult& result) {
      return result.outcome == Outcome::kNotRun && result.gap && result.gap->counts();
    });
    // It is replaced while it runs.
    return std::exchange(then_, nullptr)(answers);
  }

 private:
  using Answers = std::vector<CaseResult>;
  using Sequel = std::function<Round(const Answers&)>;

  Round Ask(std::vector<PlannedCase> probes, Sequel then, double own_share = 1) {
    then_ = std::move(then);
    return {std::move(probes), /*is_probe=*/true, own_share < 1 ? 1 : kShareForProbe, own_share};
  }

  Round AskLayers(size_t type_index, size_t shape_index) {
    if (type_index == std::size(kLayerTypes)) return AskCut(0);
    const TfLiteType type = kLayerTypes[type_index];
    if (shape_index == ShapesToTry(type).size()) return AskLayers(type_index + 1, 0);
    const Shape shape = ShapesToTry(type)[shape_index];

    std::vector<const Layer*> layers;
    std::vector<PlannedCase> probes;
    for (const Layer& layer : AllLayers()) {
      if (!LayerExists(layer, type) || claimed_layers_.count({type, layer.op}) > 0) continue;
      const std::string op = OperatorName(layer.op);
      const std::string id = absl::StrCat("partitioning/single/", TypeName(type), "/", op,
                                          ",in=", absl::StrJoin(shape, "x"));
      layers.push_back(&layer);
      probes.push_back(LayerCase({id, op, TypeName(type)}, {type, shape, {&layer}}, request_.seed));
    }
    const auto then = [=](const Answers& answers) {
      std::vector<Fitness> fitness;
      for (size_t i = 0; i < answers.size(); ++i) {
        fitness.push_back(FitnessOf(answers[i]));
        if (WasClaimed(answers[i])) profile_.layer_cases.push_back(probes[i]);
        if (fitness.back() != Fitness::kUnusable) claimed_layers_.emplace(type, layers[i]->op);
      }
      std::vector<const Layer*> fit = Fittest(layers, fitness, keeps_);
      const bool is_first = profile_.layer_sets.empty() || profile_.layer_sets.back().type != type;
      if (!fit.empty() && shape_index > 0) profile_.round_layers.push_back({type, shape, fit});
      if (!fit.empty() && is_first) profile_.layer_sets.push_back({type, shape, std::move(fit)});
      return AskLayers(type_index, shape_index + 1);
    };
    if (probes.empty()) return then({});
    return Ask(probes, then,
               profile_.layer_sets.empty() ? kShareForFirstLayers : kShareForLaterLayers);
  }

  Round AskCut(size_t index) {
    if (profile_.claims_cut_operator || index == profile_.layer_sets.size()) {
      candidates_ = AllCandidates(request_);
      best_.resize(candidates_.size());
      fitness_.assign(candidates_.size(), Fitness::kUnusable);
      return AskOperators(0);
    }
    const auto cut = [](Sample& sample) {
      CutAfter(sample, sample.model.graphs.front().outputs.front());
    };
    const ClaimedLayers& each = profile_.layer_sets[index];
    const PlannedCase probe =
        LayerCase({absl::StrCat("probe/cut/", TypeName(each.type))},
                  {each.type, each.shape, {each.layers.front()}}, request_.seed, cut);
    return Ask({probe}, [this, index](const Answers& answers) {
      profile_.claims_cut_operator = answers.front().outcome != Outcome::kDeclined;
      return AskCut(index + 1);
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

  Round AskOperators(size_t turn) {
    std::vector<size_t> open;
    std::vector<PlannedCase> probes;
    for (const size_t i : MostUrgentFirst(candidates_)) {
      const auto& [op, type, rank, cases] = candidates_[i];
      if (fitness_[i] != Fitness::kUnusable || turn >= std::min(kTriesPerType, cases.size()))
        continue;
      open.push_back(i);
      probes.push_back(NumericCase(cases[turn], request_.seed));
      best_[i] = {op, type, cases[turn].definition};
    }
    if (open.empty()) profile_.claimed_cases = Fittest(best_, fitness_, keeps_);
    return Ask(std::move(probes), [this, open, turn](const Answers& answers) {
      for (size_t i = 0; i < open.size(); ++i) fitness_[open[i]] = FitnessOf(answers[i]);
      return AskOperators(turn + 1);
    });
  }

  const SuiteRequest request_;
  const ProbeKeeps keeps_;
  Profile& profile_;
  Sequel then_ = [this](const Answers& /*none*/) { return AskLayers(0, 0); };
  std::set<std::pair<TfLiteType, TfLiteBuiltinOperator>> claimed_layers_;
  std::vector<Candidates> candidates_;
  std::vector<ClaimedCase> best_;  // By candidate, as is the next.
  std::vector<Fitness> fitness_;
};

}  // namespace

std::unique_ptr<CaseStream> MakeProbe(const SuiteRequest& request, ProbeKeeps keeps,
                                      Profile& profile) {
  return std::make_unique<Prober>(request, keeps, profile);
}

Profile FullProfile(const SuiteRequest& request) {
  Profile profile;
  Prober probe(request, ProbeKeeps::kAllClaimed, profile);
  for (Round round = probe.Next({}); !round.cases.empty();) {
    round = probe.Next(std::vector(round.cases.size(), CaseResult{{}, Outcome::kPassed}));
  }
  profile.results.clear();
  return profile;
}

}  // namespace delcheck
