#include "harness/cases/reference_outputs.h"

#include <string>

#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/application.h"

namespace delcheck {
namespace {

struct LastMessage : Observer {
  void OnMessage(const std::string& message) override { text = LastLines(message, 1); }
  std::string text;
};

}  // namespace

absl::StatusOr<std::vector<std::vector<Array>>> ReferenceOutputs(const Case& test_case) {
  Allocator allocator;
  LastMessage message;
  RuntimeOptions options;
  options.strict = false;
  options.layout = TensorLayout::kReuse;
  options.allocator = &allocator;
  options.observer = &message;
  DELCHECK_ASSIGN_OR_RETURN(const auto application, Application::Open(test_case.model, options));

  std::vector<std::vector<Array>> outputs;
  for (const Step& step : PlainSteps(test_case.model, test_case.input_sets)) {
    const std::vector<Array>& inputs = test_case.input_sets[step.input_set];
    TfLiteStatus status = kTfLiteOk;
    if (step.kind == Step::Kind::kResize) status = application->Resize(inputs);
    if (step.kind == Step::Kind::kAllocate) status = application->interpreter().AllocateTensors();
    if (step.invokes()) status = application->Invoke(inputs, /*with_fallback=*/false);
    if (step.invokes() && status == kTfLiteOk) {
      DELCHECK_ASSIGN_OR_RETURN(status, application->ReadOutputs(outputs.emplace_back()));
    }
    if (status != kTfLiteOk) return absl::InvalidArgumentError(message.text);
  }
  return outputs;
}

}  // namespace delcheck
