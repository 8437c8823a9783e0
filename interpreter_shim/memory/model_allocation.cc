#include "interpreter_shim/memory/model_allocation.h"

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

size_t BytesOf(const Tensor& tensor) {
  return tensor.is_constant() ? tensor.data.size()
                              : ByteCount(tensor.type, ElementCount(tensor.shape));
}

TfLiteAllocationType AllocationTypeOf(const Tensor& tensor) {
  if (tensor.is_constant()) return kTfLiteMmapRo;
  return tensor.is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
}

}  // namespace

ModelAllocation::ModelAllocation(Model model, RecordingAllocator& allocator)
    : model_(std::move(model)),
      allocator_(allocator),
      eval_tensors_(model_.graphs.size()),
      nodes_(model_.graphs.size()) {}

template <typename T>
T* ModelAllocation::NewArray(AllocationKind kind, size_t count) {
  auto* array = static_cast<T*>(allocator_.Allocate(kind, count * sizeof(T), alignof(T), count));
  if (array != nullptr) std::uninitialized_value_construct_n(array, count);
  return array;
}

absl::Status ModelAllocation::StartModelAllocation() {
  if (phase_ != Phase::kNew) return absl::FailedPreconditionError("allocation has started already");
  phase_ = Phase::kStarted;
  for (int subgraph = 0; subgraph < model_.graphs.size(); ++subgraph) {
    const Graph& graph = model_.graphs[subgraph];
    eval_tensors_[subgraph] =
        NewArray<TfLiteEvalTensor>(AllocationKind::kEvalTensors, graph.tensors.size());
    nodes_[subgraph] =
        NewArray<NodeAndRegistration>(AllocationKind::kNodesAndRegistrations, graph.nodes.size());
    if (eval_tensors_[subgraph] == nullptr) continue;
    for (int index = 0; index < graph.tensors.size(); ++index) {
      const Tensor& tensor = graph.tensors[index];
      TfLiteEvalTensor& eval = eval_tensors_[subgraph][index];
      eval.type = tensor.type;
      eval.dims = dims_.emplace_back(MakeIntArray(tensor.shape)).get();
      if (tensor.is_constant()) eval.data.data = const_cast<uint8_t*>(tensor.data.data());
    }
  }
  return absl::OkStatus();
}

int ModelAllocation::RequestScratchBuffer(const ScratchRequest& request) {
  scratch_requests_.push_back(request);
  scratch_buffers_.push_back(nullptr);
  return static_cast<int>(scratch_requests_.size()) - 1;
}

void ModelAllocation::KeepOutOfPlan(int tensor, int subgraph, size_t bytes) {
  if (!kept_out_.emplace(subgraph, tensor).second) return;
  SetData(tensor, subgraph,
          allocator_.Allocate(AllocationKind::kPersistentBuffers, bytes, kDefaultTensorAlignment));
}

absl::Status ModelAllocation::FinishModelAllocation(MemoryStrategy strategy, size_t alignment) {
  if (phase_ != Phase::kStarted) {
    return absl::FailedPreconditionError("allocation has not started, or has finished already");
  }
  phase_ = Phase::kFinished;
  DELCHECK_ASSIGN_OR_RETURN(auto planned, FindLifetimes(model_, scratch_requests_));
  const auto is_kept_out = [this](const BufferLifetime& buffer) {
    return buffer.is_tensor() && kept_out_.count({buffer.subgraph, buffer.index}) > 0;
  };
  planned.erase(std::remove_if(planned.begin(), planned.end(), is_kept_out), planned.end());
  DELCHECK_ASSIGN_OR_RETURN(const OffsetAssignment plan, PlanBuffers(planned, strategy, alignment));

  AllocateVariables(planned);
  uint8_t* const room = RoomForPlan(planned, plan.total_size);
  DELCHECK_RETURN_IF_ERROR(allocator_.status());
  for (size_t i = 0; i < planned.size(); ++i) {
    if (planned[i].is_tensor()) {
      SetData(planned[i].index, planned[i].subgraph, room + plan.offsets[i]);
    } else {
      scratch_buffers_[planned[i].index] = room + plan.offsets[i];
    }
  }
  return absl::OkStatus();
}

