// Loading a subgraph, and what the application may change in it. Running it is in execution.cc.
#include "interpreter_shim/runtime/subgraph.h"

#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/runtime/decoy.h"
#include "interpreter_shim/runtime/host_calls.h"

namespace delcheck {
namespace {

Block NewDecoy(Allocator& allocator, int32_t subgraph) {
  if (void* used = allocator.ReuseDecoy(subgraph)) return {static_cast<char*>(used), {&allocator}};
  Block decoy = AllocateBlock(allocator, kDecoyBytes, alignof(std::max_align_t),
                              {BlockUse::Kind::kDecoy, subgraph});
  if (decoy == nullptr) return decoy;
  std::memset(decoy.get(), 0, kDecoyBytes);
  for (const size_t offset : kDecoyIndexOffsets) {
    std::memcpy(decoy.get() + offset, &subgraph, sizeof(subgraph));
  }
  allocator.Seal(decoy.get());
  return decoy;
}

bool TakesCustomAllocation(TfLiteAllocationType type) {
  return type == kTfLiteArenaRw || type == kTfLiteArenaRwPersistent || type == kTfLiteCustom ||
         type == kTfLiteNonCpu;
}

bool LacksBytes(const Tensor& tensor) {
  return tensor.is_constant() && !tensor.sparsity &&
         tensor.data.size() < ByteCount(tensor.type, ElementCount(tensor.shape));
}

}  // namespace

Subgraph::Subgraph(Host& host, int index)
    : host_(host),
      index_(index),
      tensors_(host, context_, index),
      nodes_(host, context_, index, tensors_),
      arena_(host, index, tensors_, nodes_),
      inputs_(source().inputs),
      plan_(OriginalPlan()) {
  context_.owner = this;
  context_.recommended_num_threads = -1;
  InstallKernelCallbacks(context_);
}

Subgraph& Subgraph::Of(const TfLiteContext* context) {
  return static_cast<Subgraph&>(OwnerOf(context));
}

absl::Status Subgraph::Load(std::unique_ptr<AppliedDelegates> delegates) {
  delegates_ = std::move(delegates);
  decoy_ = NewDecoy(host_.allocator, index_);
  if (decoy_ == nullptr) return absl::ResourceExhaustedError("no room for a subgraph");
  context_.impl_ = decoy_.get();

  const std::vector<Tensor>& tensors = source().tensors;
  TfLiteStatus status = tensors_.Add(static_cast<int>(tensors.size()), nullptr);
  for (int i = 0; status == kTfLiteOk && i < tensors_.size(); ++i) {
    status = tensors_.Describe(i, tensors[i]);
    if (tensors[i].is_variable) variables_.push_back(i);
  }
  if (status != kTfLiteOk) return absl::ResourceExhaustedError(host_.last_error);
  return nodes_.Load(source().nodes);
}

void Subgraph::FreeKernelsAndHandles() {
  for (int node = 0; node < nodes_.size(); ++node) nodes_.Free(node);
  for (int i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i].buffer_handle != kTfLiteNullBufferHandle && tensors_[i].delegate != nullptr) {
      caller().FreeBufferHandle(tensors_[i]);
    }
  }
}

std::vector<int> Subgraph::OriginalPlan() const {
  std::vector<int> plan(source().nodes.size());
  std::iota(plan.begin(), plan.end(), 0);
  return plan;
}

std::vector<int> Subgraph::CountReaders() {
  std::vector<int> readers(tensors_.size());
  const auto count = [&](absl::Span<const int> read) {
    for (const int tensor : read) {
      if (tensors_.contains(tensor)) ++readers[tensor];
    }
  };
  for (const int node : plan_) count(View(nodes_.node(node).inputs));
  count(outputs());
  return readers;
}

void Subgraph::DropUnusedInputs() {
  const std::vector<int> readers = CountReaders();
  for (int& input : inputs_) {
    if (input == kTfLiteOptionalTensor || readers[input] > 0) continue;
    tensors_[input].bytes = 0;
    input = kTfLiteOptionalTensor;
  }
}

