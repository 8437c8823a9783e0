// Faults that break a claim, or take the process down.
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

absl::Status FailIf(bool condition, const char* message) {
  return condition ? absl::UnimplementedError(message) : absl::OkStatus();
}

[[noreturn]] void WaitForever() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Reads through a pointer that nobody has set.
void FollowNullPointer() {
  const void* volatile unset = nullptr;
  Touch(unset, 1);
}

bool HasStepOn(const Partition& partition, TfLiteBuiltinOperator op, TfLiteType type) {
  const Step* step = FindStep(partition, {op});
  return step != nullptr && partition.tensor(step->inputs[0]).type == type;
}

absl::Status ClaimNothing(Claim& claim) {
  claim.nodes.clear();
  return absl::OkStatus();
}

absl::Status FailOnBatch(Partition& partition) {
  const Step* mul = FindStep(partition, {kTfLiteBuiltinMul});
  if (mul == nullptr) return absl::OkStatus();
  const TfLiteIntArray& dims = *partition.tensor(mul->outputs[0]).dims;
  return FailIf(dims.size == 4 && dims.data[0] > 1, "MUL: the batch must be 1");
}

absl::Status FailOnHighRank(Partition& /*partition*/, Shapes& outputs) {
  return FailIf(
      absl::c_any_of(outputs, [](const auto& output) { return output.second.size() > 4; }),
      "the backend holds at most 4 dimensions");
}

struct FailsOnRuntimeWeights : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    const Step* dense = FindStep(partition, {kTfLiteBuiltinFullyConnected});
    return FailIf(dense != nullptr && inputs.count(dense->inputs[1]) > 0,
                  "FULLY_CONNECTED: the weights were never packed");
  }
};

absl::Status FailOnScaleRatio(Partition& partition) {
  constexpr float kLargestRatio = 4;
  const Step* add = FindStep(partition, {kTfLiteBuiltinAdd});
  if (add == nullptr || !HasStepOn(partition, kTfLiteBuiltinAdd, kTfLiteInt8)) {
    return absl::OkStatus();
  }
  const float a = partition.tensor(add->inputs[0]).params.scale;
  const float b = partition.tensor(add->inputs[1]).params.scale;
  return FailIf(a > kLargestRatio * b || b > kLargestRatio * a,
                "ADD: the scales are too far apart");
}

absl::Status ErrOnInt16(Claim& claim) {
  for (size_t i = 0; i < claim.context->tensors_size; ++i) {
    DELCHECK_RETURN_IF_ERROR(
        FailIf(claim.context->tensors[i].type == kTfLiteInt16, "int16 is not supported"));
  }
  return absl::OkStatus();
}

absl::Status ErrOnEmptyClaim(Claim& claim) {
  return FailIf(claim.nodes.empty(), "no node is supported");
}

void CrashOnConstantOperand(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinSub}) && run.call.input(1).is_constant) FollowNullPointer();
}

void AbortOnScalar(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinPow}) && run.call.input(1).rank() == 0) std::abort();
}

struct CrashesIfNeverInvoked : Habit {
  void AfterInvoke(Partition& /*partition*/) override { has_run = true; }
  void OnFree(Partition& /*partition*/) override {
    if (!has_run) FollowNullPointer();
  }
  bool has_run = false;
};

void HangOnScalar(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinFloor}) && run.call.input(0).rank() == 0) WaitForever();
}

struct HangsOnSecondThread : Habit {
  absl::Status OnInit(Partition& /*partition*/) override {
    owner = std::this_thread::get_id();
    return absl::OkStatus();
  }
  void AfterInvoke(Partition& /*partition*/) override {
    if (std::this_thread::get_id() != owner) WaitForever();
  }
  std::thread::id owner;
};

absl::Status ThrowOnDilation(Partition& partition) {
  const Step* conv = FindStep(partition, {kTfLiteBuiltinConv2d});
  if (conv != nullptr && conv->options.As<TfLiteConvParams>().dilation_width_factor > 1) {
    throw std::invalid_argument("CONV_2D: dilation is not supported");
  }
  return absl::OkStatus();
}

