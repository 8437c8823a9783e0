#include "harness/cases/application.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/status_macros.h"

namespace delcheck {

absl::StatusOr<std::unique_ptr<Application>> Application::Open(const Model& model,
                                                               RuntimeOptions options) {
  Allocator& allocator = *options.allocator;
  DELCHECK_ASSIGN_OR_RETURN(auto interpreter, Interpreter::Create(model, std::move(options)));
  return std::unique_ptr<Application>(new Application(std::move(interpreter), allocator));
}

Application::~Application() {
  interpreter_.reset();
  for (void* buffer : buffers_) allocator_.Release(buffer);
}

TfLiteStatus Application::Resize(const std::vector<Array>& inputs) {
  TfLiteStatus status = kTfLiteOk;
  for (size_t i = 0; i < inputs.size() && status == kTfLiteOk; ++i) {
    status = interpreter_->ResizeInputTensor(interpreter_->inputs()[i], inputs[i].shape);
  }
  return status;
}

TfLiteStatus Application::Invoke(const std::vector<Array>& inputs, bool with_fallback,
                                 const std::function<void()>& before_run) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const absl::Status written = interpreter_->WriteTensor(interpreter_->inputs()[i], inputs[i]);
    if (written.ok()) continue;
    TfLiteContext* context = interpreter_->context();
    context->ReportError(context, "%s", std::string(written.message()).c_str());
    return kTfLiteError;
  }
  if (before_run) before_run();
  if (!with_fallback) return interpreter_->Invoke();
  const TfLiteStatus status = interpreter_->InvokeWithCpuFallback();
  return status == kTfLiteDelegateError ? kTfLiteOk : status;
}

absl::StatusOr<TfLiteStatus> Application::ReadOutputs(std::vector<Array>& outputs) {
  for (const int tensor : interpreter_->outputs()) {
    const TfLiteStatus status = interpreter_->EnsureTensorDataIsReadable(tensor);
    if (status != kTfLiteOk) return status;
    DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter_->ReadTensor(tensor));
  }
  return kTfLiteOk;
}

TfLiteStatus Application::SwapBuffers() {
  std::set<int> tensors(interpreter_->inputs().begin(), interpreter_->inputs().end());
  tensors.insert(interpreter_->outputs().begin(), interpreter_->outputs().end());

  const std::vector<void*> retired = std::exchange(buffers_, {});
  TfLiteStatus status = kTfLiteOk;
  for (const int index : tensors) {
    const TfLiteAllocationType type = interpreter_->tensor(index)->allocation_type;
    const size_t bytes = interpreter_->tensor(index)->bytes;
    if ((type != kTfLiteArenaRw && type != kTfLiteCustom) || bytes == 0) continue;
    void* buffer = allocator_.Allocate(bytes, kDefaultTensorAlignment,
                                       {BlockUse::Kind::kTensorData, /*subgraph=*/0, index});
    if (buffer != nullptr) buffers_.push_back(buffer);
    if (interpreter_->SetCustomAllocationForTensor(index, {buffer, bytes}) != kTfLiteOk) {
      status = kTfLiteError;
    }
  }
  for (void* buffer : retired) allocator_.Release(buffer);
  return status;
}

bool Application::HasOutputHandle() {
  const std::vector<int>& outputs = interpreter_->outputs();
  return std::any_of(outputs.begin(), outputs.end(), [this](int index) {
    return interpreter_->tensor(index)->buffer_handle != kTfLiteNullBufferHandle;
  });
}

bool Application::Uses(const std::function<bool(const TfLiteDelegate*)>& is_wanted) {
  for (int subgraph = 0; subgraph < interpreter_->subgraphs_size(); ++subgraph) {
    for (const int index : interpreter_->execution_plan(subgraph)) {
      const TfLiteDelegate* delegate = interpreter_->node(index, subgraph)->delegate;
      if (delegate != nullptr && is_wanted(delegate)) return true;
    }
  }
  return false;
}

}  // namespace delcheck
