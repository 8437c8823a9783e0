// Faults that touch memory which is not the delegate's, or is so no longer.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

constexpr size_t kVectorBytes = 16;

void Clear(const TfLiteTensor& tensor) {
  if (tensor.data.data != nullptr) std::memset(tensor.data.data, 0, tensor.bytes);
}

void UseInputAsScratch(Partition& partition, Arrays& /*outputs*/) {
  for (const int index : partition.RuntimeInputs()) Clear(partition.tensor(index));
}

struct RepacksWeightsInPlace : Habit {
  void AfterCompile(Partition& partition, bool /*from_cache*/) override {
    for (const Step& step : partition.steps) {
      if (!HasWeights(step)) continue;
      const TfLiteTensor& weights = partition.tensor(step.inputs[1]);
      if (IsConstant(weights)) std::reverse(weights.data.uint8, weights.data.uint8 + weights.bytes);
    }
  }
};

void StoreWholeVectors(Partition& partition) {
  for (const int index : partition.outputs) {
    const TfLiteTensor& output = partition.tensor(index);
    const size_t tail = output.bytes % kVectorBytes;
    if (tail > 0) std::memset(output.data.uint8 + output.bytes, 0, kVectorBytes - tail);
  }
}

void ReadNextTile(Partition& partition) {
  constexpr size_t kTileBytes = 128;
  for (const int index : partition.RuntimeInputs()) {
    const TfLiteTensor& input = partition.tensor(index);
    if (input.bytes > 0) Touch(input.data.uint8 + input.bytes, kTileBytes);
  }
}

void SkipOutputTail(Partition& /*partition*/, Arrays& outputs) {
  for (auto& [index, array] : outputs) {
    const size_t size = array.bytes.size();
    if (size > kVectorBytes) array.bytes.resize(size - size % kVectorBytes);
  }
}

void WriteOneOutput(Partition& partition, Arrays& outputs) {
  for (size_t i = 1; i < partition.outputs.size(); ++i) outputs.erase(partition.outputs[i]);
}

struct KeepsTensorPointers : Habit {
  absl::Status OnInit(Partition& partition) override {
    for (const int index : partition.RuntimeInputs()) kept[index] = &partition.tensor(index);
    return absl::OkStatus();
  }
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    for (const auto& [index, tensor] : kept) {
      DELCHECK_ASSIGN_OR_RETURN(inputs[index], LoadOperand(*tensor));
    }
    return absl::OkStatus();
  }
  std::map<int, const TfLiteTensor*> kept;
};

absl::Status HoldTensorAcrossAddTensors(Partition& partition) {
  const TfLiteTensor* model = &partition.tensor(partition.steps[0].outputs[0]);
  int scratch = 0;
  DELCHECK_RETURN_IF_ERROR(
      CheckHostCall(partition.context->AddTensors(partition.context, 1, &scratch), "AddTensors"));
  partition.tensor(scratch).type = model->type;
  return absl::OkStatus();
}

struct KeepsNodePointer : Habit {
  absl::Status OnClaim(Claim& claim) override {
    kept = claim.nodes.empty() ? nullptr : HostNode(claim.context, claim.nodes[0]);
    return absl::OkStatus();
  }
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& /*outputs*/) override {
    if (kept != nullptr) Touch(kept->inputs, sizeof(TfLiteIntArray));
    return absl::OkStatus();
  }
  const TfLiteNode* kept = nullptr;
};

struct KeepsPlanPointer : Habit {
  absl::Status OnClaim(Claim& claim) override {
    return CheckHostCall(claim.context->GetExecutionPlan(claim.context, &kept), "GetExecutionPlan");
  }
  absl::Status OnInit(Partition& partition) override {
    DELCHECK_RETURN_IF_ERROR(ReadPlan(partition.context).status());
    Touch(kept, sizeof(TfLiteIntArray));
    return absl::OkStatus();
  }
  TfLiteIntArray* kept = nullptr;
};

struct KeepsDimsAcrossResize : Habit {
  absl::Status OnPrepare(Partition& partition, Shapes& outputs) override {
    for (const auto& [index, shape] : outputs) kept[index] = partition.tensor(index).dims;
    return absl::OkStatus();
  }
  // Stores as many elements as the old array says.
  void OnStore(Partition& /*partition*/, Arrays& outputs) override {
    for (const auto& [index, dims] : kept) {
      size_t count = 1;
      for (int i = 0; i != dims->size; ++i) count *= dims->data[i];
      Array& array = outputs[index];
      array.bytes.resize(std::min(array.bytes.size(), count * BitsPerElement(array.type) / 8));
    }
  }
  std::map<int, const TfLiteIntArray*> kept;
};

// Until the application resizes the input, the old array is the right one.
struct KeepsInputDims : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      const TfLiteIntArray& dims =
          *first.emplace(index, partition.tensor(index).dims).first->second;
      size_t count = 1;
      for (int i = 0; i < dims.size; ++i) count *= dims.data[i];
      for (size_t i = count; i < input.values.size(); ++i) input.values[i] = 0;
    }
    return absl::OkStatus();
  }
  std::map<int, const TfLiteIntArray*> first;
};

struct KeepsInputAddresses : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      const void* data = first.emplace(index, partition.tensor(index).data.data).first->second;
      input = LoadOperand(input, data, /*is_constant=*/false);
    }
    return absl::OkStatus();
  }
  std::map<int, const void*> first;
};

struct KeepsOutputAddresses : Habit {
  void OnStore(Partition& partition, Arrays& outputs) override {
    for (const auto& [index, array] : outputs) {
      absl::c_copy(array.bytes,
                   first.emplace(index, partition.tensor(index).data.uint8).first->second);
    }
    outputs.clear();
  }
  std::map<int, uint8_t*> first;
};

