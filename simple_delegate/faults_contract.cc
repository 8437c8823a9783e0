// Faults in how the delegate treats its host: callbacks, the host's records, and leaks.
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

// The host's records of the nodes that are left to others.
std::vector<TfLiteNode*> ForeignNodes(const Claim& claim) {
  std::vector<TfLiteNode*> nodes;
  for (const int index : claim.plan) {
    if (absl::c_linear_search(claim.nodes, index)) continue;
    if (TfLiteNode* node = HostNode(claim.context, index)) nodes.push_back(node);
  }
  return nodes;
}

void SwapTwoOperands(TfLiteNode* node) {
  if (node != nullptr && node->inputs->size == 2) {
    std::swap(node->inputs->data[0], node->inputs->data[1]);
  }
}

void Leak(size_t bytes) {
  // Stored, so that no optimizer removes the allocation.
  static std::atomic<void*> latest;
  latest = std::malloc(bytes);
}

absl::Status QueryNodeInPrepare(Partition& partition, Shapes& /*outputs*/) {
  HostNode(partition.context, partition.steps[0].node);
  return absl::OkStatus();
}

void UseRefusedNode(Partition& partition) {
  Touch(HostNode(partition.context, partition.steps[0].node), sizeof(TfLiteNode));
}

void QueryPlanInInvoke(Partition& partition) { ReadPlan(partition.context).IgnoreError(); }

struct IgnoresFailedReplacement : Habit {
  void AfterClaim(absl::Status& status) override {
    if (absl::StartsWith(status.message(), "ReplaceNodeSubsets")) status = absl::OkStatus();
  }
};

absl::Status IgnoreFailedResize(Partition& partition, Shapes& outputs) {
  for (const auto& [index, shape] : outputs) Resize(partition.context, index, shape).IgnoreError();
  outputs.clear();
  return absl::OkStatus();
}

absl::Status SwapForeignOperands(Claim& claim) {
  absl::c_for_each(ForeignNodes(claim), SwapTwoOperands);
  return absl::OkStatus();
}

absl::Status RemapForeignFp16(Claim& claim) {
  const std::vector<TfLiteNode*> foreign = ForeignNodes(claim);
  for (const int node : claim.plan) {
    DELCHECK_ASSIGN_OR_RETURN(const Step step, ReadStep(claim.context, node));
    if (step.op != kTfLiteBuiltinDequantize) continue;
    if (claim.context->tensors[step.inputs[0]].type != kTfLiteFloat16) continue;
    for (const TfLiteNode* reader : foreign) {
      int* first = reader->inputs->data;
      std::replace(first, first + reader->inputs->size, step.outputs[0], step.inputs[0]);
    }
  }
  return absl::OkStatus();
}

// The backend takes uint8, so the zero point moves by 128: in the host's record, not in a copy.
absl::Status ShiftInputZeroPoint(Partition& partition) {
  for (const int index : partition.RuntimeInputs()) {
    TfLiteTensor& input = partition.tensor(index);
    if (input.type == kTfLiteInt8) input.params.zero_point += 128;
  }
  return absl::OkStatus();
}

struct PadsInputDims : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      input.shape = true_shapes.emplace(index, input.shape).first->second;
      if (input.rank() >= 4) continue;
      Shape padded = input.shape;
      padded.insert(padded.begin(), 4 - input.rank(), 1);
      std::free(std::exchange(partition.tensor(index).dims, MakeIntArray(padded).release()));
    }
    return absl::OkStatus();
  }
  Shapes true_shapes;
};

absl::Status SwapClaimedOperands(Partition& partition) {
  for (const Step& step : partition.steps) {
    if (IsArithmetic(step)) SwapTwoOperands(HostNode(partition.context, step.node));
  }
  return absl::OkStatus();
}

struct RetypesInteriorTensors : Habit {
  void OnFree(Partition& partition) override {
    for (const int index : partition.InteriorTensors()) {
      TfLiteTensor& tensor = partition.tensor(index);
      if (tensor.type == kTfLiteFloat32) tensor.type = kTfLiteFloat16;
    }
  }
};

struct LeavesOutputsStale : Habit {
  void AfterInvoke(Partition& /*partition*/) override { has_run = true; }
  void OnFree(Partition& partition) override {
    for (const int index : partition.outputs) partition.tensor(index).data_is_stale = has_run;
  }
  bool has_run = false;
};

void LeakEachRun(Partition& /*partition*/) { Leak(48); }

struct LeaksEachPartition : Habit {
  void OnFree(Partition& /*partition*/) override { Leak(16); }
};

struct RemembersEveryPartition : Habit {
  absl::Status OnInit(Partition& partition) override {
    store->push_back(partition.steps);
    return absl::OkStatus();
  }
  std::shared_ptr<std::list<std::vector<Step>>> store =
      std::make_shared<std::list<std::vector<Step>>>();
};

