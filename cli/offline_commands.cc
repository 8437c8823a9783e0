#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "cli/command.h"
#include "graphs/catalog.h"
#include "graphs/level.h"
#include "graphs/operator_case.h"
#include "harness/cases/case.h"
#include "harness/cases/rules.h"
#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/model/operator_names.h"
#include "simple_delegate/faults.h"
#include "workflows/plan.h"
#include "workflows/selection.h"
#include "workflows/show.h"

namespace delcheck::cli {
namespace {

void ListRules() {
  for (const RuleInfo& rule : AllRules()) {
    std::cout << absl::StrFormat("%-32s %-8s %s\n", rule.id, SeverityName(rule.severity),
                                 rule.contract);
  }
}

void ListOperators() {
  for (const TfLiteBuiltinOperator op : OperatorsWithCases()) {
    std::set<std::string> types;
    for (const NamedCase& named : CasesOf(op, Level::kStandard)) {
      types.insert(TypeLabel(named.definition));
    }
    std::cout << absl::StrFormat("%-30s %s\n", OperatorName(op), absl::StrJoin(types, " "));
  }
}

void ListFaults() {
  for (const FakeFault& fault : AllFaults()) {
    std::cout << absl::StrFormat("%-28s %-30s %-36s %s", fault.name, fault.rule, fault.cases,
                                 fault.description);
    for (const std::string& option : fault.options) {
      if (absl::StrContains(option, "{tmp}")) std::cout << " Needs --option " << option;
    }
    std::cout << "\n";
  }
}

absl::StatusOr<Verdict> ListCommand(const Invocation& call) {
  const std::string what = call.Value("WHAT");
  if (what == "cases") {
    DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected,
                              SelectCases(call.config, /*session=*/nullptr));
    for (const PlannedCase& planned : selected.plan) std::cout << planned.label.id << "\n";
  } else if (what == "rules") {
    ListRules();
  } else if (what == "operators") {
    ListOperators();
  } else if (what == "faults") {
    ListFaults();
  } else {
    return InvalidInput("list cases, rules, operators or faults, not '", what, "'");
  }
  return Verdict::kNoError;
}

absl::StatusOr<Verdict> ExplainCommand(const Invocation& call) {
  const std::optional<Rule> rule = ParseRule(call.Value("RULE"));
  if (!rule)
    return InvalidInput("there is no rule '", call.Value("RULE"), "'; see `delcheck list rules`");
  const RuleInfo& info = Describe(*rule);
  std::cout << absl::StrFormat("%s (%s)\n\nContract: %s\n\nWhy: %s\n\nUsual fix: %s\n", info.id,
                               SeverityName(info.severity), info.contract, info.why, info.fix);
  return Verdict::kNoError;
}

absl::StatusOr<Verdict> ShowCommand(const Invocation& call) {
  bool in_full = false;
  DELCHECK_RETURN_IF_ERROR(call.Read("--all", in_full));
  DELCHECK_ASSIGN_OR_RETURN(const std::string text,
                            ShowReproducer(call.Value("REPRODUCER"), in_full));
  std::cout << text;
  return Verdict::kNoError;
}

absl::StatusOr<Verdict> PlanCommand(const Invocation& call) {
  PlanRequest request{call.Value("FILE")};
  request.out_dir = call.config.out_dir;
  DELCHECK_RETURN_IF_ERROR(call.Read("--strategy", request.strategy));
  DELCHECK_RETURN_IF_ERROR(call.Read("--alignment", request.alignment));
  DELCHECK_ASSIGN_OR_RETURN(const PlanOutcome outcome, PlanFile(request));
  std::cout << outcome.summary;
  return outcome.file_has_faulty_plan ? Verdict::kErrorFound : Verdict::kNoError;
}

}  // namespace

std::vector<Subcommand> OfflineCommands() {
  return {
      {"list",
       "List cases, rules, operators or faults",
       ListCommand,
       {{"WHAT", "", "cases, rules, operators or faults"}},
       {},
       kOfNumericCases | kOfAllCases},
      {"explain",
       "Give a rule's contract, why it holds, and the usual fix",
       ExplainCommand,
       {{"RULE", "", "A rule's id, such as numeric.wrong-value"}}},
      {"show",
       "Print a reproducer's graph, options and values",
       ShowCommand,
       {{"REPRODUCER", "", "Its folder"},
        {"--all", "", "Every value, and not only a tensor's first 64", Flag::kSwitch}}},
      {"plan",
       "Lay out a model's tensors, or a table of buffers, in one arena",
       PlanCommand,
       {{"FILE", "", "A .tflite model, or a CSV of id,lower,upper,size where upper is excluded"},
        {"--strategy", "NAME",
         "naive, equality, greedy, mincostflow, greedy_by_size or best (the default)"},
        {"--alignment", "BYTES", "A power of two; default 64 for a model and 1 for a CSV"}},
       {"--out"}},
  };
}

}  // namespace delcheck::cli