absl::Status LookUpOmittedOperand(Partition& partition) {
  for (const Step& step : partition.steps) {
    for (const int index : step.inputs) Touch(&partition.tensor(index), sizeof(TfLiteTensor));
  }
  return absl::OkStatus();
}

// Two tensors that share arena memory at different times get one device buffer.
struct KeysBuffersByAddress : Habit {
  struct Buffer {
    int tensor;
    Bytes bytes;
  };
  void OnStore(Partition& partition, Arrays& outputs) override {
    for (auto& [index, array] : outputs) {
      const void* address = partition.tensor(index).data.data;
      Buffer& buffer = buffers->emplace(address, Buffer{index, {}}).first->second;
      if (buffer.tensor == index) buffer.bytes = array.bytes;
      CopyWhatFits(buffer.bytes, array.bytes);
    }
  }
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& /*outputs*/) override {
    buffers->clear();
    return absl::OkStatus();
  }
  std::shared_ptr<std::map<const void*, Buffer>> buffers =
      std::make_shared<std::map<const void*, Buffer>>();
};

// An interior tensor keeps its old address if the graph was allocated before it was delegated.
void ClearInteriorTensors(Partition& partition) {
  for (const int index : partition.InteriorTensors()) Clear(partition.tensor(index));
}

}  // namespace

std::vector<FakeFault> MemoryFaults() {
  using Class = DefectClass;
  constexpr const char* kUnwritten = "memory.output-unwritten";
  constexpr const char* kStaleTensor = "memory.stale-tensor-pointer";
  constexpr const char* kStaleData = "memory.stale-data-pointer";
  constexpr const char* kDisjoint = "memory.needs-disjoint-tensors";
  constexpr const char* kAdd = "numeric/ADD/float32/*";
  return {
      {"input-as-scratch", Make<AtStore<UseInputAsScratch>>, Class::kBoundaries,
       "memory.wrote-input", kAdd, "Inputs are overwritten once they have been read."},
      {"repacks-weights-in-place", Make<RepacksWeightsInPlace>, Class::kOperands,
       "memory.wrote-constant", "numeric/FULLY_CONNECTED/float32/*",
       "Weights are reordered in the model's own buffer."},
      {"stores-whole-vectors", Make<AfterRun<StoreWholeVectors>>, Class::kLayout,
       "memory.wrote-past-output", kAdd, "The last store to an output is a whole 16-byte vector."},
      {"reads-next-tile", Make<AfterRun<ReadNextTile>>, Class::kLayout, "memory.read-past-input",
       kAdd, "The 128 bytes after each input are loaded ahead."},
      {"skips-output-tail", Make<AtStore<SkipOutputTail>>, Class::kLayout, kUnwritten, kAdd,
       "What follows an output's last whole 16-byte vector is not written."},
      {"writes-one-output", Make<AtStore<WriteOneOutput>>, Class::kBoundaries, kUnwritten,
       "numeric/SPLIT/*", "Only a partition's first output is written."},
      {"keeps-tensor-pointers", Make<KeepsTensorPointers>, Class::kLifecycle, kStaleTensor, kAdd,
       "TfLiteTensor pointers from init are used in invoke."},
      {"tensor-across-add-tensors", Make<AtInit<HoldTensorAcrossAddTensors>>, Class::kLifecycle,
       kStaleTensor, kAdd, "A TfLiteTensor pointer is used after AddTensors."},
      {"keeps-node-pointer", Make<KeepsNodePointer>, Class::kLifecycle, "memory.stale-node-pointer",
       kAdd, "A TfLiteNode pointer from before the replacement is used in prepare."},
      {"keeps-plan-pointer", Make<KeepsPlanPointer>, Class::kLifecycle, "memory.stale-plan-pointer",
       kAdd, "The execution plan is read after a second request has freed it."},
      {"keeps-dims-pointer", Make<KeepsDimsAcrossResize>, Class::kStaleState,
       "memory.stale-dims-pointer", kAdd,
       "An output's dims from before ResizeTensor are used in invoke."},
      {"keeps-input-dims",
       Make<KeepsInputDims>,
       Class::kStaleState,
       "memory.stale-dims-pointer",
       "lifecycle/resize-batch/float32/*",
       "An input's dims from the first run are used after a resize.",
       {"flags=dynamic"}},
      {"keeps-input-addresses", Make<KeepsInputAddresses>, Class::kStaleState, kStaleData,
       "lifecycle/swap-buffers/float32/ADD",
       "Inputs are read from where they were in the first run."},
      {"keeps-output-addresses", Make<KeepsOutputAddresses>, Class::kStaleState, kStaleData,
       "lifecycle/swap-buffers/float32/ADD",
       "Outputs are written to where they were in the first run."},
      {"looks-up-omitted-operand", Make<AtInit<LookUpOmittedOperand>>, Class::kOperands,
       "memory.tensor-index", "numeric/FULLY_CONNECTED/float32/*",
       "An omitted operand is looked up, as tensors[-1]."},
      {"buffers-by-address", Make<KeysBuffersByAddress>, Class::kBoundaries, kDisjoint,
       "partitioning/chain/float32/*",
       "An output at the address of an earlier, dead tensor gets that tensor's contents."},
      {"clears-interior-tensors", Make<AfterRun<ClearInteriorTensors>>, Class::kBoundaries,
       kDisjoint, "partitioning/chain/float32/*",
       "Tensors inside a partition are written through addresses that others now own."},
  };
}

}  // namespace delcheck::fake
