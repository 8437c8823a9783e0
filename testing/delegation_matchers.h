// GoogleMock matchers for an interpreter, held by a unique_ptr or a plain pointer.
//
//   EXPECT_THAT(interpreter, HasExecutionPlan({0, 3}));
//   EXPECT_THAT(interpreter, HasPartition({1, 2}, /*inputs=*/{1, 2}, /*outputs=*/{3, 4}));
//   EXPECT_THAT(interpreter, HasTensorValues(3, Each(Gt(0))));
#pragma once

#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {

class InterpreterMatcher {
 public:
  using is_gtest_matcher = void;
  // Writes what it found to the stream.
  using Check = std::function<bool(Interpreter&, std::ostream&)>;

  InterpreterMatcher(std::string description, Check check)
      : description_(std::move(description)), check_(std::move(check)) {}

  template <typename Pointer>
  bool MatchAndExplain(const Pointer& interpreter, std::ostream* explanation) const {
    std::ostream discarded(nullptr);
    return check_(*interpreter, explanation != nullptr ? *explanation : discarded);
  }
  void DescribeTo(std::ostream* out) const { *out << "has " << description_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "does not have " << description_; }

 private:
  std::string description_;
  Check check_;
};

InterpreterMatcher HasExecutionPlan(const ::testing::Matcher<const std::vector<int>&>& plan,
                                    int subgraph = 0);
InterpreterMatcher HasExecutionPlan(std::initializer_list<int> plan, int subgraph = 0);

// A delegate node in the plan replaces exactly these nodes, and has this boundary.
InterpreterMatcher HasPartition(const std::vector<int>& nodes, const std::vector<int>& inputs,
                                const std::vector<int>& outputs, int subgraph = 0);

// The stored numbers of a tensor, not dequantized.
InterpreterMatcher HasTensorValues(int tensor,
                                   const ::testing::Matcher<const std::vector<double>&>& values,
                                   int subgraph = 0);
InterpreterMatcher HasTensorValues(int tensor, std::initializer_list<double> values,
                                   int subgraph = 0);

InterpreterMatcher HasTensorShape(int tensor, const Shape& shape, int subgraph = 0);

}  // namespace delcheck
