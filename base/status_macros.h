// Early return for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"

#define DELCHECK_RETURN_IF_ERROR(expression)                                  \
  do {                                                                        \
    if (absl::Status delcheck_status = (expression); !delcheck_status.ok()) { \
      return delcheck_status;                                                 \
    }                                                                         \
  } while (false)

#define DELCHECK_JOIN_INNER(a, b) a##b
#define DELCHECK_JOIN(a, b) DELCHECK_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define DELCHECK_ASSIGN_OR_RETURN_VIA(holder, target, expression) \
  auto holder = (expression);                                     \
  if (!holder.ok()) return std::move(holder).status();            \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)

#define DELCHECK_ASSIGN_OR_RETURN(target, expression) \
  DELCHECK_ASSIGN_OR_RETURN_VIA(DELCHECK_JOIN(delcheck_result_, __LINE__), target, expression)
