#include "testing/kernel_runner.h"

#include <mutex>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/model/element_type.h"
#include "testing/kernel_watch.h"

namespace delcheck {
namespace {

constexpr char kCustomName[] = "kernel_under_test";

// Leads a callback to its runner, for which a context has no field.
struct Owner {
  KernelRunner* runner = nullptr;
  int subgraph = 0;
};

std::mutex owners_mutex;

std::map<const TfLiteContext*, Owner>& Owners() {
  static auto* const owners = new std::map<const TfLiteContext*, Owner>;
  return *owners;
}

Owner OwnerFor(const TfLiteContext* context) {
  const std::lock_guard lock(owners_mutex);
  return Owners().at(context);
}

KernelRunner& RunnerOf(const TfLiteContext* context) { return *OwnerFor(context).runner; }

bool HasTensor(const TfLiteContext& context, int index) {
  return index >= 0 && static_cast<size_t>(index) < context.tensors_size;
}

}  // namespace

KernelRunner::KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration,
                           Model model, bool strict)
    : op_(op),
      registration_(registration),
      model_(std::move(model)),
      strict_(strict),
      watch_(std::make_unique<KernelWatch>(strict)) {}

KernelRunner::KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration,
                           const std::vector<KernelTensor>& tensors, const std::vector<int>& inputs,
                           const std::vector<int>& outputs, const Options& options)
    : KernelRunner(op, registration, Model()) {
  Graph& graph = model_.graphs.emplace_back();
  for (const KernelTensor& given : tensors) {
    const int index = static_cast<int>(graph.tensors.size());
    Tensor& tensor = graph.tensors.emplace_back(Tensor{given});
    if (given.bytes.size() != ByteCount(given.type, ElementCount(given.shape))) {
      status_.Update(absl::InvalidArgumentError(absl::StrCat(
          "the values of tensor ", index, " do not fit its shape, ", ShapeText(given.shape))));
    } else if (given.is_constant) {
      tensor.data = std::make_shared<const Bytes>(given.bytes);
    } else if (absl::c_linear_search(inputs, index)) {
      graph.inputs.push_back(index);
      input_data_[index] = {given.type, given.shape, given.bytes};
    }
  }
  graph.outputs = outputs;
  graph.nodes.push_back({op, inputs, outputs, options});
  if (op == kTfLiteBuiltinCustom) graph.nodes[0].custom_name = kCustomName;
}

KernelRunner::~KernelRunner() {
  if (interpreter_ == nullptr) return;
  for (void* user_data : user_data_) {
    if (registration_.free != nullptr) registration_.free(interpreter_->context(), user_data);
  }
  const std::lock_guard lock(owners_mutex);
  for (int i = 0; i < interpreter_->subgraphs_size(); ++i) Owners().erase(interpreter_->context(i));
}

template <DelegateCall::Kind kKind>
TfLiteStatus KernelRunner::CallWatched(TfLiteContext* context, TfLiteNode* node) {
  const auto [runner, subgraph] = OwnerFor(context);
  const TfLiteRegistration& kernel = runner->registration_;
  return runner->watch_->Call(
      kKind == DelegateCall::Kind::kPrepare ? kernel.prepare : kernel.invoke, kKind, context,
      subgraph, node);
}

void KernelRunner::OfferMicroCallbacks(TfLiteContext& context) {
  context.AllocatePersistentBuffer = [](TfLiteContext* self, size_t bytes) -> void* {
    KernelRunner& runner = RunnerOf(self);
    if (runner.allocator_.AllocatePersistentBuffer(bytes) == nullptr) return nullptr;
    return runner.watch_->AllocateBuffer(bytes, RecordingAllocator::kBufferAlignment);
  };
  context.RequestScratchBufferInArena = [](TfLiteContext* self, size_t bytes, int* index) {
    KernelRunner& runner = RunnerOf(self);
    if (runner.allocator_.AllocateScratchBuffer(bytes) == nullptr) return kTfLiteError;
    void* buffer = runner.watch_->AllocateBuffer(bytes, RecordingAllocator::kBufferAlignment);
    if (buffer == nullptr) return kTfLiteError;
    *index = static_cast<int>(runner.scratch_buffers_.size());
    runner.scratch_buffers_.push_back(buffer);
    return kTfLiteOk;
  };
  context.GetScratchBuffer = [](TfLiteContext* self, int index) -> void* {
    const std::vector<void*>& buffers = RunnerOf(self).scratch_buffers_;
    return index >= 0 && static_cast<size_t>(index) < buffers.size() ? buffers[index] : nullptr;
  };
  context.GetTensor = [](const TfLiteContext* self, int index) -> TfLiteTensor* {
    return HasTensor(*self, index) ? &self->tensors[index] : nullptr;
  };
  context.GetEvalTensor = [](const TfLiteContext* self, int index) -> TfLiteEvalTensor* {
    if (!HasTensor(*self, index)) return nullptr;
    const TfLiteTensor& tensor = self->tensors[index];
    return &(RunnerOf(self).eval_tensors_[index] = {tensor.data, tensor.dims, tensor.type});
  };
}

