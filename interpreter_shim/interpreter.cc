#include "interpreter_shim/interpreter.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/delegation/delegator.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

std::string Describe(TfLiteType type, const Shape& shape) {
  return absl::StrCat(TypeName(type), " ", ShapeText(shape));
}

absl::Status CheckHasData(const TfLiteTensor* tensor, int index) {
  if (tensor == nullptr) return absl::NotFoundError(absl::StrCat("there is no tensor ", index));
  if (tensor->data.raw != nullptr || tensor->bytes == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("tensor ", index, " is not allocated"));
}

absl::StatusOr<int> FindPort(const std::vector<Signature::Port>& ports, const std::string& name) {
  for (const Signature::Port& port : ports) {
    if (port.name == name) return port.tensor;
  }
  return absl::NotFoundError(absl::StrCat("the signature has no tensor called '", name, "'"));
}

}  // namespace

class Interpreter::State {
 public:
  State(Model model, RuntimeOptions options) : host(std::move(model), std::move(options)) {}

  Subgraph& primary() { return *host.subgraphs[0]; }

  // Null if there is none.
  Subgraph* Find(int index) {
    const bool exists = index >= 0 && index < static_cast<int>(host.subgraphs.size());
    return exists ? host.subgraphs[index].get() : nullptr;
  }

  // Only kTfLiteError is fatal. After any other failure the graph runs without them.
  TfLiteStatus ApplyDefaultDelegates(Interpreter& interpreter) {
    if (defaults_offered || host.options.default_delegates.empty()) return kTfLiteOk;
    if (Delegator::Of(primary()).IsFullyDelegated()) return kTfLiteOk;
    defaults_offered = true;
    for (const auto& create : host.options.default_delegates) {
      TfLiteDelegate* delegate = default_delegates.emplace_back(create()).get();
      if (delegate == nullptr) continue;
      const TfLiteStatus status = interpreter.ModifyGraphWithDelegate(delegate);
      if (status != kTfLiteOk) return status == kTfLiteError ? kTfLiteError : kTfLiteOk;
    }
    return kTfLiteOk;
  }

  std::vector<DelegatePtr> default_delegates;  // Before the host, so that they outlive it.
  Host host;
  bool defaults_offered = false;
  bool allow_buffer_handle_output = false;
  bool cancellation_enabled = false;
};

absl::StatusOr<std::unique_ptr<Interpreter>> Interpreter::Create(Model model,
                                                                 RuntimeOptions options) {
  DELCHECK_RETURN_IF_ERROR(ValidateForRunning(model));
  AddScalesTensors(model);
  std::unique_ptr<Interpreter> interpreter(
      new Interpreter(std::make_unique<State>(std::move(model), std::move(options))));
  Host& host = interpreter->state_->host;
  host.budget.AllowFor(host.model);
  for (int index = 0; index < static_cast<int>(host.model.graphs.size()); ++index) {
    Subgraph& graph = *host.subgraphs.emplace_back(std::make_unique<Subgraph>(host, index));
    DELCHECK_RETURN_IF_ERROR(graph.Load(std::make_unique<Delegator>(graph)));
  }
  if (interpreter->SetNumThreads(host.options.num_threads) != kTfLiteOk) {
    return InvalidInput(host.last_error);
  }
  return interpreter;
}

Interpreter::Interpreter(std::unique_ptr<State> state) : state_(std::move(state)) {}

Interpreter::~Interpreter() {
  // While the interpreter is whole, because an observer may look at it from these calls.
  for (const auto& graph : state_->host.subgraphs) graph->FreeKernelsAndHandles();
}

TfLiteStatus Interpreter::ModifyGraphWithDelegate(TfLiteDelegate* delegate) {
  std::vector<int> all(subgraphs_size());
  absl::c_iota(all, 0);
  return ModifyGraphWithDelegate(delegate, all);
}

