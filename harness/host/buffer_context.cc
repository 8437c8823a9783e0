#include "harness/host/buffer_context.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

namespace delcheck::litert {
namespace {

constexpr int kMaxRank = 8;

// LiteRtRankedTensorType, whose element types have TFLite's numbers.
struct TensorType {
  int32_t element_type = 0;
  uint32_t rank = 0;
  std::array<int32_t, kMaxRank> dimensions{};
  std::array<uint32_t, kMaxRank> strides{};
};

auto Destroyer(const char* name) { return reinterpret_cast<void (*)(void*)>(Function(name)); }

}  // namespace

BufferContext::BufferContext(Handle environment, Interpreter& interpreter)
    : TfLiteExternalContext{kTfLiteLiteRtBufferContext, nullptr}, environment_(environment) {
  for (int i = 0; i < interpreter.subgraphs_size(); ++i)
    subgraphs_.push_back(interpreter.context(i));
}

BufferContext::Entry* BufferContext::EntryOf(const TfLiteTensor* tensor) {
  const std::less<const TfLiteTensor*> is_below;
  for (TfLiteContext* subgraph : subgraphs_) {
    const TfLiteTensor* first = subgraph->tensors;
    if (!is_below(tensor, first) && is_below(tensor, first + subgraph->tensors_size))
      return &entries_[{subgraph, tensor - first}];
  }
  return nullptr;
}

Status BufferContext::GetBuffer(BufferContext* self, const TfLiteTensor* tensor, Handle* buffer) {
  const Entry* entry = self->EntryOf(tensor);
  if (entry == nullptr || entry->buffer == nullptr) return kNotFound;
  *buffer = entry->buffer.get();
  return Call("LiteRtDuplicateTensorBuffer", *buffer);  // The caller destroys its reference.
}

Status BufferContext::CreateBuffer(BufferContext* self, const TfLiteTensor* tensor,
                                   Handle* buffer) {
  const Entry* entry = self->EntryOf(tensor);
  if (entry == nullptr || entry->requirements == nullptr) return kNotFound;
  Handle const wanted = entry->requirements.get();
  int kind = 0;
  size_t bytes = 0;
  if (tensor->dims->size > kMaxRank ||
      Call("LiteRtGetTensorBufferRequirementsSupportedTensorBufferType", wanted, 0, &kind) != kOk ||
      Call("LiteRtGetTensorBufferRequirementsBufferSize", wanted, &bytes) != kOk) {
    return kInvalidArgument;
  }
  TensorType type{tensor->type, static_cast<uint32_t>(tensor->dims->size)};
  std::copy_n(tensor->dims->data, type.rank, type.dimensions.begin());
  return Call("LiteRtCreateManagedTensorBuffer", self->environment_, kind, &type, bytes, buffer);
}

Status BufferContext::SetBuffer(BufferContext* self, const TfLiteTensor* tensor, Handle buffer) {
  Entry* entry = self->EntryOf(tensor);
  if (entry == nullptr) return kNotFound;
  entry->buffer = {buffer, Destroyer("LiteRtDestroyTensorBuffer")};
  return kOk;
}

Status BufferContext::DropBuffer(BufferContext* self, const TfLiteTensor* tensor) {
  Entry* entry = self->EntryOf(tensor);
  if (entry == nullptr || entry->buffer == nullptr) return kNotFound;
  entry->buffer.reset();
  return kOk;
}

Status BufferContext::SetRequirements(BufferContext* self, const TfLiteTensor* tensor,
                                      Handle given) {
  Entry* entry = self->EntryOf(tensor);
  if (entry == nullptr) return kNotFound;
  // After a resize, an application makes new buffers too.
  *entry = {{given, Destroyer("LiteRtDestroyTensorBufferRequirements")}};
  return kOk;
}

Status BufferContext::GetEnvironment(BufferContext* self, Handle* environment) {
  *environment = self->environment_;
  return kOk;
}

void* RuntimeTable() {
  struct Table {
    uint16_t bytes, major, minor, reserved;
    std::array<void*, 50> functions;
  };
  const auto own = [](auto* function) { return reinterpret_cast<void*>(function); };
  const auto is_async = [](Handle, bool* answer) {
    *answer = false;
    return kOk;
  };
  const auto run_options = [](Handle, Handle* options) {
    *options = nullptr;
    return kOk;
  };
  static Table table{sizeof(Table),
                     1,
                     1,
                     0,
                     {
                         Function("LiteRtCreateTensorBufferRequirements"),
                         own(BufferContext::GetBuffer),
                         own(BufferContext::CreateBuffer),
                         own(BufferContext::SetBuffer),
                         own(BufferContext::DropBuffer),
                         own(BufferContext::SetRequirements),
                         own(BufferContext::GetEnvironment),
                         own(+is_async),
                         own(+[](Handle) {}),  // Would destroy the context, which is the host's.
                         Function("LiteRtGetOpaqueOptions"),
                         Function("LiteRtFindOpaqueOptionsData"),
                         Function("LiteRtDestroyOptions"),
                         Function("LiteRtGetEnvironmentOptions"),
                         Function("LiteRtGetEnvironmentOptionsValue"),
                         Function("LiteRtEnvironmentHasGpuEnvironment"),
                         Function("LiteRtAddEnvironmentOptions"),
                         Function("LiteRtGpuEnvironmentCreate"),
                         Function("LiteRtWrapDelegate"),
                         Function("LiteRtUnwrapDelegate"),
                         Function("LiteRtCreateTensorBufferFromHostMemory"),
                         Function("LiteRtCreateManagedTensorBuffer"),
                         Function("LiteRtDestroyTensorBuffer"),
                         Function("LiteRtGetTensorBufferType"),
                         Function("LiteRtGetTensorBufferTensorType"),
                         Function("LiteRtGetTensorBufferSize"),
                         Function("LiteRtGetTensorBufferPackedSize"),
                         Function("LiteRtGetTensorBufferOffset"),
                         Function("LiteRtLockTensorBuffer"),
                         Function("LiteRtUnlockTensorBuffer"),
                         Function("LiteRtGetTensorBufferHostMemory"),
                         Function("LiteRtGetTensorBufferOpenClMemory"),
                         Function("LiteRtGetTensorBufferGlBuffer"),
                         Function("LiteRtGetTensorBufferCustomTensorBufferHandle"),
                         Function("LiteRtGetTensorBufferAhwb"),
                         Function("LiteRtGetTensorBufferDmaBufBuffer"),
                         Function("LiteRtGetTensorBufferFastRpcBuffer"),
                         Function("LiteRtHasTensorBufferEvent"),
                         Function("LiteRtGetTensorBufferEvent"),
                         Function("LiteRtSetTensorBufferEvent"),
                         Function("LiteRtCreateManagedEvent"),
                         Function("LiteRtCreateEventFromSyncFenceFd"),
                         Function("LiteRtGetEventEventType"),
                         Function("LiteRtGetEventSyncFenceFd"),
                         Function("LiteRtCreateEventFromOpenClEvent"),
                         Function("LiteRtGetEventOpenClEvent"),
                         Function("LiteRtSetCustomEvent"),
                         Function("LiteRtGetCustomEvent"),
                         Function("LiteRtWaitEvent"),
                         own(+run_options),
                         Function("LiteRtGetOptionsHardwareAccelerators"),
                     }};
  return &table;
}

}  // namespace delcheck::litert