void ModelAllocation::AllocateVariables(const std::vector<BufferLifetime>& planned) {
  std::set<std::pair<int, int>> served = kept_out_;
  for (const BufferLifetime& buffer : planned) {
    if (buffer.offline_offset) served.emplace(buffer.subgraph, buffer.index);
  }
  for (int subgraph = 0; subgraph < model_.graphs.size(); ++subgraph) {
    const std::vector<Tensor>& tensors = model_.graphs[subgraph].tensors;
    for (int index = 0; index < tensors.size(); ++index) {
      const Tensor& tensor = tensors[index];
      if (!tensor.is_variable || tensor.is_constant() || served.count({subgraph, index}) > 0) {
        continue;
      }
      SetData(index, subgraph,
              allocator_.Allocate(AllocationKind::kVariables, BytesOf(tensor),
                                  kDefaultTensorAlignment));
    }
  }
}

// Other models overwrite the head. A plan with an offline variable in it must stay private.
uint8_t* ModelAllocation::RoomForPlan(const std::vector<BufferLifetime>& planned, size_t bytes) {
  const auto variables = std::count_if(planned.begin(), planned.end(), [this](const auto& buffer) {
    return buffer.is_tensor() && model_.graphs[buffer.subgraph].tensors[buffer.index].is_variable;
  });
  if (variables == 0) return allocator_.ReserveHead(bytes);
  return static_cast<uint8_t*>(
      allocator_.Allocate(AllocationKind::kVariables, bytes, kDefaultTensorAlignment, variables));
}

TfLiteEvalTensor* ModelAllocation::eval_tensor(int tensor, int subgraph) const {
  return eval_tensors_[subgraph] == nullptr ? nullptr : eval_tensors_[subgraph] + tensor;
}

void ModelAllocation::SetData(int tensor, int subgraph, void* data) {
  if (TfLiteEvalTensor* eval = eval_tensor(tensor, subgraph)) eval->data.data = data;
}

TfLiteTensor* ModelAllocation::AllocatePersistentTfLiteTensor(int tensor, int subgraph) {
  const Tensor& source = model_.graphs[subgraph].tensors[tensor];
  const TfLiteEvalTensor* eval = eval_tensor(tensor, subgraph);
  auto* result = NewArray<TfLiteTensor>(AllocationKind::kPersistentTensors, 1);
  auto* affine = IsQuantized(source) ? AllocateQuantization(source.quantization) : nullptr;
  if (eval == nullptr || !allocator_.status().ok()) return nullptr;

  result->type = eval->type;
  result->data = eval->data;
  result->dims = eval->dims;
  result->bytes = BytesOf(source);
  result->name = source.name.c_str();
  result->allocation_type = AllocationTypeOf(source);
  result->buffer_handle = kTfLiteNullBufferHandle;
  result->is_variable = source.is_variable;
  if (affine != nullptr) {
    result->quantization = {kTfLiteAffineQuantization, affine};
    result->params = {source.quantization.scales[0], affine->zero_point->data[0]};
  }
  return result;
}

// Zero points are copied because the file holds them in 64 bits.
TfLiteAffineQuantization* ModelAllocation::AllocateQuantization(const Quantization& quantization) {
  const auto& [scales, zero_points, dimension, block_size, block_scales] = quantization;
  auto* affine = NewArray<TfLiteAffineQuantization>(AllocationKind::kTensorQuantization, 1);
  auto* zero_point = static_cast<TfLiteIntArray*>(allocator_.Allocate(
      AllocationKind::kTensorQuantization, IntArrayBytes(scales.size()), alignof(TfLiteIntArray)));
  if (zero_point == nullptr) return nullptr;

  zero_point->size = static_cast<int>(scales.size());
  for (size_t i = 0; i < scales.size(); ++i) {
    // One zero point may stand for every channel.
    zero_point->data[i] =
        zero_points.empty() ? 0 : static_cast<int>(zero_points[i < zero_points.size() ? i : 0]);
  }
  std::vector<int32_t>& words = scales_.emplace_back(1 + scales.size(), zero_point->size);
  std::memcpy(&words[1], scales.data(), scales.size() * sizeof(float));
  *affine = {reinterpret_cast<TfLiteFloatArray*>(words.data()), zero_point, dimension};
  return affine;
}

}  // namespace delcheck
