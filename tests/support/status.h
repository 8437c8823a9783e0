// Assertions on absl::Status and absl::StatusOr.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "gtest/gtest.h"

namespace delcheck {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Empty for success, so that EXPECT_THAT(ErrorOf(...), HasSubstr(...)) fails on it.
template <typename T>
std::string ErrorOf(const T& result) {
  return std::string(StatusOf(result).message());
}

}  // namespace delcheck

#define EXPECT_OK(expression) EXPECT_EQ(::delcheck::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::delcheck::StatusOf(expression), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define ASSERT_OK_AND_ASSIGN_VIA(holder, target, expression) \
  auto holder = (expression);                                \
  ASSERT_TRUE(holder.ok()) << holder.status();               \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ASSERT_OK_AND_ASSIGN_VIA(DELCHECK_JOIN(delcheck_result_, __LINE__), target, expression)