TfLiteStatus Interpreter::ModifyGraphWithDelegate(TfLiteDelegate* delegate,
                                                  const std::vector<int>& subgraphs) {
  std::vector<bool> chosen(subgraphs_size());
  for (const int index : subgraphs) {
    if (state_->host.FindSubgraph(index) == nullptr) return kTfLiteApplicationError;
    chosen[index] = true;
  }
  if (subgraphs.empty()) {
    state_->host.Fail("the list of subgraphs to delegate is empty");
    return kTfLiteApplicationError;
  }
  for (const auto& graph : state_->host.subgraphs) {
    Delegator& delegator = Delegator::Of(*graph);
    if (!chosen[graph->index()] || delegator.skippable()) continue;
    if (absl::StartsWith(graph->source().name, kValidationPrefix)) continue;
    const TfLiteStatus status = delegator.Apply(delegate);
    if (status == kTfLiteDelegateError) DELCHECK_RETURN_IF_FAILED(RemoveAllDelegates());
    if (status != kTfLiteOk) return status;
  }
  return kTfLiteOk;
}

TfLiteStatus Interpreter::RemoveAllDelegates() {
  for (const auto& graph : state_->host.subgraphs) {
    DELCHECK_RETURN_IF_FAILED(Delegator::Of(*graph).RemoveAll());
  }
  return kTfLiteOk;
}

bool Interpreter::HasDelegates() const { return Delegator::Of(state_->primary()).has_delegates(); }

TfLiteStatus Interpreter::MarkSubgraphAsDelegationSkippable(int subgraph) {
  return state_->primary().MarkSubgraphAsDelegationSkippable(subgraph);
}

bool Interpreter::IsDelegationSkippable(int subgraph) const {
  Subgraph* graph = state_->Find(subgraph);
  return graph != nullptr && Delegator::Of(*graph).skippable();
}

TfLiteStatus Interpreter::SetTensorParameters(int tensor, const Tensor& parameters, int subgraph) {
  Subgraph* graph = state_->host.FindSubgraph(subgraph);
  return graph != nullptr ? graph->SetTensorParameters(tensor, parameters) : kTfLiteError;
}

TfLiteStatus Interpreter::ResizeInputTensor(int tensor, const Shape& shape, int subgraph) {
  Subgraph* graph = state_->host.FindSubgraph(subgraph);
  return graph != nullptr ? graph->ResizeInput(tensor, shape) : kTfLiteError;
}

TfLiteStatus Interpreter::ResizeInputTensorStrict(int tensor, const Shape& shape, int subgraph) {
  if (const TfLiteTensor* record = this->tensor(tensor, subgraph)) {
    const absl::Span<const int> signature = View(record->dims_signature);
    const auto allows = [](int declared, int size) { return declared == -1 || declared == size; };
    if (!absl::c_equal(signature.empty() ? View(record->dims) : signature, shape, allows)) {
      return state_->host.Fail(absl::StrCat("the signature of tensor ", tensor,
                                            " does not allow the shape ", ShapeText(shape)));
    }
  }
  return ResizeInputTensor(tensor, shape, subgraph);
}

TfLiteStatus Interpreter::AllocateTensors(int subgraph) {
  Subgraph* graph = state_->host.FindSubgraph(subgraph);
  if (graph == nullptr) return kTfLiteError;
  DELCHECK_RETURN_IF_FAILED(state_->ApplyDefaultDelegates(*this));
  return graph->Allocate();
}

TfLiteStatus Interpreter::ReleaseNonPersistentMemory() {
  state_->primary().ReleaseArena();
  return kTfLiteOk;
}

TfLiteStatus Interpreter::ResetVariableTensors() {
  return state_->primary().tensors().ResetVariables();
}

TfLiteStatus Interpreter::SetCustomAllocationForTensor(int tensor,
                                                       const TfLiteCustomAllocation& allocation,
                                                       int64_t flags) {
  return state_->primary().SetCustomAllocation(tensor, allocation, flags);
}

