// One model's share of a fixed arena, allocated in TFLite Micro's two phases. Between them,
// kernels say what else they need. interpreter_shim/arena_interpreter.h runs a model on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/memory/lifetimes.h"
#include "interpreter_shim/memory/recording_allocator.h"
#include "interpreter_shim/memory/strategies.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

struct NodeAndRegistration {
  TfLiteNode node;
  TfLiteRegistration registration;
};

// What TFLite Micro reads in place from the model's file stays outside the arena: constants,
// dimensions and scales. Once the arena has proved too small, every pointer is null.
class ModelAllocation {
 public:
  // The model is valid (see ValidateModel). The allocator outlives this.
  ModelAllocation(Model model, RecordingAllocator& allocator);

  // Allocates the eval tensors, and zeroed records for the nodes.
  absl::Status StartModelAllocation();

  // Between the phases. Returns the number to pass to scratch_buffer.
  int RequestScratchBuffer(const ScratchRequest& request);

  // Between the phases. Gives a tensor a persistent buffer, instead of a place in the plan.
  void KeepOutOfPlan(int tensor, int subgraph, size_t bytes);

  // Gives each variable, planned tensor and scratch buffer its memory. If the arena is too small,
  // the error says how many bytes are needed.
  absl::Status FinishModelAllocation(MemoryStrategy strategy = MemoryStrategy::kBest,
                                     size_t alignment = kDefaultTensorAlignment);

  // After FinishModelAllocation. A full description of the tensor, which lasts.
  TfLiteTensor* AllocatePersistentTfLiteTensor(int tensor, int subgraph = 0);

  TfLiteEvalTensor* eval_tensor(int tensor, int subgraph = 0) const;
  NodeAndRegistration* nodes(int subgraph = 0) const { return nodes_[subgraph]; }
  void* scratch_buffer(int number) const { return scratch_buffers_[number]; }

 private:
  enum class Phase { kNew, kStarted, kFinished };

  template <typename T>
  T* NewArray(AllocationKind kind, size_t count);

  void SetData(int tensor, int subgraph, void* data);
  void AllocateVariables(const std::vector<BufferLifetime>& planned);
  uint8_t* RoomForPlan(const std::vector<BufferLifetime>& planned, size_t bytes);
  TfLiteAffineQuantization* AllocateQuantization(const Quantization& quantization);

  Model model_;
  RecordingAllocator& allocator_;
  Phase phase_ = Phase::kNew;
  std::vector<TfLiteEvalTensor*> eval_tensors_;  // An array for each subgraph.
  std::vector<NodeAndRegistration*> nodes_;
  std::set<std::pair<int, int>> kept_out_;  // Subgraph and tensor.
  std::vector<ScratchRequest> scratch_requests_;
  std::vector<void*> scratch_buffers_;
  std::vector<MallocPtr<TfLiteIntArray>> dims_;
  std::vector<std::vector<int32_t>> scales_;  // Each holds a TfLiteFloatArray.
};

}  // namespace delcheck
