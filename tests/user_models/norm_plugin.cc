// A delegate that claims odml.rms_norm whole, by its name. With any option, it ignores the epsilon.
#include <cmath>
#include <cstring>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/builtin_params.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"
#include "interpreter_shim/model/flex_map.h"

namespace delcheck {
namespace {

struct Delegate : TfLiteDelegate {
  bool reads_epsilon = true;
};

struct Norm {
  int x = 0;
  int scale = 0;
  int y = 0;
  double epsilon = 0;
};

// Null for any other node.
const TfLiteStablehloCompositeParams* ParamsOf(TfLiteContext* context, int index,
                                               TfLiteNode*& node) {
  TfLiteRegistration* registration = nullptr;
  if (context->GetNodeAndRegistration(context, index, &node, &registration) != kTfLiteOk ||
      registration->builtin_code != kTfLiteBuiltinStablehloComposite)
    return nullptr;
  const auto* params = static_cast<const TfLiteStablehloCompositeParams*>(node->builtin_data);
  return std::strcmp(params->name, "odml.rms_norm") == 0 ? params : nullptr;
}

void* Init(TfLiteContext* context, const char* buffer, size_t /*length*/) {
  const auto& partition = *reinterpret_cast<const TfLiteDelegateParams*>(buffer);
  auto* norms = new std::vector<Norm>;
  for (const int index : ToVector(partition.nodes_to_replace)) {
    TfLiteNode* node = nullptr;
    const TfLiteStablehloCompositeParams& params = *ParamsOf(context, index, node);
    const FlexMap attributes({params.attributes, params.attributes + params.attributes_size});
    norms->push_back({node->inputs->data[0], node->inputs->data[1], node->outputs->data[0],
                      static_cast<Delegate*>(partition.delegate)->reads_epsilon
                          ? attributes.Number("epsilon", 0)
                          : 0});
  }
  return norms;
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  for (const Norm& norm : *static_cast<std::vector<Norm>*>(node->user_data)) {
    const float* x = context->tensors[norm.x].data.f;
    const size_t size = context->tensors[norm.scale].bytes / sizeof(float);
    for (size_t row = 0; row < context->tensors[norm.x].bytes / sizeof(float); row += size) {
      double squares = 0;
      for (size_t i = 0; i < size; ++i) squares += double{x[row + i]} * x[row + i];
      const double root = std::sqrt(squares / static_cast<double>(size) + norm.epsilon);
      for (size_t i = 0; i < size; ++i)
        context->tensors[norm.y].data.f[row + i] =
            static_cast<float>(x[row + i] / root * context->tensors[norm.scale].data.f[i]);
    }
  }
  return kTfLiteOk;
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* plan = nullptr;
  if (context->GetExecutionPlan(context, &plan) != kTfLiteOk) return kTfLiteError;
  std::vector<int> claimed;
  for (const int index : ToVector(plan)) {
    if (TfLiteNode* node = nullptr; ParamsOf(context, index, node) != nullptr)
      claimed.push_back(index);
  }
  TfLiteRegistration kernel = {};
  kernel.init = Init;
  kernel.free = [](TfLiteContext* /*context*/, void* norms) {
    delete static_cast<std::vector<Norm>*>(norms);
  };
  kernel.invoke = Invoke;
  kernel.custom_name = "norm";
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel,
                                                        MakeIntArray(claimed).get(), delegate);
}

}  // namespace
}  // namespace delcheck

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* /*keys*/,
                                              const char* const* /*values*/, size_t count,
                                              void (* /*report_error*/)(const char*)) {
  auto* delegate = new delcheck::Delegate();
  delegate->Prepare = delcheck::Prepare;
  delegate->reads_epsilon = count == 0;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  delete static_cast<delcheck::Delegate*>(delegate);
}