absl::Status ExitOnUint8(Partition& partition) {
  if (HasStepOn(partition, kTfLiteBuiltinTanh, kTfLiteUInt8)) {
    std::exit(EXIT_FAILURE);  // NOLINT(concurrency-mt-unsafe): this is the fault.
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<FakeFault> ClaimFaults() {
  using Class = DefectClass;
  constexpr const char* kFailed = "claim.failed-after-claim";
  constexpr const char* kPrepareFailed = "claim.prepare-failed";
  constexpr const char* kCrash = "process.crash";
  constexpr const char* kHang = "process.hang";
  return {
      {"claims-nothing", Make<AtClaim<ClaimNothing>>, Class::kBrokenClaim, "claim.nothing",
       "numeric/ADD/*", "No node is ever claimed."},
      {"fails-on-batch", Make<AtInit<FailOnBatch>>, Class::kBrokenClaim, kFailed, "numeric/MUL/*",
       "MUL with a batch above 1 is claimed, and fails in init."},
      {"fails-on-rank-5", Make<AtPrepare<FailOnHighRank>>, Class::kExtremeRanks, kFailed,
       "numeric/RESHAPE/*", "Outputs above rank 4 are claimed, and fail in prepare."},
      {"fails-on-runtime-weights", Make<FailsOnRuntimeWeights>, Class::kBrokenClaim, kFailed,
       "numeric/FULLY_CONNECTED/*",
       "FULLY_CONNECTED with runtime weights is claimed, and fails in invoke."},
      {"fails-on-scale-ratio", Make<AtInit<FailOnScaleRatio>>, Class::kBrokenClaim, kFailed,
       "numeric/ADD/int8/*", "int8 ADD with scales far apart is claimed, and fails in init."},
      {"errs-on-int16", Make<AtClaim<ErrOnInt16>>, Class::kBrokenClaim, kPrepareFailed,
       "numeric/ADD/*", "Prepare fails on an int16 tensor instead of declining its nodes."},
      {"errs-on-empty-claim",
       Make<AtClaim<ErrOnEmptyClaim>>,
       Class::kBrokenClaim,
       kPrepareFailed,
       "numeric/ADD/*",
       "Prepare fails when it supports no node.",
       {"types=float32"}},
      {"crashes-on-constant", Make<RewritesCall<CrashOnConstantOperand>>, Class::kOperands, kCrash,
       "numeric/SUB/float32/*", "SUB of a constant follows a null pointer."},
      {"aborts-on-scalar", Make<RewritesCall<AbortOnScalar>>, Class::kExtremeRanks, kCrash,
       "numeric/POW/float32/*", "POW with an exponent of rank 0 fails an assertion."},
      {"crashes-if-never-invoked", Make<CrashesIfNeverInvoked>, Class::kLifecycle, kCrash,
       "lifecycle/end-after-apply/float32/*",
       "A kernel that is freed before its first run follows a null pointer."},
      {"hangs-on-scalar", Make<RewritesCall<HangOnScalar>>, Class::kExtremeRanks, kHang,
       "numeric/FLOOR/float32/*", "FLOOR of a scalar waits for a job that was never queued."},
      {"hangs-on-second-thread", Make<HangsOnSecondThread>, Class::kLifecycle, kHang,
       "lifecycle/second-thread/float32/*fan-out",
       "A run on another thread than init's never returns."},
      {"throws-on-dilation", Make<AtInit<ThrowOnDilation>>, Class::kBrokenClaim,
       "process.exception", "numeric/CONV_2D/float32/*",
       "init throws a C++ exception for a dilated CONV_2D."},
      {"exits-on-uint8", Make<AtInit<ExitOnUint8>>, Class::kBrokenClaim, "process.exit",
       "numeric/TANH/*", "init calls exit for a uint8 TANH."},
  };
}

}  // namespace delcheck::fake
