// The regression suite for a new kernel: all of its operator's cases, under the numeric judge and
// the watcher.
//
//   DELCHECK_TEST_KERNEL(MyConv, kTfLiteBuiltinConv2d, *Register_MY_CONV(), {"float32", "int8"});
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "graphs/level.h"
#include "gtest/gtest.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

struct KernelReport {
  int passed = 0;
  // Each line starts with the name of a case.
  std::vector<std::string> declined;  // `init` or `prepare` refused it.
  std::vector<std::string> warnings;  // Its result was wrong, on extreme values.
  std::vector<std::string> failures;
  // What was asked for and not checked, such as a type whose cases were mostly declined.
  std::vector<std::string> gaps;
  // With no types named, those of which the kernel took no case.
  std::vector<std::string> types_left_out;
};

// The cases that a kernel is known to refuse, as globs on their names. Each must match one.
struct MayRefuse {
  MayRefuse(std::initializer_list<std::string> patterns) : globs(patterns) {}

  std::vector<std::string> globs;
};

// `types` holds the type labels that the kernel must handle. If it is empty, they are those of
// which it takes any case.
KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types = {},
                            Level level = Level::kStandard, const Arithmetic& arithmetic = {},
                            uint64_t seed = 1);
KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types, const MayRefuse& may_refuse,
                            Level level = Level::kStandard, const Arithmetic& arithmetic = {},
                            uint64_t seed = 1);

// Fails if any case failed, if there is a gap, or if no case passed.
::testing::AssertionResult KernelPasses(const KernelReport& report);

// The same as an expectation of the running test, which also prints what was declined or warned of.
void ExpectKernelPasses(const KernelReport& report);

}  // namespace delcheck

// Defines the test `name.MatchesTheReference`. The other arguments are those of RunKernelCases.
#define DELCHECK_TEST_KERNEL(name, ...)                                      \
  TEST(name, MatchesTheReference) {                                          \
    ::delcheck::ExpectKernelPasses(::delcheck::RunKernelCases(__VA_ARGS__)); \
  }                                                                          \
  static_assert(true, "so that the macro takes a semicolon")
