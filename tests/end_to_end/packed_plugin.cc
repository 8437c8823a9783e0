// A compiled-model delegate: it claims only the operator that packing_compiler_main.cc makes.
#include <cstring>
#include <string>
#include <vector>

#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {
namespace {

struct Program {
  Model model;
  std::vector<int> inputs;
  std::vector<int> outputs;
};

void* Init(TfLiteContext* context, const char* buffer, size_t /*length*/) {
  const auto* partition = reinterpret_cast<const TfLiteDelegateParams*>(buffer);
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  if (context->GetNodeAndRegistration(context, partition->nodes_to_replace->data[0], &node,
                                      &registration) != kTfLiteOk) {
    return nullptr;
  }
  const auto* code = static_cast<const uint8_t*>(node->custom_initial_data);
  const absl::StatusOr<Model> model = ParseModel({code, code + node->custom_initial_data_size});
  if (!model.ok()) return nullptr;
  return new Program{*model, ToVector(node->inputs), ToVector(node->outputs)};
}

void Copy(const TfLiteTensor& from, const TfLiteTensor& to) {
  if (to.bytes > 0) std::memcpy(to.data.raw, from.data.raw, to.bytes);
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  const auto* program = static_cast<const Program*>(node->user_data);
  if (program == nullptr) return kTfLiteError;
  const auto created = Interpreter::Create(program->model);
  if (!created.ok() || (*created)->AllocateTensors() != kTfLiteOk) return kTfLiteError;
  Interpreter& device = **created;
  for (size_t i = 0; i < program->inputs.size(); ++i) {
    Copy(context->tensors[program->inputs[i]], *device.tensor(device.inputs()[i]));
  }
  if (device.Invoke() != kTfLiteOk) return kTfLiteError;
  for (size_t i = 0; i < program->outputs.size(); ++i) {
    Copy(*device.tensor(device.outputs()[i]), context->tensors[program->outputs[i]]);
  }
  return kTfLiteOk;
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  if (context->GetNodeAndRegistration(context, 0, &node, &registration) != kTfLiteOk) {
    return kTfLiteError;
  }
  const char* name = registration->custom_name;
  if (name == nullptr || std::string(name) != "packed-graph") return kTfLiteOk;
  TfLiteRegistration kernel{};
  kernel.init = Init;
  kernel.free = [](TfLiteContext*, void* program) { delete static_cast<Program*>(program); };
  kernel.invoke = Invoke;
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, MakeIntArray({0}).get(),
                                                        delegate);
}

}  // namespace
}  // namespace delcheck

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* /*keys*/,
                                              const char* const* /*values*/, size_t /*count*/,
                                              void (* /*report_error*/)(const char*)) {
  auto* delegate = new TfLiteDelegate{};
  delegate->Prepare = delcheck::Prepare;
  // Otherwise the runtime would prepare the custom operator first, and fail.
  delegate->flags = kTfLiteDelegateFlagsAllowDynamicTensors;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) { delete delegate; }
