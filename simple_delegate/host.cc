#include "simple_delegate/host.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck::fake {

absl::Status CheckHostCall(TfLiteStatus status, const char* callback) {
  if (status == kTfLiteOk) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(callback, " failed with status ", static_cast<int>(status)));
}

TfLiteStatus Report(TfLiteContext* context, const absl::Status& status) {
  if (status.ok()) return kTfLiteOk;
  context->ReportError(context, "%s", std::string(status.message()).c_str());
  return kTfLiteError;
}

absl::StatusOr<std::vector<int>> ReadPlan(TfLiteContext* context) {
  TfLiteIntArray* plan = nullptr;
  DELCHECK_RETURN_IF_ERROR(
      CheckHostCall(context->GetExecutionPlan(context, &plan), "GetExecutionPlan"));
  return ToVector(plan);
}

absl::StatusOr<Step> ReadStep(TfLiteContext* context, int node) {
  TfLiteNode* record = nullptr;
  TfLiteRegistration* registration = nullptr;
  DELCHECK_RETURN_IF_ERROR(
      CheckHostCall(context->GetNodeAndRegistration(context, node, &record, &registration),
                    "GetNodeAndRegistration"));
  Step step;
  step.node = node;
  step.op = static_cast<TfLiteBuiltinOperator>(registration->builtin_code);
  step.inputs = ToVector(record->inputs);
  step.outputs = ToVector(record->outputs);
  step.intermediates = ToVector(record->intermediates);
  step.is_custom = step.op == kTfLiteBuiltinCustom;
  if (step.is_custom) {
    const char* name = registration->custom_name;
    if (name != nullptr && std::strcmp(name, kCustomAddName) == 0) step.op = kTfLiteBuiltinAdd;
  } else if (step.op != kTfLiteBuiltinDelegate) {
    step.options = Options::FromBuiltinData(step.op, record->builtin_data);
  }
  return step;
}

absl::Status Replace(TfLiteContext* context, const TfLiteRegistration& kernel,
                     const std::vector<int>& nodes, TfLiteDelegate* delegate) {
  return CheckHostCall(context->ReplaceNodeSubsetsWithDelegateKernels(
                           context, kernel, MakeIntArray(nodes).get(), delegate),
                       "ReplaceNodeSubsetsWithDelegateKernels");
}

absl::Status Resize(TfLiteContext* context, int tensor, const Shape& shape) {
  return CheckHostCall(
      context->ResizeTensor(context, &context->tensors[tensor], MakeIntArray(shape).release()),
      "ResizeTensor");
}

}  // namespace delcheck::fake
