// A delegate whose kernel does what a test says, and a case of one node to run it on.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "harness/host/play_steps.h"
#include "interpreter_shim/abi/context.h"

namespace delcheck {

using KernelScript = std::function<void(TfLiteContext&, TfLiteNode&)>;

// Tensor 0 is the input of the case's REVERSE_V2, 1 its constant and 2 its output.
inline Case OneNodeCase(TfLiteType type, int elements) {
  Graph graph{"main", std::vector<Tensor>(3), {{kTfLiteBuiltinReverseV2, {0, 1}, {2}}}, {0}, {2}};
  for (Tensor& tensor : graph.tensors) {
    tensor.type = type;
    tensor.shape = {elements};
  }
  graph.tensors[1].type = kTfLiteInt32;
  graph.tensors[1].shape = {1};
  graph.tensors[1].data = std::make_shared<Bytes>(sizeof(int32_t));

  Case test_case;
  test_case.model.graphs = {std::move(graph)};
  test_case.input_sets = {{MakeArray(type, {elements}, std::vector<double>(elements, 1))}};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  return test_case;
}

// The right result, because all of the input's elements are equal.
inline void Compute(TfLiteContext& context, TfLiteNode& /*node*/) {
  std::memcpy(context.tensors[2].data.data, context.tensors[0].data.data, context.tensors[2].bytes);
}

// Every delegate of the case claims the whole plan, and runs the script as its `invoke`.
inline Observation RunScript(const Case& test_case, KernelScript script) {
  TfLiteDelegate delegate{&script};
  delegate.Prepare = [](TfLiteContext* context, TfLiteDelegate* self) {
    TfLiteRegistration kernel{};
    kernel.init = [](TfLiteContext*, const char*, size_t) -> void* { return nullptr; };
    kernel.invoke = [](TfLiteContext* host, TfLiteNode* node) {
      (*static_cast<KernelScript*>(node->delegate->data_))(*host, *node);
      return kTfLiteOk;
    };
    TfLiteIntArray* plan = nullptr;
    context->GetExecutionPlan(context, &plan);
    return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, plan, self);
  };
  return PlaySteps(test_case, [&](int /*slot*/) {
    return DelegatePtr(new TfLiteDelegate(delegate), std::default_delete<TfLiteDelegate>());
  });
}

}  // namespace delcheck
