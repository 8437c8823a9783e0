// One graph of a user's model, with what each tensor holds when the reference kernels run it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "harness/cases/variants.h"

namespace delcheck {

// Runs of one graph, one after the other on one interpreter.
struct Sequence {
  std::string kind;  // For its case's id.
  std::vector<std::vector<Array>> inputs;
  std::function<std::string(int run)> name;  // "step 5", for the run with index 4.
  std::string summary;
};

// A graph of a model, and what to run it on.
struct GraphCall {
  int subgraph = 0;
  std::vector<Array> inputs;
  std::set<int> kept_on_cpu;
  bool is_given = false;  // The inputs are the user's own.
  std::optional<Sequence> steps;
};

// Somebody who may be able to run the operators that we have no reference for.
struct Supplier {
  std::string name;
  std::function<Observation(const Case&)> run;
};

// How case ids name a graph: "kws", or "kws,subgraph=2".
std::string GraphId(const std::string& model_name, int subgraph);

// How often the whole graph runs on one interpreter.
inline constexpr int kWholeRuns = 3;

class TracedGraph {
 public:
  // `name` goes into case ids. Fails if the reference kernels refuse the inputs. What follows an
  // operator that we lack runs on the values of the first supplier that has any, or on seeded ones.
  static absl::StatusOr<TracedGraph> Trace(const Model& model, const std::string& name,
                                           const GraphCall& call,
                                           const std::vector<Supplier>& suppliers = {});

  int subgraph() const { return subgraph_; }
  // The user's model, with this graph as its primary one.
  const Model& model() const { return model_; }
  const Graph& graph() const { return model_.graphs.front(); }
  const Wiring& wiring() const { return wiring_; }
  int size() const { return static_cast<int>(graph().nodes.size()); }
  const Array& value(int tensor) const { return values_[tensor]; }
  double seconds() const { return seconds_; }

  // The nodes that cannot be checked, with why: we lack their operator, or one that they depend on.
  const std::map<int, std::string>& gaps() const { return gaps_; }
  bool IsKeptOnCpu(int node) const { return kept_on_cpu_.count(node) > 0; }
  bool IsUnpacker(int node) const { return unpackers_.count(node) > 0; }
  // False for gaps, control flow and resource variables.
  bool CanRunAlone(int node) const;

  const CaseLabel& Label(int node) const { return labels_[node]; }
  // For a case about several nodes, such as "model/window/kws,nodes=3_4".
  CaseLabel Label(const std::string& kind, const std::vector<int>& nodes = {}) const;

  // Cases whose inputs are the traced values. `nodes` ascend.
  const Case& Whole() const { return whole_; }                      // But for the gaps. Runs often.
  absl::StatusOr<Case> Alone(const std::vector<int>& nodes) const;  // A model of their own.
  Case InPlace(const std::vector<int>& nodes) const;                // See excerpt.h.

  // One of those that keep their tensors' indices, with these inputs of the whole graph instead.
  Case WithRuns(Case part, const std::vector<std::vector<Array>>& runs) const;

  // The nodes up to `last`, but for gaps and for those that only unpack a constant.
  std::vector<int> Prefix(int last) const;

  // The graphs that the node runs, with the arguments of their first call.
  std::vector<GraphCall> CalleesOf(int node) const;

  // For all later cases.
  void Redecompose(int node, const Graph& decomposition);

  // For all later cases. The node may be in a graph that this one calls.
  void KeepOnCpu(int subgraph, int node);

 private:
  TracedGraph() = default;

  // Gives the results of the gaps values, and says whose they are.
  std::string Supply(const std::vector<Supplier>& suppliers);
  absl::Status RunReference();

  // As in the suites, a failure on an empty tensor is only a warning.
  bool TouchesEmptyTensor(const std::vector<int>& nodes) const;

  std::string name_;
  int subgraph_ = 0;
  Model model_;
  Wiring wiring_;
  Case whole_;
  std::vector<Array> values_;  // By tensor. No type where it is constant, or was not computed.
  std::vector<CaseLabel> labels_;
  std::map<int, std::string> gaps_;
  std::set<int> unpackers_;
  std::set<int> kept_on_cpu_;
  double seconds_ = 0;
};

}  // namespace delcheck
