// Why a case was not checked. Code goes by the cause, and the words are for people.
#pragma once

#include <string>

namespace delcheck {

enum class GapCause {
  kHostFailed,  // The worker could not start, or could not set the case up.
  kInterrupted,
  kBudget,
  kDeviceDown,
  kAfterDeaths,  // Cases like it have killed the worker.
  kCannotApply,  // To this host or this delegate.
  kOthersFail,   // The CPU's kernels or another delegate fail it too.
  kNoReference,
  kCompiler,  // The vendor's compiler failed, or its cache lacks the model.
  kNoMemory,
  kNotPlanned,  // The case could not be made.
  kLooseBounds,
};

struct Gap {
  GapCause cause = GapCause::kHostFailed;
  std::string why;      // The same for all the cases that count together.
  std::string example;  // What is particular to this one. May be empty.

  // Whether the case could have been checked, so that the run is incomplete without it.
  bool counts() const {
    return cause != GapCause::kBudget && cause != GapCause::kCannotApply &&
           cause != GapCause::kOthersFail;
  }
  std::string Text() const { return example.empty() ? why : why + " (as in: " + example + ")"; }
};

inline Gap BudgetSpent() { return {GapCause::kBudget, "the time budget was spent"}; }
inline Gap Interrupted() { return {GapCause::kInterrupted, "the run was interrupted"}; }

}  // namespace delcheck
