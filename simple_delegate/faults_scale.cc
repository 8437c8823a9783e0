// Faults that need a lot of something: elements, nodes or runs.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "interpreter_shim/abi/int_array.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

void WrapOffsets(NodeRun& run) {
  std::vector<double>& values = run.results[0].values;
  for (size_t i = UINT16_MAX + 1; i < values.size(); ++i) values[i] = values[i & UINT16_MAX];
}

struct HasShortProgram : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    constexpr int kSlots = 32;
    if (&run.step - partition.steps.data() >= kSlots) absl::c_fill(run.results[0].values, 0);
  }
};

// The fence of run 257 looks as if it had been passed already.
struct WrapsRunCounter : Habit {
  void OnStore(Partition& /*partition*/, Arrays& outputs) override {
    if (runs++ != UINT8_MAX + 1) return;
    for (auto& [index, output] : outputs) absl::c_fill(output.bytes, 0);
  }
  int runs = 0;
};

struct SamplesInputs : Habit {
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    constexpr int kSampled = 64;
    for (auto& [index, input] : inputs) {
      std::vector<double>& values = input.values;
      const Operand& last = uploaded[index];
      if (values.size() > kSampled && input.shape == last.shape &&
          std::equal(values.begin(), values.begin() + kSampled, last.values.begin())) {
        values = last.values;
      }
    }
    uploaded = inputs;
    return absl::OkStatus();
  }
  Operands uploaded;
};

// Its line buffer holds one row less than it claims.
struct ClaimsOneRowTooMany : Habit {
  static constexpr int kRows = 100;

  absl::Status OnClaim(Claim& claim) override {
    const auto is_too_tall = [&claim](int node) {
      const TfLiteNode* host = HostNode(claim.context, node);
      if (host == nullptr || host->outputs->size == 0) return false;
      const Shape shape = ToVector(claim.context->tensors[host->outputs->data[0]].dims);
      return shape.size() == 4 && shape[1] > kRows;
    };
    claim.nodes.erase(std::remove_if(claim.nodes.begin(), claim.nodes.end(), is_too_tall),
                      claim.nodes.end());
    return absl::OkStatus();
  }
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    const Shape& shape = run.call.outputs[0].shape;
    if (shape.size() == 4 && shape[1] == kRows) run.results[0].values.back() += 1;
  }
};

}  // namespace

std::vector<FakeFault> ScaleFaults() {
  constexpr DefectClass kScale = DefectClass::kScale;
  return {
      {"wraps-offsets",
       Make<RewritesResults<WrapOffsets>>,
       kScale,
       "numeric.wrong-value",
       "sizes/ADD/float32/image=*",
       "Offsets into a result have 16 bits.",
       {"ops=ADD,MUL,RELU"}},
      {"short-program", Make<HasShortProgram>, kScale, "partition.wrong-value",
       "networks/big-chain/*", "A partition's nodes past the 32nd are not run."},
      {"wraps-run-counter", Make<WrapsRunCounter>, kScale, "lifecycle.stale-state",
       "lifecycle/many-runs/float32/*", "Run 257 does not wait for the device."},
      {"samples-inputs", Make<SamplesInputs>, kScale, "lifecycle.stale-state",
       "lifecycle/similar-inputs/float32/*",
       "An input that begins as the last one did is not uploaded."},
      {"claims-one-row-too-many",
       Make<ClaimsOneRowTooMany>,
       kScale,
       "numeric.wrong-value",
       "sizes/ADD/float32/height=*",
       "It claims images of up to 100 rows, and has room for 99.",
       {"ops=ADD,MUL,RELU"}},
  };
}

}  // namespace delcheck::fake