TfLiteStatus Subgraph::CheckTensorIndex(int tensor) {
  if (tensors_.contains(tensor)) return kTfLiteOk;
  return host_.Fail(absl::StrCat("there is no tensor ", tensor));
}

TfLiteStatus Subgraph::MarkSubgraphAsDelegationSkippable(int subgraph) {
  if (subgraph == 0) return host_.Fail("the primary subgraph cannot be skipped");
  Subgraph* other = host_.FindSubgraph(subgraph);
  if (other == nullptr) return kTfLiteError;
  other->delegates().MarkSkippable();
  return kTfLiteOk;
}

TfLiteStatus Subgraph::SetTensorParameters(int tensor, const Tensor& parameters) {
  if (state_ == State::kFrozen) {
    return host_.Fail("a tensor cannot be changed once a static delegate has frozen the graph");
  }
  DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(tensor));
  if (LacksBytes(parameters)) return host_.Fail("the constant is shorter than its shape needs");
  state_ = State::kNotReady;
  custom_bytes_.erase(tensor);
  return tensors_.Describe(tensor, new_parameters_.emplace_back(parameters));
}

TfLiteStatus Subgraph::ResizeInput(int tensor, const Shape& shape) {
  DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(tensor));
  if (tensors_[tensor].data.raw != nullptr &&
      View(tensors_[tensor].dims) == absl::MakeConstSpan(shape)) {
    return kTfLiteOk;
  }
  if (state_ == State::kFrozen) delegates_->Undo();
  state_ = State::kNotReady;
  return tensors_.Resize(tensors_[tensor], MakeIntArray(shape));
}

TfLiteStatus Subgraph::SetCustomAllocation(int tensor, const TfLiteCustomAllocation& allocation,
                                           int64_t flags) {
  DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(tensor));
  TfLiteTensor& record = tensors_[tensor];
  if (!TakesCustomAllocation(record.allocation_type)) {
    return host_.Fail(absl::StrCat("tensor ", tensor, " is not in the arena"));
  }
  if (allocation.data == nullptr) return host_.Fail("the custom allocation is null");
  if ((flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) == 0 &&
      reinterpret_cast<uintptr_t>(allocation.data) % kDefaultTensorAlignment != 0) {
    return host_.Fail("the custom allocation does not start on a 64-byte boundary");
  }
  custom_bytes_[tensor] = allocation.bytes;
  record.allocation_type = kTfLiteCustom;
  record.data.data = allocation.data;
  return kTfLiteOk;
}

TfLiteStatus Subgraph::SetBufferHandle(int tensor, TfLiteBufferHandle handle,
                                       TfLiteDelegate* delegate) {
  DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(tensor));
  TfLiteTensor& record = tensors_[tensor];
  if (record.delegate != nullptr && record.delegate != delegate) {
    return host_.Fail(absl::StrCat("tensor ", tensor, " belongs to another delegate"));
  }
  record.delegate = delegate;
  if (record.buffer_handle != kTfLiteNullBufferHandle && delegate != nullptr) {
    DELCHECK_RETURN_IF_FAILED(caller().FreeBufferHandle(record));
  }
  tensors_[tensor].buffer_handle = handle;
  return kTfLiteOk;
}

TfLiteStatus Subgraph::MakeReadable(int tensor) {
  DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(tensor));
  TfLiteTensor& record = tensors_[tensor];
  if (!record.data_is_stale) return kTfLiteOk;
  if (record.delegate == nullptr || record.buffer_handle == kTfLiteNullBufferHandle) {
    return host_.Fail(absl::StrCat("tensor ", tensor, " is stale and has no buffer handle"));
  }
  const TfLiteStatus status = caller().CopyFromBufferHandle(record);
  tensors_[tensor].data_is_stale = false;
  return status;
}

}  // namespace delcheck