struct LeaksDescriptor : Habit {
  void AfterCompile(Partition& /*partition*/, bool /*from_cache*/) override {
    device = open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
  int device = -1;
};

struct LeaksMapping : Habit {
  void AfterCompile(Partition& /*partition*/, bool /*from_cache*/) override {
    constexpr size_t kPageBytes = 4096;
    queue = mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  }
  void* queue = nullptr;
};

}  // namespace

std::vector<FakeFault> ContractFaults() {
  using Class = DefectClass;
  constexpr const char* kForbidden = "contract.forbidden-callback";
  constexpr const char* kIgnored = "contract.ignored-failure";
  constexpr const char* kForeign = "contract.edited-foreign-node";
  constexpr const char* kTensor = "contract.edited-tensor";
  constexpr const char* kChanged = "fallback.graph-changed";
  constexpr const char* kHeap = "leak.heap";
  constexpr const char* kAdd = "numeric/ADD/float32/*";
  return {
      {"queries-node-in-prepare", Make<AtPrepare<QueryNodeInPrepare>>, Class::kLifecycle,
       kForbidden, kAdd, "The kernel's prepare calls GetNodeAndRegistration."},
      {"uses-refused-node", Make<AfterRun<UseRefusedNode>>, Class::kLifecycle, kForbidden, kAdd,
       "The kernel's invoke calls GetNodeAndRegistration, and crashes on what it did not get."},
      {"queries-plan-in-invoke", Make<AfterRun<QueryPlanInInvoke>>, Class::kLifecycle, kForbidden,
       kAdd, "The kernel's invoke calls GetExecutionPlan."},
      {"ignores-failed-replacement", Make<IgnoresFailedReplacement>, Class::kLifecycle, kIgnored,
       "fallback/fail-Replace*/float32/*", "Prepare succeeds although replacing the nodes failed."},
      {"ignores-failed-resize", Make<AtPrepare<IgnoreFailedResize>>, Class::kLifecycle, kIgnored,
       "fallback/fail-Resize*/float32/*",
       "The kernel's prepare succeeds although ResizeTensor failed."},
      {"swaps-foreign-operands",
       Make<AtClaim<SwapForeignOperands>>,
       Class::kBoundaries,
       kForeign,
       "numeric/SUB/*",
       "Operands are reordered before the node is found to be unsupported.",
       {"types=float32"}},
      {"remaps-foreign-fp16",
       Make<AtClaim<RemapForeignFp16>>,
       Class::kBoundaries,
       kForeign,
       "partitioning/fp16-shared/float32/*",
       "Nodes that stay on the CPU are pointed at float16 constants.",
       {"ops=ADD,CONV_2D,DEQUANTIZE"}},
      {"shifts-input-zero-point", Make<AtInit<ShiftInputZeroPoint>>, Class::kQuantization, kTensor,
       "numeric/ADD/int8/*",
       "An int8 input's zero point is converted to uint8 in the host's record."},
      {"pads-input-dims", Make<PadsInputDims>, Class::kLayout, kTensor, kAdd,
       "An input's shape is padded to rank 4 in the host's record."},
      {"swaps-claimed-operands", Make<AtInit<SwapClaimedOperands>>, Class::kBrokenClaim, kChanged,
       "fallback/remove-before-run/float32/*",
       "The operands of claimed arithmetic nodes are swapped, and never put back."},
      {"retypes-interior-tensors", Make<RetypesInteriorTensors>, Class::kBrokenClaim, kChanged,
       "fallback/remove-before-run/float32/*",
       "The float32 tensors inside a partition are left as float16."},
      {"leaves-outputs-stale",
       Make<LeavesOutputsStale>,
       Class::kStaleState,
       "fallback.wrong-value",
       "fallback/remove-after-run/float32/ADD",
       "Outputs stay marked stale after removal, so old results replace the CPU's.",
       {"buffer_handles=true"}},
      {"leaks-each-run", Make<AfterRun<LeakEachRun>>, Class::kLeaks, kHeap,
       "lifecycle/leak-per-run/float32/*", "Each invoke leaks 48 bytes."},
      {"leaks-each-partition", Make<LeaksEachPartition>, Class::kLeaks, kHeap,
       "lifecycle/leak-per-delegate/float32/*", "Each partition leaks 16 bytes."},
      {"remembers-every-partition", Make<RemembersEveryPartition>, Class::kLeaks, kHeap,
       "lifecycle/leak-per-interpreter/float32/*",
       "The delegate grows with each interpreter that it is applied to."},
      {"leaks-descriptor", Make<LeaksDescriptor>, Class::kLeaks, "leak.descriptor",
       "lifecycle/leak-per-delegate/float32/*",
       "Each partition opens a device, and never closes it."},
      {"leaks-mapping", Make<LeaksMapping>, Class::kLeaks, "leak.mapping",
       "lifecycle/leak-per-delegate/float32/*",
       "Each partition maps a page of shared memory, and never unmaps it."},
  };
}

}  // namespace delcheck::fake
