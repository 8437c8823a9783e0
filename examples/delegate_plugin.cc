// A TensorFlow Lite delegate over XNNPACK, as an external plugin. Start reading here.
//
//   delegate_plugin.cc    The entry points, and Prepare, which hands the runtime our claim.
//   claim.cc              Which nodes we take.
//   operators.cc          How each operator is said in XNNPACK's terms.
//   program.cc            A list of nodes, compiled, with memory of its own.
//   partition_kernel.cc   What the runtime calls in place of the claimed nodes.
//
// Check it with `delcheck run example`, or with threads: `--option threads=2`.

#include <pthreadpool.h>
#include <xnnpack.h>

#include <charconv>
#include <cstring>
#include <new>
#include <optional>
#include <string_view>
#include <vector>

#include "claim.h"
#include "host.h"
#include "interpreter_shim/abi/plugin.h"
#include "partition_kernel.h"

namespace example {
namespace {

constexpr int kMaxThreads = 64;

TfLiteStatus ClaimNodes(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* plan = nullptr;
  if (context->GetExecutionPlan(context, &plan) != kTfLiteOk)
    return Fail(context, "cannot get the plan");

  std::vector<int> claimed;
  for (const int index : delcheck::ToVector(plan)) {
    const std::optional<Node> node = GetNode(context, index);
    if (!node) return Fail(context, "cannot get a node");
    if (CanRun(*context, *node)) claimed.push_back(index);
  }

  // The runtime groups the claimed nodes into partitions, and makes one kernel for each. To claim
  // nothing is fine. An error is not: it removes every delegate from the model.
  return context->ReplaceNodeSubsetsWithDelegateKernels(
      context, PartitionKernel(), delcheck::MakeIntArray(claimed).get(), delegate);
}

// Runs for each subgraph of each interpreter, and again after a resize, so it keeps no state.
TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  return WithoutExceptions(context, [&] { return ClaimNodes(context, delegate); });
}

// The only option is `threads`. A misspelt one is refused, so that it does not go unnoticed.
std::optional<int> ParseThreads(const char* const* keys, const char* const* values, size_t count) {
  int threads = 1;
  for (size_t i = 0; i < count; ++i) {
    const char* end = values[i] + std::strlen(values[i]);
    const auto [stop, error] = std::from_chars(values[i], end, threads);
    if (std::string_view(keys[i]) != "threads" || error != std::errc() || stop != end)
      return std::nullopt;
  }
  if (threads < 1 || threads > kMaxThreads) return std::nullopt;
  return threads;
}

}  // namespace
}  // namespace example

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  const auto fail = [&](const char* reason) {
    if (report_error != nullptr) report_error(reason);
    return nullptr;
  };
  const std::optional<int> threads = example::ParseThreads(keys, values, count);
  if (!threads) return fail("the example delegate's only option is threads, from 1 to 64");
  if (xnn_initialize(nullptr) != xnn_status_success)
    return fail("XNNPACK does not support this CPU");

  auto* delegate = new (std::nothrow) TfLiteDelegate{};
  if (delegate == nullptr) return fail("out of memory");
  delegate->Prepare = example::Prepare;
  // Without AllowDynamicTensors, shapes are final when Prepare runs. If the application resizes an
  // input, the runtime frees our kernels and calls Prepare again.
  delegate->flags = kTfLiteDelegateFlagsNone;
  // With no pool, XNNPACK runs on the caller's thread.
  delegate->data_ = *threads > 1 ? pthreadpool_create(*threads) : nullptr;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  if (delegate == nullptr) return;
  pthreadpool_destroy(static_cast<pthreadpool_t>(delegate->data_));
  delete delegate;
}
