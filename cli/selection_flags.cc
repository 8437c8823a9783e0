#include "cli/selection_flags.h"

#include <utility>

#include "cli/delegate_flags.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/replay.h"

namespace delcheck::cli {

void SelectionFlags::DeclareForNumericSuite(Flags& flags) {
  flags.Add("--level", "NAME", level_, "How many cases: quick, standard or deep");
  flags.Add("--filter", "GLOB", selection_.filters, "Only cases whose id matches");
  flags.AddList("--op", "NAME", ops_, "Only this operator, which must be claimed");
  flags.Add("--seed", "N", selection_.request.seed, "For the cases' data");
}

void SelectionFlags::Declare(Flags& flags) {
  DeclareForNumericSuite(flags);
  flags.AddList("--suite", "NAME,...", selection_.suites, "Only these suites");
  flags.Add("--cases", "DIR", selection_.case_folders, "Your own case folders");
  flags.Add("--rerun-failed", "REPORT.json", failed_in_,
            "Only the cases that failed in that run, at its level and seed");
  flags.Add("--shard", "I/N", shard_, "Part I of N, counted from 1");
  flags.AddSwitch("--may-skip", selection_.may_skip,
                  "Exit with 77 if the delegate claims none of these cases, but does claim others");
  flags.Add("--with", "DELEGATE", partner_, "Another real delegate for the pairwise suite");
  flags.Add("--with-option", "KEY=VALUE", partner_options_, "Passed to that delegate");
}

absl::StatusOr<Selection> SelectionFlags::ToSelection() const {
  Selection selection = selection_;
  DELCHECK_ASSIGN_OR_RETURN(selection.request.level, ParseLevel(level_));
  DELCHECK_ASSIGN_OR_RETURN(selection.request.ops, ParseOperators(ops_));
  DELCHECK_ASSIGN_OR_RETURN(selection.shard, ParseShard(shard_));
  DELCHECK_ASSIGN_OR_RETURN(DelegateOptions options, ParseDelegateOptions(partner_options_));
  if (!partner_.empty()) {
    selection.request.partner = {partner_, std::move(options)};
  } else if (!options.empty()) {
    return absl::InvalidArgumentError("--with-option needs --with");
  }
  return failed_in_.empty() ? selection : NarrowToFailures(selection, failed_in_);
}

}  // namespace delcheck::cli
