// The commands that only print what delcheck knows: `list` and `explain`.
#include <iostream>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/command.h"
#include "cli/selection_flags.h"
#include "graphs/catalog.h"
#include "harness/findings/rules.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "simple_delegate/faults.h"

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

class ListCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("WHAT", "", what_, "cases, rules, operators or faults");
    flags.Require("WHAT");
    selection_.Declare(flags);
  }

  absl::StatusOr<Verdict> Run() override {
    if (what_ == "cases") {
      DELCHECK_RETURN_IF_ERROR(ListCases());
    } else if (what_ == "rules") {
      ListRules();
    } else if (what_ == "operators") {
      ListOperators();
    } else if (what_ == "faults") {
      ListFaults();
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("list cases, rules, operators or faults, not '", what_, "'"));
    }
    return Verdict::kNoError;
  }

 private:
  absl::Status ListCases() const {
    DELCHECK_ASSIGN_OR_RETURN(const Selection selection, selection_.ToSelection());
    DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected,
                              SelectCases(selection, /*runner=*/nullptr));
    for (const PlannedCase& planned : selected.plan) std::cout << planned.label.id << "\n";
    return absl::OkStatus();
  }

  std::string what_;
  SelectionFlags selection_;
};

class ExplainCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("RULE", "", id_, "A rule's id, such as numeric.wrong-value");
    flags.Require("RULE");
  }

  absl::StatusOr<Verdict> Run() override {
    const std::optional<Rule> rule = ParseRule(id_);
    if (!rule) {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no rule '", id_, "'; see `delcheck list rules`"));
    }
    const RuleInfo& info = Describe(*rule);
    std::cout << absl::StrFormat("%s (%s)\n\nContract: %s\n\nWhy: %s\n\nUsual fix: %s\n", info.id,
                                 SeverityName(info.severity), info.contract, info.why, info.fix);
    return Verdict::kNoError;
  }

 private:
  std::string id_;
};

}  // namespace

std::unique_ptr<Command> MakeListCommand() { return std::make_unique<ListCommand>(); }
std::unique_ptr<Command> MakeExplainCommand() { return std::make_unique<ExplainCommand>(); }

}  // namespace delcheck::cli
