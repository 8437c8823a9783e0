#include "testing/delegation_matchers.h"

#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/opaque.h"

namespace delcheck {
namespace {

using ::testing::PrintToString;

std::string PartitionText(const std::vector<int>& nodes, const std::vector<int>& inputs,
                          const std::vector<int>& outputs) {
  return absl::StrCat("nodes ", PrintToString(nodes), " from tensors ", PrintToString(inputs),
                      " to tensors ", PrintToString(outputs));
}

}  // namespace

InterpreterMatcher HasExecutionPlan(const ::testing::Matcher<const std::vector<int>&>& plan,
                                    int subgraph) {
  return {"a plan that " + ::testing::DescribeMatcher<const std::vector<int>&>(plan),
          [=](Interpreter& interpreter, std::ostream& found) {
            found << "whose plan is " << PrintToString(interpreter.execution_plan(subgraph));
            return plan.Matches(interpreter.execution_plan(subgraph));
          }};
}

InterpreterMatcher HasExecutionPlan(std::initializer_list<int> plan, int subgraph) {
  return HasExecutionPlan(std::vector<int>(plan), subgraph);
}

InterpreterMatcher HasPartition(const std::vector<int>& nodes, const std::vector<int>& inputs,
                                const std::vector<int>& outputs, int subgraph) {
  const std::string wanted = PartitionText(nodes, inputs, outputs);
  return {"a partition of " + wanted, [=](Interpreter& interpreter, std::ostream& found) {
            std::vector<std::string> partitions;
            for (const int index : interpreter.execution_plan(subgraph)) {
              const TfLiteNode& node = *interpreter.node(index, subgraph);
              if (node.delegate == nullptr) continue;
              const TfLiteDelegateParams params = PartitionOf(*node.delegate, node.builtin_data);
              partitions.push_back(PartitionText(ToVector(params.nodes_to_replace),
                                                 ToVector(params.input_tensors),
                                                 ToVector(params.output_tensors)));
            }
            found << "whose partitions are " << PrintToString(partitions);
            return ::testing::Value(partitions, ::testing::Contains(wanted));
          }};
}

InterpreterMatcher HasTensorValues(int tensor,
                                   const ::testing::Matcher<const std::vector<double>&>& values,
                                   int subgraph) {
  return {absl::StrCat("a tensor ", tensor, " that ",
                       ::testing::DescribeMatcher<const std::vector<double>&>(values)),
          [=](Interpreter& interpreter, std::ostream& found) {
            const absl::StatusOr<Array> array = interpreter.ReadTensor(tensor, subgraph);
            if (!array.ok()) {
              found << "in which " << array.status().message();
              return false;
            }
            found << "in which it is " << PrintToString(ToNumbers(*array));
            return values.Matches(ToNumbers(*array));
          }};
}

InterpreterMatcher HasTensorValues(int tensor, std::initializer_list<double> values, int subgraph) {
  return HasTensorValues(tensor, std::vector<double>(values), subgraph);
}

InterpreterMatcher HasTensorShape(int tensor, const Shape& shape, int subgraph) {
  return {absl::StrCat("a tensor ", tensor, " of shape ", ShapeText(shape)),
          [=](Interpreter& interpreter, std::ostream& found) {
            const TfLiteTensor* record = interpreter.tensor(tensor, subgraph);
            found << "in which it is " << (record ? ShapeText(ToVector(record->dims)) : "missing");
            return record != nullptr && ToVector(record->dims) == shape;
          }};
}

}  // namespace delcheck
