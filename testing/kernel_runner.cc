#include "testing/kernel_runner.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

constexpr char kCustomName[] = "kernel_under_test";

// The context has no field that could lead a callback to its runner.
thread_local KernelRunner* running = nullptr;

bool HasTensor(const TfLiteContext& context, int index) {
  return index >= 0 && static_cast<size_t>(index) < context.tensors_size;
}

}  // namespace

// Lasts as long as a call into the kernel.
class KernelRunner::Scope {
 public:
  explicit Scope(KernelRunner* runner) : outer_(std::exchange(running, runner)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { running = outer_; }

 private:
  KernelRunner* outer_;
};

KernelRunner::KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration,
                           Model model)
    : op_(op), registration_(registration), model_(std::move(model)) {}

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
  const Scope scope(this);
  for (void* user_data : user_data_) {
    if (registration_.free != nullptr) registration_.free(interpreter_->context(), user_data);
  }
}

void KernelRunner::OfferMicroCallbacks(TfLiteContext& context) {
  context.AllocatePersistentBuffer = [](TfLiteContext*, size_t bytes) {
    return running->allocator_.AllocatePersistentBuffer(bytes);
  };
  context.RequestScratchBufferInArena = [](TfLiteContext*, size_t bytes, int* index) {
    void* buffer = running->allocator_.AllocateScratchBuffer(bytes);
    if (buffer == nullptr) return kTfLiteError;
    *index = static_cast<int>(running->scratch_buffers_.size());
    running->scratch_buffers_.push_back(buffer);
    return kTfLiteOk;
  };
  context.GetScratchBuffer = [](TfLiteContext*, int index) -> void* {
    const std::vector<void*>& buffers = running->scratch_buffers_;
    return index >= 0 && static_cast<size_t>(index) < buffers.size() ? buffers[index] : nullptr;
  };
  context.GetTensor = [](const TfLiteContext* self, int index) -> TfLiteTensor* {
    return HasTensor(*self, index) ? &self->tensors[index] : nullptr;
  };
  context.GetEvalTensor = [](const TfLiteContext* self, int index) -> TfLiteEvalTensor* {
    if (!HasTensor(*self, index)) return nullptr;
    const TfLiteTensor& tensor = self->tensors[index];
    return &(running->eval_tensors_[index] = {tensor.data, tensor.dims, tensor.type});
  };
}

absl::Status KernelRunner::CreateInterpreter(const std::string& custom_options) {
  DELCHECK_RETURN_IF_ERROR(status_);
  if (interpreter_ != nullptr) return absl::FailedPreconditionError("InitAndPrepare ran already");
  // `init` waits until the context has all its callbacks, so it and `free` are ours to call.
  TfLiteRegistration kernel = registration_;
  kernel.init = nullptr;
  kernel.free = nullptr;
  RuntimeOptions options;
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
  const Scope scope(this);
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
  const Scope scope(this);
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
  return interpreter_->last_error();
}

}  // namespace delcheck
