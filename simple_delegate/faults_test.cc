#include "simple_delegate/faults.h"

#include <fnmatch.h>

#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "graphs/catalog.h"
#include "harness/judge/numeric_judge.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/operator_names.h"
#include "simple_delegate/fake_options.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using Rules = std::set<std::string>;

void AddRules(const std::vector<Finding>& findings, bool extreme, Rules& rules) {
  for (const Finding& finding : findings) {
    rules.insert(Describe(extreme ? Rule::kExtremeValue : finding.rule).id);
  }
}

// What the numeric judge says of one case. A case that is not claimed is an error.
absl::StatusOr<Rules> Judge(const OperatorCase& definition, const FakeOptions& options) {
  DELCHECK_ASSIGN_OR_RETURN(const Sample sample, BuildSample(definition, /*seed=*/1));
  DELCHECK_ASSIGN_OR_RETURN(const DelegatePtr delegate, CreateSimpleDelegate(options));
  DELCHECK_ASSIGN_OR_RETURN(const auto interpreter,
                            Interpreter::Create(sample.model, {/*strict=*/true}));
  const bool applied = interpreter->ModifyGraphWithDelegate(delegate.get()) == kTfLiteOk;
  if (!applied || interpreter->node(interpreter->execution_plan().back())->delegate == nullptr) {
    return absl::UnimplementedError("not claimed");
  }
  if (interpreter->AllocateTensors() != kTfLiteOk) return Rules{interpreter->last_error()};
  const Arithmetic arithmetic;
  NumericJudge judge(sample.model, arithmetic);
  Rules rules;
  for (const std::vector<Array>& inputs : sample.input_sets) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      DELCHECK_RETURN_IF_ERROR(interpreter->WriteTensor(interpreter->inputs()[i], inputs[i]));
    }
    if (interpreter->Invoke() != kTfLiteOk) return Rules{interpreter->last_error()};
    std::vector<Array> outputs;
    for (const int index : interpreter->outputs()) {
      DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter->ReadTensor(index));
    }
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Finding> findings, judge.Judge(inputs, outputs));
    AddRules(findings, definition.extreme, rules);
  }
  AddRules(judge.JudgeStatistics(), definition.extreme, rules);
  return rules;
}

// Stops at the first case that raises the fault's own rule.
Rules RaisedBy(const FakeFault& fault) {
  const std::vector<std::string> parts = absl::StrSplit(fault.cases, '/');
  Rules raised;
  for (const auto& [name, definition] :
       CasesOf(ParseOperatorName(parts[1]).value(), Level::kStandard)) {
    if (fnmatch(fault.cases, ("numeric/" + name).c_str(), 0) != 0) continue;
    raised.merge(Judge(definition, {{"fault", fault.name}}).value_or(Rules()));
    if (raised.count(fault.rule) > 0) break;
  }
  return raised;
}

TEST(Faults, HaveDistinctNamesAndCoverEveryClass) {
  std::set<std::string> names;
  std::set<DefectClass> classes;
  for (const FakeFault& fault : AllFaults()) {
    EXPECT_TRUE(names.insert(fault.name).second) << fault.name;
    EXPECT_OK(CreateSimpleDelegate({{"fault", fault.name}, {"cache_dir", "unused"}}));
    EXPECT_THAT(fault.rule, ::testing::MatchesRegex("[a-z]+[.][a-z-]+")) << fault.name;
    EXPECT_THAT(fault.cases, ::testing::MatchesRegex("[a-z]+/.*")) << fault.name;
    classes.insert(fault.defect_class);
  }
  for (const FakeQuirk& quirk : AllQuirks())
    EXPECT_TRUE(names.insert(quirk.name).second) << quirk.name;
  EXPECT_EQ(classes.size(), static_cast<size_t>(DefectClass::kScale) + 1);
}

TEST(Faults, EachNumericOneRaisesItsRule) {
  int checked = 0;
  for (const FakeFault& fault : AllFaults()) {
    if (!absl::StartsWith(fault.rule, "numeric.") || fault.defect_class == DefectClass::kScale)
      continue;
    ++checked;
    EXPECT_THAT(RaisedBy(fault), ::testing::Contains(fault.rule)) << fault.name;
  }
  EXPECT_GT(checked, 0);
}

void ExpectNothingRaised(const std::vector<TfLiteBuiltinOperator>& ops,
                         const FakeOptions& options) {
  for (const TfLiteBuiltinOperator op : ops) {
    int claimed = 0;
    for (const auto& [name, definition] : CasesOf(op, Level::kQuick)) {
      const absl::StatusOr<Rules> rules = Judge(definition, options);
      if (absl::IsUnimplemented(rules.status())) continue;
      ASSERT_OK(rules) << name;
      EXPECT_THAT(*rules, ::testing::IsEmpty()) << name;
      ++claimed;
    }
    // The fake declines a node whose output's shape depends on runtime values.
    EXPECT_TRUE(claimed > 0 || !FindKernel(op)->shape_inputs.empty()) << OperatorName(op);
  }
}

TEST(Faults, ThoseOfGraphsAndPairsAreRightOnOneOperator) {
  for (const FakeFault& fault : AllFaults()) {
    if (!absl::StartsWith(fault.rule, "partition.") && !absl::StartsWith(fault.rule, "pairwise."))
      continue;
    SCOPED_TRACE(fault.name);
    ExpectNothingRaised({kTfLiteBuiltinAdd, kTfLiteBuiltinConv2d}, {{"fault", fault.name}});
  }
}

TEST(PlainFake, RaisesNothingOnAnyOperator) { ExpectNothingRaised(OperatorsWithCases(), {}); }

TEST(Quirks, AllRaiseNothingOnAnyOperator) {
  ExpectNothingRaised(OperatorsWithCases(), {{"quirk", "all"}});
}

TEST(Quirks, EachRaisesNothingOnSums) {
  for (const FakeQuirk& quirk : AllQuirks()) {
    SCOPED_TRACE(quirk.name);
    ExpectNothingRaised({kTfLiteBuiltinConv2d, kTfLiteBuiltinFullyConnected},
                        {{"quirk", quirk.name}});
  }
}

}  // namespace
}  // namespace delcheck
