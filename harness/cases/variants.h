// Simpler relatives of a case, whose results tell what a failure depends on.
#pragma once

#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"

namespace delcheck {

// One run of one input set, on a fresh interpreter whose model already has that set's shapes, with
// no other delegate and no injected failure.
absl::StatusOr<Case> PlainVariant(const Case& test_case, int input_set);

// The case with the delegate under test never applied.
Case WithoutSubject(const Case& test_case);

// The case up to the step that first applies the delegate under test.
Case UpToApplying(Case test_case);

// The correct fake stands in for the delegate under test, and claims the nodes that it was seen to.
Case WithStandIn(Case test_case, const Observation& observation);

// What each tensor of the primary graph holds when the reference kernels run the model once. An
// entry has no type where the tensor is constant or holds no numbers.
absl::StatusOr<std::vector<Array>> ReferenceTensors(const Model& model,
                                                    const std::vector<Array>& inputs);

// How a graph's nodes are connected. Found once, so that a question about a few nodes costs no walk
// over all.
struct Wiring {
  explicit Wiring(const Graph& graph = {});

  // For each tensor that is a constant once it is unpacked, the DEQUANTIZE or DENSIFY that writes
  // it.
  std::map<int, int> unpacker_of;
  std::vector<int> reads;  // By tensor. Being an output of the graph counts as one.
};

// `nodes` and the nodes that unpack their constants, in ascending order.
std::vector<int> WithUnpackers(const Graph& graph, const Wiring& wiring,
                               const std::vector<int>& nodes);

// The outputs of `nodes` that are read outside of them, or that nothing reads.
std::vector<int> ResultsOf(const Graph& graph, const Wiring& wiring, const std::vector<int>& nodes);

// Whether it has a kernel, or is a composite.
bool CanIsolate(const Node& node);

// `nodes` of the primary graph, which ascend, as a case of their own, with the nodes that unpack
// their constants. `tensors` gives its inputs. Fails for control flow and resource variables.
absl::StatusOr<Case> IsolateNodes(const Model& model, const Wiring& wiring,
                                  const std::vector<int>& nodes, const std::vector<Array>& tensors);

}  // namespace delcheck