TfLiteStatus Interpreter::Invoke(int subgraph) {
  Subgraph* graph = state_->host.FindSubgraph(subgraph);
  if (graph == nullptr) return kTfLiteError;
  state_->host.cancel_requested = false;
  DELCHECK_RETURN_IF_FAILED(graph->Invoke());
  return state_->allow_buffer_handle_output ? kTfLiteOk : graph->MakeOutputsReadable();
}

TfLiteStatus Interpreter::InvokeWithCpuFallback() {
  const TfLiteStatus status = Invoke();
  const std::function<bool()>& is_cancelled = state_->host.is_cancelled;
  if (status == kTfLiteOk || (is_cancelled && is_cancelled()) || !HasDelegates()) return status;
  // The arena carries the inputs over into its new layout.
  for (const int input : inputs()) DELCHECK_RETURN_IF_FAILED(EnsureTensorDataIsReadable(input));
  DELCHECK_RETURN_IF_FAILED(RemoveAllDelegates());
  DELCHECK_RETURN_IF_FAILED(Invoke());
  return kTfLiteDelegateError;
}

absl::StatusOr<SignatureRunner> Interpreter::GetSignatureRunner(const std::string& key) {
  const std::vector<Signature>& signatures = model().signatures;
  const auto found = absl::c_find_if(signatures, [&](const Signature& signature) {
    return signature.key == key || (key.empty() && signatures.size() == 1);
  });
  if (found == signatures.end()) {
    return absl::NotFoundError(absl::StrCat("the model has no signature called '", key, "'"));
  }
  if (state_->ApplyDefaultDelegates(*this) != kTfLiteOk) return absl::InternalError(last_error());
  return SignatureRunner(*this, *found);
}

TfLiteStatus Interpreter::SetNumThreads(int num_threads) {
  Host& host = state_->host;
  if (num_threads < -1) return host.Fail("the number of threads must be -1 or more");
  for (const auto& graph : host.subgraphs) {
    graph->context().recommended_num_threads = num_threads == 0 ? 1 : num_threads;
  }
  for (TfLiteExternalContext* external : host.external_contexts) {
    if (external != nullptr && external->Refresh != nullptr) external->Refresh(context());
  }
  return kTfLiteOk;
}

void Interpreter::SetAllowFp16PrecisionForFp32(bool allow) {
  for (const auto& graph : state_->host.subgraphs)
    graph->context().allow_fp32_relax_to_fp16 = allow;
}

TfLiteStatus Interpreter::SetBufferHandle(int tensor, TfLiteBufferHandle handle,
                                          TfLiteDelegate* delegate) {
  return state_->primary().SetBufferHandle(tensor, handle, delegate);
}

void Interpreter::SetAllowBufferHandleOutput(bool allow) {
  state_->allow_buffer_handle_output = allow;
}

TfLiteStatus Interpreter::EnsureTensorDataIsReadable(int tensor) {
  return state_->primary().MakeReadable(tensor);
}

void Interpreter::SetCancellationFunction(std::function<bool()> is_cancelled) {
  state_->host.is_cancelled = std::move(is_cancelled);
}

void Interpreter::EnableCancellation() { state_->cancellation_enabled = true; }

TfLiteStatus Interpreter::Cancel() {
  // No message, because this may be called from any thread.
  if (!state_->cancellation_enabled) return kTfLiteError;
  state_->host.cancel_requested = true;
  return kTfLiteOk;
}

void Interpreter::SetMetadata(std::map<std::string, Bytes> metadata) {
  state_->host.SetMetadata(std::move(metadata));
}

const Model& Interpreter::model() const { return state_->host.model; }

int Interpreter::subgraphs_size() const { return static_cast<int>(state_->host.subgraphs.size()); }

const std::vector<int>& Interpreter::inputs(int subgraph) const {
  return state_->host.subgraphs.at(subgraph)->inputs();
}

