// The regression suite for a new kernel: all of its operator's cases, under the numeric judge.
//
//   DELCHECK_TEST_KERNEL(MyConv, kTfLiteBuiltinConv2d, *Register_MY_CONV(), {"float32", "int8"});
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graphs/operator_case.h"
#include "gtest/gtest.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

struct KernelReport {
  int passed = 0;
  // Each line starts with the name of a case.
  std::vector<std::string> declined;  // `init` or `prepare` refused it.
  std::vector<std::string> warnings;  // It failed, on extreme values.
  std::vector<std::string> failures;
};

// `types` holds the type labels of the cases to run, and is empty for all.
KernelReport RunKernelCases(TfLiteBuiltinOperator op, const TfLiteRegistration& kernel,
                            const std::vector<std::string>& types = {},
                            Level level = Level::kStandard, const Arithmetic& arithmetic = {},
                            uint64_t seed = 1);

// Fails if any case failed, or if none passed.
::testing::AssertionResult KernelPasses(const KernelReport& report);

// The same as an expectation of the running test, which also prints the counts and the warnings.
void ExpectKernelPasses(const KernelReport& report);

}  // namespace delcheck

// Defines the test `name.MatchesTheReference`. The other arguments are those of RunKernelCases.
#define DELCHECK_TEST_KERNEL(name, ...)                                      \
  TEST(name, MatchesTheReference) {                                          \
    ::delcheck::ExpectKernelPasses(::delcheck::RunKernelCases(__VA_ARGS__)); \
  }                                                                          \
  static_assert(true, "so that the macro takes a semicolon")
