#include "simple_delegate/simple_delegate.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/memory/memory.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "simple_delegate/fused_kernel.h"
#include "simple_delegate/graph_partition_helper.h"
#include "simple_delegate/host.h"

namespace delcheck {
namespace {

using fake::FusedKernel;
using fake::Report;

FakeConfig ListedNodes(const std::vector<int>& nodes, int64_t flags, int options, int min_ops) {
  FakeConfig config;
  config.nodes = nodes;
  config.flags = flags;
  config.options = options;
  config.min_ops_per_subset = min_ops;
  return config;
}

// The CPU computes some nodes while it prepares them, and later nodes take their shapes from the
// result. Only a static delegate is undone by a resize, which keeps such a result up to date.
bool WouldGoStale(const FakeConfig& config, const TfLiteContext& context, const fake::Step& step) {
  return (config.flags & kTfLiteDelegateFlagsAllowDynamicTensors) != 0 &&
         absl::c_any_of(step.outputs, [&](int index) {
           return context.tensors[index].allocation_type == kTfLitePersistentRo;
         });
}

bool Supports(const FakeConfig& config, const TfLiteContext& context, const fake::Step& step) {
  if (config.nodes && !absl::c_linear_search(*config.nodes, step.node)) return false;
  if (!config.ops.empty() && !absl::c_linear_search(config.ops, step.op)) return false;
  if (step.is_custom && (config.options & SimpleDelegateOptions::kNoCustomOp) != 0) return false;
  const absl::StatusOr<std::string> type = fake::CheckRunnable(context, step);
  if (!type.ok() || WouldGoStale(config, context, step)) return false;
  return config.types.empty() || absl::c_linear_search(config.types, *type);
}

// Null after a failed `init`: runtimes before mid-2025 go on with whatever it returned.
FusedKernel* KernelOf(void* user_data) {
  return user_data == KernelInitFailed() ? nullptr : static_cast<FusedKernel*>(user_data);
}

template <absl::Status (FusedKernel::*kMethod)()>
TfLiteStatus CallKernel(TfLiteContext* context, TfLiteNode* node) {
  FusedKernel* kernel = KernelOf(node->user_data);
  return kernel == nullptr ? kTfLiteError : Report(context, (kernel->*kMethod)());
}

void FreeKernel(TfLiteContext* /*context*/, void* user_data) {
  const std::unique_ptr<FusedKernel> kernel(KernelOf(user_data));
  if (kernel != nullptr) kernel->Free();
}

TfLiteStatus CopyFromBufferHandle(TfLiteContext* context, TfLiteDelegate* delegate,
                                  TfLiteBufferHandle handle, TfLiteTensor* tensor) {
  const std::optional<Bytes> bytes = SimpleDelegate::Of(delegate).buffers().Read(handle);
  if (!bytes || bytes->size() != tensor->bytes) {
    return Report(context, absl::NotFoundError("the buffer handle does not hold the tensor"));
  }
  absl::c_copy(*bytes, tensor->data.uint8);
  return kTfLiteOk;
}

TfLiteStatus CopyToBufferHandle(TfLiteContext* /*context*/, TfLiteDelegate* delegate,
                                TfLiteBufferHandle handle, TfLiteTensor* tensor) {
  const uint8_t* data = tensor->data.uint8;
  if (data == nullptr && tensor->bytes > 0) return kTfLiteError;
  SimpleDelegate::Of(delegate).buffers().Write(handle, Bytes(data, data + tensor->bytes));
  return kTfLiteOk;
}

void FreeBufferHandle(TfLiteContext* /*context*/, TfLiteDelegate* delegate,
                      TfLiteBufferHandle* handle) {
  SimpleDelegate::Of(delegate).buffers().Free(*handle);
  *handle = kTfLiteNullBufferHandle;
}

fake::Step AddStep(const TfLiteNode& node) {
  fake::Step step;
  step.inputs = ToVector(node.inputs);
  step.outputs = ToVector(node.outputs);
  return step;
}

absl::Status PrepareAdd(TfLiteContext* context, const fake::Step& step) {
  DELCHECK_ASSIGN_OR_RETURN(fake::Shapes shapes, fake::InferPartitionShapes(*context, {step}));
  return fake::Resize(context, step.outputs[0], shapes[step.outputs[0]]);
}

absl::Status InvokeAdd(TfLiteContext* context, const fake::Step& step) {
  fake::Operands values;
  for (const int index : step.inputs) {
    DELCHECK_ASSIGN_OR_RETURN(values[index], LoadOperand(context->tensors[index]));
  }
  DELCHECK_ASSIGN_OR_RETURN(fake::NodeRun run, fake::NodeRun::Create(*context, step, values, {}));
  DELCHECK_RETURN_IF_ERROR(run.Compute());
  StoreResult(run.results[0], run.call.outputs[0], context->tensors[step.outputs[0]].data.data);
  return absl::OkStatus();
}

}  // namespace

SimpleDelegate::SimpleDelegate(Configured, FakeConfig config) : config_(std::move(config)) {
  for (const auto make_habit : config_.habits) habits_.push_back(make_habit());
  delegate_.data_ = this;
  delegate_.Prepare = Prepare;
  delegate_.CopyFromBufferHandle = CopyFromBufferHandle;
  delegate_.CopyToBufferHandle = CopyToBufferHandle;
  delegate_.FreeBufferHandle = FreeBufferHandle;
  delegate_.flags = config_.flags;
}

SimpleDelegate::SimpleDelegate(const std::vector<int>& nodes, int64_t delegate_flags, int options,
                               int min_ops_per_subset)
    : SimpleDelegate(Configured(),
                     ListedNodes(nodes, delegate_flags, options, min_ops_per_subset)) {}

SimpleDelegate::~SimpleDelegate() = default;

std::unique_ptr<SimpleDelegate> SimpleDelegate::FromConfig(FakeConfig config) {
  return absl::WrapUnique(new SimpleDelegate(Configured(), std::move(config)));
}

std::unique_ptr<SimpleDelegate> SimpleDelegate::DelegateWithRuntimeShapePropagation(
    const std::vector<int>& nodes, int64_t delegate_flags, int min_ops_per_subset) {
  return std::make_unique<SimpleDelegate>(nodes, delegate_flags,
                                          Options::kAutomaticShapePropagation, min_ops_per_subset);
}

std::unique_ptr<SimpleDelegate> SimpleDelegate::DelegateWithDynamicOutput(
    const std::vector<int>& nodes) {
  return std::make_unique<SimpleDelegate>(nodes, kTfLiteDelegateFlagsAllowDynamicTensors,
                                          Options::kSetOutputTensorDynamic);
}

SimpleDelegate& SimpleDelegate::Of(const TfLiteDelegate* delegate) {
  return *static_cast<SimpleDelegate*>(delegate->data_);
}

TfLiteRegistration SimpleDelegate::FakeFusedRegistration() {
  TfLiteRegistration registration{};
  registration.init = InitKernel;
  registration.free = FreeKernel;
  registration.prepare = CallKernel<&FusedKernel::Prepare>;
  registration.invoke = CallKernel<&FusedKernel::Invoke>;
  registration.builtin_code = kTfLiteBuiltinDelegate;
  registration.custom_name = "fake_fused_op";
  registration.version = 1;
  return registration;
}

TfLiteStatus SimpleDelegate::Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  SimpleDelegate& self = Of(delegate);
  absl::Status status = self.ClaimNodes(context);
  for (const auto& habit : self.habits_) habit->AfterClaim(status);
  return Report(context, status);
}

