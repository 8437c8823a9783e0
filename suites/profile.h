// What a first, cheap probe learns of a delegate. The graph suites build their cases from it, so
// they serve an int8 NPU that knows one operator as well as they serve XNNPACK.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graphs/layers.h"
#include "graphs/operator_case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/case_stream.h"
#include "suites/suite.h"

namespace delcheck {

// An ordinary one-operator case that the delegate claims.
struct ClaimedCase {
  std::string op;
  std::string type;
  OperatorCase definition;
};

// The layers that it claims on tensors of one type and shape. Never empty.
struct ClaimedLayers {
  TfLiteType type = kTfLiteFloat32;
  Shape shape;
  std::vector<const Layer*> layers;
};

struct Profile {
  std::vector<ClaimedCase> claimed_cases;  // One for each operator and type.
  std::vector<ClaimedLayers> layer_sets;
  std::vector<ClaimedLayers> round_layers;  // Those that it claims only on round sizes.
  bool claims_cut_operator = false;

  // The probe's work is not thrown away. It tries each operator with the numeric suite's own cases,
  // and the layers that were claimed become cases of the partitioning suite.
  std::vector<PlannedCase> layer_cases;
  std::vector<CaseResult> results;  // Of all that it ran, in order.
  std::vector<CaseResult> gaps;     // Of those that it should have been able to.

  bool is_empty() const { return claimed_cases.empty() && layer_sets.empty(); }
};

// What the delegate gets wrong by itself is the numeric suite's to report, so the other suites
// leave it out where there is anything else.
enum class ProbeKeeps { kWhatIsRight, kAllClaimed };

// Under a budget it leaves time for the suites, and so may miss the rarer operators and types. It
// fills `profile`, which must outlive it.
std::unique_ptr<CaseStream> MakeProbe(const SuiteRequest& request, ProbeKeeps keeps,
                                      Profile& profile);

// That of a delegate which claims everything.
Profile FullProfile(const SuiteRequest& request);

}  // namespace delcheck
