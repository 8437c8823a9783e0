#include "testing/kernel_cases.h"

#include <algorithm>
#include <iostream>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/catalog.h"
#include "harness/judge/numeric_judge.h"
#include "interpreter_shim/model/status_macros.h"
#include "testing/kernel_runner.h"

namespace delcheck {
namespace {

constexpr size_t kLinesShown = 10;

// No kernel computes it by chance in every element, and as a float it is NaN.
constexpr uint8_t kUnwritten = 0xff;

absl::StatusOr<std::vector<Array>> RunOnce(KernelRunner& runner, const std::vector<Array>& inputs) {
  Interpreter& interpreter = *runner.interpreter();
  for (const int index : interpreter.outputs()) {
    const TfLiteTensor& output = *interpreter.tensor(index);
    if (output.allocation_type != kTfLiteArenaRw || output.data.data == nullptr) continue;
    std::fill_n(output.data.uint8, output.bytes, kUnwritten);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    DELCHECK_RETURN_IF_ERROR(interpreter.WriteTensor(interpreter.inputs()[i], inputs[i]));
  }
  if (runner.Invoke() != kTfLiteOk) return absl::InternalError("invoke failed: " + runner.error());
  std::vector<Array> outputs;
  for (const int index : interpreter.outputs()) {
    DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter.ReadTensor(index));
  }
  return outputs;
}

absl::Status FirstOf(const std::vector<Finding>& findings) {
  if (findings.empty()) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(Describe(findings[0].rule).id, ": ", findings[0].message));
}

// Unimplemented if the kernel declines the case.
absl::Status RunCase(const OperatorCase& definition, const TfLiteRegistration& kernel,
                     const Arithmetic& arithmetic, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(const Sample sample, BuildSample(definition, seed));
  KernelRunner runner(definition.op, kernel, sample.model);
  if (runner.InitAndPrepare() != kTfLiteOk) return absl::UnimplementedError(runner.error());
  NumericJudge judge(sample.model, arithmetic);
  for (const std::vector<Array>& inputs : sample.input_sets) {
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Array> outputs, RunOnce(runner, inputs));
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Finding> findings, judge.Judge(inputs, outputs));
    DELCHECK_RETURN_IF_ERROR(FirstOf(findings));
  }
  return FirstOf(judge.JudgeStatistics());
}

std::string FirstLines(const std::vector<std::string>& lines) {
  std::string text;
  for (size_t i = 0; i < std::min(lines.size(), kLinesShown); ++i) {
    absl::StrAppend(&text, "\n  ", lines[i]);
  }
  if (lines.size() > kLinesShown)
    absl::StrAppend(&text, "\n  and ", lines.size() - kLinesShown, " more");
  return text;
}

}  // namespace

KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types, Level level,
                            const Arithmetic& arithmetic, uint64_t seed) {
  KernelReport report;
  for (const auto& [name, definition] : CasesOf(op, level)) {
    if (!types.empty() && !absl::c_linear_search(types, TypeLabel(definition))) continue;
    const absl::Status status = RunCase(definition, kernel, arithmetic, seed);
    const std::string line = absl::StrCat(name, ": ", status.message());
    if (status.ok()) {
      ++report.passed;
    } else if (absl::IsUnimplemented(status)) {
      report.declined.push_back(line);
    } else {
      (definition.extreme ? report.warnings : report.failures).push_back(line);
    }
  }
  return report;
}

::testing::AssertionResult KernelPasses(const KernelReport& report) {
  if (!report.failures.empty()) {
    return ::testing::AssertionFailure()
           << report.failures.size() << " cases failed:" << FirstLines(report.failures);
  }
  if (report.passed == 0) {
    return ::testing::AssertionFailure() << "no case passed, and " << report.declined.size()
                                         << " were declined" << FirstLines(report.declined);
  }
  return ::testing::AssertionSuccess();
}

void ExpectKernelPasses(const KernelReport& report) {
  EXPECT_TRUE(KernelPasses(report));
  // GoogleTest has no other way to show something about a test that passes.
  std::cout << report.passed << " cases passed, " << report.failures.size() << " failed, "
            << report.declined.size() << " were declined, and " << report.warnings.size()
            << " gave warnings" << FirstLines(report.warnings) << "\n";
}

}  // namespace delcheck