absl::Status SimpleDelegate::ClaimNodes(TfLiteContext* context) {
  fake::Claim claim{context, &delegate_};
  DELCHECK_ASSIGN_OR_RETURN(claim.plan, fake::ReadPlan(context));
  std::vector<int> supported;
  for (const int node : claim.plan) {
    DELCHECK_ASSIGN_OR_RETURN(const fake::Step step, fake::ReadStep(context, node));
    if (Supports(config_, *context, step)) supported.push_back(node);
  }
  DELCHECK_ASSIGN_OR_RETURN(claim.nodes, SelectNodes(context, supported));
  for (const auto& habit : habits_) DELCHECK_RETURN_IF_ERROR(habit->OnClaim(claim));
  return fake::Replace(context, FakeFusedRegistration(), claim.nodes, &delegate_);
}

absl::StatusOr<std::vector<int>> SimpleDelegate::SelectNodes(
    TfLiteContext* context, const std::vector<int>& supported) const {
  if (config_.min_ops_per_subset <= 0) return supported;
  GraphPartitionHelper helper(context, supported);
  DELCHECK_RETURN_IF_ERROR(fake::CheckHostCall(helper.Partition(), "Previewing the partitions"));
  return helper.GetNodesOfFirstNLargestPartitions(GraphPartitionHelper::kAll,
                                                  config_.min_ops_per_subset);
}

void* SimpleDelegate::InitKernel(TfLiteContext* context, const char* params, size_t /*length*/) {
  const auto& partition = *reinterpret_cast<const TfLiteDelegateParams*>(params);
  SimpleDelegate& self = Of(partition.delegate);
  auto kernel = std::make_unique<FusedKernel>(self.config_, self.buffers_, self.habits_);
  if (Report(context, kernel->Init(context, partition)) != kTfLiteOk) return KernelInitFailed();
  return kernel.release();
}

TfLiteRegistration AddOpRegistration() {
  TfLiteRegistration registration{};
  registration.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    return Report(context, PrepareAdd(context, AddStep(*node)));
  };
  registration.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    return Report(context, InvokeAdd(context, AddStep(*node)));
  };
  registration.builtin_code = kTfLiteBuiltinCustom;
  registration.custom_name = fake::kCustomAddName;
  registration.version = 1;
  return registration;
}

}  // namespace delcheck
