#include "testing/kernel_cases.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "graphs/catalog.h"
#include "harness/cases/case.h"
#include "harness/judge/numeric_judge.h"
#include "interpreter_shim/model/operator_names.h"
#include "testing/kernel_runner.h"

namespace delcheck {
namespace {

constexpr size_t kLinesShown = 10;

struct CaseEnd {
  enum Kind {
    kPassed,
    kDeclined,
    kWrongResult,  // Only a warning on extreme values.
    kDidHarm,      // A failure on any values.
  };

  Kind kind = kPassed;
  std::string why;
};

CaseEnd EndOf(const std::vector<Finding>& findings) {
  if (findings.empty()) return {};
  return {CaseEnd::kWrongResult,
          absl::StrCat(Describe(findings[0].rule).id, ": ", findings[0].message)};
}

// `usual` is what the failure means unless the watcher caused it.
CaseEnd EndOfFailedCall(const KernelRunner& runner, CaseEnd::Kind usual) {
  const std::optional<Rule> rule = runner.broken_rule();
  if (!rule) return {usual, runner.error()};
  return {rule == Rule::kOutputUnwritten ? CaseEnd::kWrongResult : CaseEnd::kDidHarm,
          runner.error()};
}

// An error means that the case could not be checked.
absl::StatusOr<CaseEnd> RunCase(const OperatorCase& definition, const TfLiteRegistration& kernel,
                                const Arithmetic& arithmetic, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(const Sample sample, BuildSample(definition, seed));
  KernelRunner runner(definition.op, kernel, sample.model, /*strict=*/true);
  if (runner.InitAndPrepare() != kTfLiteOk) {
    if (runner.interpreter() == nullptr) return absl::InternalError(runner.error());
    return EndOfFailedCall(runner, CaseEnd::kDeclined);
  }
  Interpreter& interpreter = *runner.interpreter();
  NumericJudge judge(sample.model, arithmetic);
  for (const std::vector<Array>& inputs : sample.input_sets) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      DELCHECK_RETURN_IF_ERROR(interpreter.WriteTensor(interpreter.inputs()[i], inputs[i]));
    }
    if (runner.Invoke() != kTfLiteOk) return EndOfFailedCall(runner, CaseEnd::kWrongResult);
    std::vector<Array> outputs;
    for (const int index : interpreter.outputs()) {
      DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter.ReadTensor(index));
    }
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Finding> findings, judge.Judge(inputs, outputs));
    if (!findings.empty()) return EndOf(findings);
  }
  return EndOf(judge.JudgeStatistics());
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

// Follows the cases of each type, to tell whether enough of them were checked.
class Coverage {
 public:
  explicit Coverage(const MayRefuse& may_refuse)
      : globs_(may_refuse.globs), idle_globs_(globs_.begin(), globs_.end()) {}

  void Count(const NamedCase& each, const CaseEnd& end) {
    Counts& counts = types_[TypeLabel(each.definition)];
    if (end.kind != CaseEnd::kDeclined) {
      ++counts.taken;
      counts.decided += end.kind != CaseEnd::kWrongResult || !each.definition.extreme;
      return;
    }
    bool accepted = false;
    for (const std::string& glob : globs_) {
      if (!MatchesGlob(glob, each.name)) continue;
      accepted = true;
      idle_globs_.erase(glob);
    }
    counts.refused += !accepted;
  }

  void AddGaps(bool types_are_named, KernelReport& report) const {
    for (const auto& [type, counts] : types_) {
      if (counts.taken == 0 && !types_are_named) {
        report.types_left_out.push_back(type);
      } else if (counts.decided == 0) {
        report.gaps.push_back(absl::StrCat("no case of ", type, " passed"));
      } else if (counts.refused > counts.taken) {
        report.gaps.push_back(absl::StrCat("the kernel refused ", counts.refused, " of ",
                                           counts.refused + counts.taken, " cases of ", type,
                                           "; name those that it need not take with MayRefuse"));
      }
    }
    for (const std::string& glob : idle_globs_) {
      report.gaps.push_back(absl::StrCat("MayRefuse: no refused case matches '", glob, "'"));
    }
  }