absl::Status KernelRunner::CreateInterpreter(const std::string& custom_options) {
  DELCHECK_RETURN_IF_ERROR(status_);
  if (interpreter_ != nullptr) return absl::FailedPreconditionError("InitAndPrepare ran already");
  // `init` waits until the context has all its callbacks, so it and `free` are ours to call.
  TfLiteRegistration kernel = registration_;
  kernel.init = nullptr;
  kernel.free = nullptr;
  if (kernel.prepare != nullptr) kernel.prepare = CallWatched<DelegateCall::Kind::kPrepare>;
  if (kernel.invoke != nullptr) kernel.invoke = CallWatched<DelegateCall::Kind::kInvoke>;
  RuntimeOptions options;
  options.strict = strict_;
  options.allocator = watch_.get();
  options.layout = TensorLayout::kApart;
  if (op_ != kTfLiteBuiltinCustom) options.builtin_kernels[op_] = kernel;
  for (Graph& graph : model_.graphs) {
    for (Node& node : graph.nodes) {
      if (op_ != kTfLiteBuiltinCustom || node.op != op_) continue;
      options.custom_kernels[node.custom_name] = kernel;
      if (custom_options.empty()) continue;
      node.custom_options.assign(custom_options.begin(), custom_options.end());
    }
  }
  DELCHECK_ASSIGN_OR_RETURN(interpreter_, Interpreter::Create(model_, options));
  const std::lock_guard lock(owners_mutex);
  for (int i = 0; i < interpreter_->subgraphs_size(); ++i) {
    Owners()[interpreter_->context(i)] = {this, i};
  }
  OfferMicroCallbacks(*interpreter_->context());
  return absl::OkStatus();
}

absl::Status KernelRunner::InitKernels() {
  for (int index = 0; registration_.init != nullptr && index < interpreter_->nodes_size();
       ++index) {
    if (model_.graphs[0].nodes[index].op != op_) continue;
    TfLiteNode& node = *interpreter_->node(index);
    const void* data = op_ == kTfLiteBuiltinCustom ? node.custom_initial_data : node.builtin_data;
    void* user_data = registration_.init(interpreter_->context(), static_cast<const char*>(data),
                                         node.custom_initial_data_size);
    if (user_data == KernelInitFailed()) {
      const std::string& reported = interpreter_->last_error();
      return absl::InternalError(
          absl::StrCat("init failed", reported.empty() ? "" : ": ", reported));
    }
    node.user_data = user_data;
    if (user_data != nullptr) user_data_.push_back(user_data);
  }
  return absl::OkStatus();
}

TfLiteStatus KernelRunner::InitAndPrepare(const std::string& custom_options) {
  status_ = CreateInterpreter(custom_options);
  if (status_.ok()) status_ = InitKernels();
  if (!status_.ok()) return kTfLiteError;
  if (const TfLiteStatus status = interpreter_->AllocateTensors(); status != kTfLiteOk) {
    return status;
  }
  status_ = allocator_.status();
  for (const auto& [index, array] : input_data_) {
    status_.Update(interpreter_->WriteTensor(index, array));
  }
  return status_.ok() ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus KernelRunner::Invoke() {
  if (interpreter_ == nullptr) {
    status_.Update(absl::FailedPreconditionError("Invoke needs InitAndPrepare first"));
  }
  return status_.ok() ? interpreter_->Invoke() : kTfLiteError;
}

std::vector<double> KernelRunner::Values(int tensor) {
  if (interpreter_ == nullptr) return {};
  const absl::StatusOr<Array> array = interpreter_->ReadTensor(tensor);
  return array.ok() ? ToNumbers(*array) : std::vector<double>();
}

std::string KernelRunner::error() const {
  if (!status_.ok() || interpreter_ == nullptr) return std::string(status_.message());
  const std::optional<Finding>& finding = watch_->finding();
  if (!finding) return interpreter_->last_error();
  return absl::StrCat(Describe(finding->rule).id, ": ", finding->message);
}

std::optional<Rule> KernelRunner::broken_rule() const {
  if (!watch_->finding()) return std::nullopt;
  return watch_->finding()->rule;
}

}  // namespace delcheck
