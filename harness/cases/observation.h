// What a host saw while it ran a case. It holds no judgement of values.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/finding.h"
#include "harness/cases/gap.h"
#include "interpreter_shim/abi/context.h"

namespace delcheck {

// Nodes that a delegate replaced by one kernel, whether or not the delegation then held.
struct Claim {
  int slot = kSubjectSlot;
  int subgraph = 0;
  std::vector<int> nodes;
};

struct StepResult {
  TfLiteStatus status = kTfLiteOk;
  // The first callback of the delegate under test that failed, such as "the kernel's init".
  std::string failed_callback;
  std::vector<Claim> claims;
  bool delegated = false;  // Afterwards, the interpreter has a kernel of the delegate under test.
  bool left_on_device = false;  // An output has a buffer handle.
  std::vector<Array> outputs;
  // Of a timed case. See harness/host/step_cost.h.
  std::optional<double> seconds;
  std::optional<double> memory_bytes;  // Only of the first step that invokes.
};

struct Observation {
  // Ends early at a step that should not have failed, or when declined.
  std::vector<StepResult> steps;
  int64_t delegate_flags = 0;
  bool failure_was_injected = false;  // The delegate made the call that the case fails.
  std::vector<Finding> findings;      // What the host itself can tell, such as a crash.
  // Only a finding if a result is wrong too: a delegate may pass a tensor from one of its
  // partitions to the next without the host.
  std::optional<Finding> unwritten_output;
  bool worker_died = false;
  bool died_between_calls = false;  // In the host's own code, as on a heap that was corrupted.
  std::optional<Gap> gap;  // Why this host could not run the case. Never the delegate's fault.
  double seconds = 0;      // Without the worker's start or a vendor's compiler.
  std::string log;         // The end of what was reported or printed.
  std::optional<std::string> unusual_log;  // That without the delegate's banner, where it is known.

  std::vector<std::string> libraries;  // Those that the worker has loaded since it last said.
  // In their place from a board, which has read them itself: digests, by name.
  std::vector<std::pair<std::string, std::string>> library_digests;
  // Only of a worker's start.
  bool needs_inspection = false;   // A real loader may fare worse; see Case::inspects_loading.
  std::vector<std::string> notes;  // What is legal, but worth knowing.
};

inline Observation NotObserved(Gap gap) {
  Observation observation;
  observation.gap = std::move(gap);
  return observation;
}

inline bool Hung(const Observation& observation) {
  return !observation.findings.empty() && observation.findings.front().rule == Rule::kHang;
}

// What the delegate under test claimed at any step, in the given subgraph or else in any.
std::set<int> ClaimedNodes(const Observation& observation, std::optional<int> subgraph = {});

// Whether the delegate under test claimed a node of the case's focus.
bool ClaimedFocus(const Case& test_case, const Observation& observation);

}  // namespace delcheck