 private:
  struct Counts {
    int taken = 0;
    int decided = 0;  // Passed or failed, so not those that only warned.
    int refused = 0;  // And no glob accepts that.
  };

  const std::vector<std::string>& globs_;
  std::set<std::string> idle_globs_;
  std::map<std::string, Counts> types_;
};

std::vector<std::string> MissingCases(TfLiteBuiltinOperator op, const std::vector<NamedCase>& cases,
                                      const std::vector<std::string>& types) {
  if (cases.empty()) {
    return {absl::StrCat("there are no cases for ", OperatorName(op),
                         "; see `delcheck list operators`, or use KernelRunner")};
  }
  std::set<std::string> known;
  for (const NamedCase& each : cases) known.insert(TypeLabel(each.definition));
  std::vector<std::string> gaps;
  for (const std::string& type : types) {
    if (known.count(type) > 0) continue;
    gaps.push_back(absl::StrCat(OperatorName(op), " has no case of type '", type,
                                "' at this level; its types are ", absl::StrJoin(known, ", ")));
  }
  return gaps;
}

}  // namespace

KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types, Level level,
                            const Arithmetic& arithmetic, uint64_t seed) {
  return RunKernelCases(op, kernel, types, MayRefuse({}), level, arithmetic, seed);
}

KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types, const MayRefuse& may_refuse,
                            Level level, const Arithmetic& arithmetic, uint64_t seed) {
  const std::vector<NamedCase> cases = CasesOf(op, level);
  KernelReport report;
  report.gaps = MissingCases(op, cases, types);
  Coverage coverage(may_refuse);
  for (const NamedCase& each : cases) {
    if (!types.empty() && !absl::c_linear_search(types, TypeLabel(each.definition))) continue;
    const absl::StatusOr<CaseEnd> end = RunCase(each.definition, kernel, arithmetic, seed);
    if (!end.ok()) {
      report.gaps.push_back(absl::StrCat(each.name, " was not checked: ", end.status().message()));
      continue;
    }
    coverage.Count(each, *end);
    const std::string line = absl::StrCat(each.name, ": ", end->why);
    if (end->kind == CaseEnd::kPassed) {
      ++report.passed;
    } else if (end->kind == CaseEnd::kDeclined) {
      report.declined.push_back(line);
    } else if (end->kind == CaseEnd::kWrongResult && each.definition.extreme) {
      report.warnings.push_back(line);
    } else {
      report.failures.push_back(line);
    }
  }
  coverage.AddGaps(/*types_are_named=*/!types.empty(), report);
  return report;
}

::testing::AssertionResult KernelPasses(const KernelReport& report) {
  if (!report.failures.empty()) {
    return ::testing::AssertionFailure()
           << Counted(report.failures.size(), "case") << " failed:" << FirstLines(report.failures);
  }
  if (report.gaps.empty() && report.passed > 0) return ::testing::AssertionSuccess();
  ::testing::AssertionResult result = ::testing::AssertionFailure();
  result << (report.passed == 0 ? "no case passed" : "not all was checked")
         << FirstLines(report.gaps);
  if (!report.declined.empty()) result << "\ndeclined:" << FirstLines(report.declined);
  return result;
}

void ExpectKernelPasses(const KernelReport& report) {
  const ::testing::AssertionResult passes = KernelPasses(report);
  EXPECT_TRUE(passes);
  // GoogleTest has no other way to show something about a test that passes.
  std::cout << report.passed << " cases passed, " << report.failures.size() << " failed, "
            << report.declined.size() << " were declined, and " << report.warnings.size()
            << " gave warnings" << FirstLines(report.warnings) << "\n";
  if (!passes || report.declined.empty()) return;
  std::cout << "declined:" << FirstLines(report.declined) << "\n";
  if (report.types_left_out.empty()) return;
  std::cout << "types not checked: " << absl::StrJoin(report.types_left_out, ", ") << "\n";
}

}  // namespace delcheck
