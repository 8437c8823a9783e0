#include "interpreter_shim/runtime/host_calls.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <string>
#include <utility>

#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

using Kind = HostCall::Kind;

TfLiteStatus Observed(Subgraph& graph, Kind kind, bool forbidden,
                      absl::FunctionRef<TfLiteStatus(Subgraph&)> body) {
  Host& host = graph.host();
  if (host.delegate_calls_running == 0) return body(graph);
  const HostCall call = {kind, &graph.context(), graph.index(), forbidden};
  const TfLiteStatus status = host.observer.BeforeHostCall(call) ? body(graph) : kTfLiteError;
  host.observer.AfterHostCall(call, status);
  return status;
}

TfLiteStatus ResizeTensor(TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims) {
  // The array is ours from here on, even if the call fails, unless the tensor owns it already.
  const bool own_dims = tensor != nullptr && tensor->dims == dims;
  MallocPtr<TfLiteIntArray> owned(own_dims ? nullptr : dims);
  return ServeHostCall(context, Kind::kResizeTensor, [&](Subgraph& graph) {
    if (tensor == nullptr || dims == nullptr) return graph.host().Fail("ResizeTensor got null");
    if (own_dims) owned.reset(dims);
    return graph.tensors().Resize(*tensor, std::move(owned));
  });
}

TfLiteStatus AddTensors(TfLiteContext* context, int count, int* first) {
  return ServeHostCall(context, Kind::kAddTensors,
                       [&](Subgraph& graph) { return graph.tensors().Add(count, first); });
}

TfLiteStatus GetModelMetadata(const TfLiteContext* context, const char* name, const char** data,
                              size_t* bytes) {
  if (data != nullptr) *data = nullptr;
  if (bytes != nullptr) *bytes = 0;
  return ServeHostCall(context, Kind::kGetModelMetadata, [&](Subgraph& graph) {
    if (name == nullptr || data == nullptr || bytes == nullptr) {
      return graph.host().Fail("GetModelMetadata got null");
    }
    const std::map<std::string, Bytes>& metadata = graph.host().model.metadata;
    const auto entry = metadata.find(name);
    if (entry == metadata.end()) return kTfLiteError;
    *data = entry->second.empty() ? "" : reinterpret_cast<const char*>(entry->second.data());
    *bytes = entry->second.size();
    return kTfLiteOk;
  });
}

void ReportError(TfLiteContext* context, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(nullptr, 0, format, arguments);
  va_end(arguments);

  std::string message(std::max(length, 0), '\0');
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size() + 1, format, arguments);
  va_end(arguments);
  Subgraph::Of(context).host().Fail(std::move(message));
}

TfLiteExternalContext** ExternalSlot(TfLiteContext* context, TfLiteExternalContextType type) {
  if (type < 0 || type >= kTfLiteMaxExternalContexts) return nullptr;
  return &Subgraph::Of(context).host().external_contexts[type];
}

TfLiteExternalContext* GetExternalContext(TfLiteContext* context, TfLiteExternalContextType type) {
  TfLiteExternalContext** slot = ExternalSlot(context, type);
  return slot != nullptr ? *slot : nullptr;
}

void SetExternalContext(TfLiteContext* context, TfLiteExternalContextType type,
                        TfLiteExternalContext* external) {
  if (TfLiteExternalContext** slot = ExternalSlot(context, type)) *slot = external;
}

}  // namespace

void InstallKernelCallbacks(TfLiteContext& context) {
  context.ResizeTensor = ResizeTensor;
  context.AddTensors = AddTensors;
  context.GetModelMetadata = GetModelMetadata;
  context.ReportError = ReportError;
  context.GetExternalContext = GetExternalContext;
  context.SetExternalContext = SetExternalContext;
}

TfLiteStatus ServeHostCall(const TfLiteContext* context, Kind kind,
                           absl::FunctionRef<TfLiteStatus(Subgraph&)> body) {
  return Observed(Subgraph::Of(context), kind, /*forbidden=*/false, body);
}

TfLiteStatus RefuseHostCall(const TfLiteContext* context, Kind kind) {
  return Observed(Subgraph::Of(context), kind, /*forbidden=*/true, [](Subgraph& graph) {
    return graph.host().Fail(
        "the graph can be inspected or changed only during a delegate's Prepare");
  });
}

}  // namespace delcheck
