// One graph of a user's model, with what each tensor holds when the reference kernels run it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/variants.h"

namespace delcheck {

// A graph of a model, and what to run it on.
struct GraphCall {
  int subgraph = 0;
  std::vector<Array> inputs;
  std::set<int> kept_on_cpu;
};

// How case ids name a graph: "kws", or "kws,subgraph=2".
std::string GraphId(const std::string& model_name, int subgraph);

// How often the whole graph runs on one interpreter.
inline constexpr int kWholeRuns = 3;

class TracedGraph {
 public:
  // `name` goes into case ids. Fails if the reference kernels refuse the inputs.
  static absl::StatusOr<TracedGraph> Trace(const Model& model, const std::string& name,
                                           const GraphCall& call);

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

  // The nodes up to `last`, but for gaps and for those that only unpack a constant.
  std::vector<int> Prefix(int last) const;

  // The graphs that IF and WHILE nodes call, with the arguments of their first call.
  std::vector<GraphCall> Callees() const;

  // For all later cases. The node may be in a graph that this one calls.
  void KeepOnCpu(int subgraph, int node);

 private:
  TracedGraph() = default;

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