const std::vector<int>& Interpreter::outputs(int subgraph) const {
  return state_->host.subgraphs.at(subgraph)->outputs();
}

const std::vector<int>& Interpreter::execution_plan(int subgraph) const {
  return state_->host.subgraphs.at(subgraph)->plan();
}

int Interpreter::nodes_size(int subgraph) const {
  return state_->host.subgraphs.at(subgraph)->nodes().size();
}

TfLiteContext* Interpreter::context(int subgraph) {
  Subgraph* graph = state_->Find(subgraph);
  return graph != nullptr ? &graph->context() : nullptr;
}

TfLiteTensor* Interpreter::tensor(int index, int subgraph) {
  Subgraph* graph = state_->Find(subgraph);
  return graph != nullptr && graph->tensors().contains(index) ? &graph->tensors()[index] : nullptr;
}

TfLiteNode* Interpreter::node(int index, int subgraph) {
  Subgraph* graph = state_->Find(subgraph);
  return graph != nullptr && graph->nodes().contains(index) ? &graph->nodes().node(index) : nullptr;
}

TfLiteRegistration* Interpreter::registration(int index, int subgraph) {
  if (node(index, subgraph) == nullptr) return nullptr;
  return &state_->Find(subgraph)->nodes().registration(index);
}

absl::Status Interpreter::WriteTensor(int index, const Array& array, int subgraph) {
  TfLiteTensor* record = tensor(index, subgraph);
  DELCHECK_RETURN_IF_ERROR(CheckHasData(record, index));
  if (record->allocation_type == kTfLiteMmapRo) {
    return InvalidInput("tensor ", index, " is a constant");
  }
  const Shape shape = ToVector(record->dims);
  if (record->type == kTfLiteString && array.type == kTfLiteString)
    state_->Find(subgraph)->tensors().ResizeHeapData(*record, array.bytes.size());
  if (record->type != array.type || shape != array.shape || record->bytes != array.bytes.size()) {
    return InvalidInput("tensor ", index, " is ", Describe(record->type, shape), " in ",
                        record->bytes, " bytes, but the data is ",
                        Describe(array.type, array.shape), " in ", array.bytes.size());
  }
  absl::c_copy(array.bytes, record->data.uint8);
  return absl::OkStatus();
}

absl::StatusOr<Array> Interpreter::ReadTensor(int index, int subgraph) {
  const TfLiteTensor* record = tensor(index, subgraph);
  DELCHECK_RETURN_IF_ERROR(CheckHasData(record, index));
  return ContentsOf(*record);
}

const std::string& Interpreter::last_error() const { return state_->host.last_error; }

TfLiteStatus SignatureRunner::ResizeInputTensor(const std::string& name, const Shape& shape) {
  const absl::StatusOr<int> tensor = FindPort(signature_->inputs, name);
  if (!tensor.ok()) {
    TfLiteContext* context = interpreter_->context();
    context->ReportError(context, "%s", std::string(tensor.status().message()).c_str());
    return kTfLiteError;
  }
  return interpreter_->ResizeInputTensor(*tensor, shape, signature_->graph);
}

TfLiteStatus SignatureRunner::AllocateTensors() {
  return interpreter_->AllocateTensors(signature_->graph);
}

TfLiteStatus SignatureRunner::Invoke() { return interpreter_->Invoke(signature_->graph); }

absl::Status SignatureRunner::WriteInput(const std::string& name, const Array& array) {
  DELCHECK_ASSIGN_OR_RETURN(const int tensor, FindPort(signature_->inputs, name));
  return interpreter_->WriteTensor(tensor, array, signature_->graph);
}

absl::StatusOr<Array> SignatureRunner::ReadOutput(const std::string& name) {
  DELCHECK_ASSIGN_OR_RETURN(const int tensor, FindPort(signature_->outputs, name));
  return interpreter_->ReadTensor(tensor, signature_->graph);
}

}  // namespace delcheck
