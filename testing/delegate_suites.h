// The conformance suites as GoogleTest tests, for a delegate that is linked into the test program:
//
//   auto MakeMyDelegate() {
//     return std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)>(MyCreate(), MyDelete);
//   }
//   INSTANTIATE_DELCHECK_SUITES(MyDelegate, MakeMyDelegate);
//
// The delegate runs in a worker, which is this program started again, so a crash fails one test.
// No TFLite type is defined here, so the same file may include TFLite's own headers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"

struct TfLiteDelegate;

namespace delcheck {

// Called in the worker only, for each case. It may return a unique_ptr with any deleter.
using LinkedDelegateFactory = std::function<std::shared_ptr<TfLiteDelegate>()>;

// Each field means what the flag of `delcheck run` does.
struct SuiteSettings {
  std::string level = "standard";
  std::string precision = "fp32";
  std::vector<std::string> allow;
  std::string baseline;
  std::vector<std::string> suites;  // All if empty.
  std::vector<std::string> ops;     // Each gets a numeric test of its own, and must be claimed.
  std::optional<uint64_t> seed;
  std::optional<double> timeout_seconds;
  std::string out_dir = "delcheck-out";  // Each test writes to a folder of its own below it.
  std::vector<std::string> exclude;
  bool warnings_as_errors = false;
};

// The cases that make one test.
struct SuitePart {
  std::string delegate;
  std::string name;
};

void PrintTo(const SuitePart& part, std::ostream* out);

class DelcheckSuite : public ::testing::TestWithParam<SuitePart> {};

// What the macro calls. GoogleTest asks for the parts once all static objects are made, and that is
// where a worker leaves the program's usual course.
bool RegisterLinkedDelegate(const std::string& name, LinkedDelegateFactory factory,
                            SuiteSettings settings = {});
std::vector<SuitePart> ListPartsOrServe(const std::string& name);

}  // namespace delcheck

// Takes a name, a factory and, optionally, SuiteSettings.
#define INSTANTIATE_DELCHECK_SUITES(name, ...)                                       \
  using ::delcheck::DelcheckSuite;                                                   \
  [[maybe_unused]] static const bool delcheck_registered_##name =                    \
      ::delcheck::RegisterLinkedDelegate(#name, __VA_ARGS__);                        \
  INSTANTIATE_TEST_SUITE_P(name, DelcheckSuite,                                      \
                           ::testing::ValuesIn(::delcheck::ListPartsOrServe(#name)), \
                           ::testing::PrintToStringParamName())
