// What the suites share to plan their cases.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/catalog.h"
#include "graphs/topologies.h"
#include "harness/cases/case.h"
#include "suites/profile.h"
#include "suites/suite.h"

namespace delcheck {

// Plain steps, with the focus on the last node. The ones before it only unpack its constants.
Case OneOperatorCase(Sample sample);

// A case of the numeric suite.
PlannedCase NumericCase(NamedCase named, uint64_t seed);

// Keeps every cutting node on the CPU, for a delegate that would claim them.
void HideCuts(Model& model);

// A graph that is not drawn yet.
struct PlannedGraph {
  std::string name;  // "float32/chain/CONV_2D,ADD,RELU"
  std::string op;    // The operator that it is about.
  std::string type;
  Level level = Level::kStandard;  // The lowest at which it is worth a case.
  std::function<absl::StatusOr<BuiltGraph>(Random&)> draw;

  // The same graph, changed once it is drawn. `label` goes into the name.
  PlannedGraph Then(const std::string& label,
                    std::function<void(BuiltGraph&, Random&)> change) const;
  PlannedGraph CutAfterNode(int node) const;
  PlannedGraph From(Level lowest) const;
};

// All of a case but its graph.
struct Script {
  std::vector<Step> steps;  // If there are none, each input set runs once.
  std::vector<DelegateSpec> neighbours;
  std::optional<InjectedFailure> injected_failure;
  // Cutting nodes stay where a delegate can claim them, because a neighbour is meant to.
  bool offers_cuts = false;
  std::optional<int> loop_start;  // See Case.
};

// Collects a graph suite's cases, and orders them so that every kind comes early.
class SuiteBuilder {
 public:
  SuiteBuilder(const char* suite, const SuiteRequest& request, const Profile& profile)
      : suite_(suite), request_(request), profile_(profile) {}

  const SuiteRequest& request() const { return request_; }
  const Profile& profile() const { return profile_; }

  // Each claimed case as a graph.
  std::vector<PlannedGraph> ClaimedCases() const;

  // A topology in each type, led by each suitable layer in turn. Every layer has `traits`. The
  // first lead of a type is for the quick level, the next few for the standard one.
  std::vector<PlannedGraph> Graphs(const std::string& topology, int traits = 0) const;

  // Exactly these layers.
  static PlannedGraph Graph(const std::string& topology, const ClaimedLayers& layer_set,
                            std::vector<const Layer*> layers);

  // The id is suite/kind/graph's name. Drops a graph above the request's level.
  void Add(const std::string& kind, const PlannedGraph& graph, Script script);

  // The probe's cases, which have run already.
  void AddLayerCases();

  // A case that is reported as not run, so that what is missing does not count as passed.
  void AddShortfall(const std::string& kind, const std::string& why);

  // Adds a shortfall if there is no case at all.
  std::vector<PlannedCase> Take() &&;

 private:
  bool Wanted(const std::string& op) const;

  const std::string suite_;
  const SuiteRequest& request_;
  const Profile& profile_;
  std::map<std::pair<std::string, Level>, int> taken_;
  std::multimap<std::pair<Level, int>, PlannedCase> cases_;
};

}  // namespace delcheck
