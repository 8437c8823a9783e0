#include <set>
#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "graphs/catalog.h"
#include "graphs/families.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

TEST(MovementCasesTest, EveryStandardCaseBuilds) {
  for (const CaseSource& source : CaseFamilies().at("movement")) {
    for (const NamedCase& named : CasesOf(source.op, Level::kStandard)) {
      ASSERT_OK(BuildSample(named.definition, /*seed=*/1)) << named.name;
    }
  }
}

// Up to rank 4, which is what delegates claim. `added` counts the axes that only the output has.
template <typename Params>
void ExpectEveryAxisInBothSigns(TfLiteBuiltinOperator op, int added) {
  std::set<std::pair<int, int>> seen;
  for (const NamedCase& named : CasesOf(op, Level::kStandard)) {
    const OperatorCase& definition = named.definition;
    seen.emplace(definition.inputs[0].shape.size() + added, definition.options.As<Params>().axis);
  }
  for (int rank = 1; rank <= 4; ++rank) {
    for (int axis = -rank; axis < rank; ++axis) {
      EXPECT_EQ(seen.count({rank, axis}), 1)
          << OperatorName(op) << ": axis " << axis << " of " << rank;
    }
  }
}

TEST(MovementCasesTest, AxesComeInBothSigns) {
  ExpectEveryAxisInBothSigns<TfLiteConcatenationParams>(kTfLiteBuiltinConcatenation, 0);
  ExpectEveryAxisInBothSigns<TfLitePackParams>(kTfLiteBuiltinPack, 1);
  ExpectEveryAxisInBothSigns<TfLiteUnpackParams>(kTfLiteBuiltinUnpack, 0);
  ExpectEveryAxisInBothSigns<TfLiteGatherParams>(kTfLiteBuiltinGather, 0);
}

// The data depends on a case's name, so options are compared by the shape that they lead to.
Shape OutputShape(const OperatorCase& definition) {
  const absl::StatusOr<Sample> sample = BuildSample(definition, /*seed=*/1);
  if (!sample.ok()) return {-1};
  const Graph& graph = sample->model.graphs[0];
  return graph.tensors[graph.outputs[0]].shape;
}

TEST(MovementCasesTest, IgnoringAnyStridedSliceOptionChangesSomeResult) {
  constexpr TfLiteBuiltinOperator kOp = kTfLiteBuiltinStridedSlice;
  std::set<std::string> revealed;
  for (const NamedCase& named : CasesOf(kOp, Level::kStandard)) {
    for (const OptionText& option : DescribeOptions(kOp, named.definition.options)) {
      if (revealed.count(option.name) > 0) continue;
      OperatorCase ignoring = named.definition;
      ignoring.options = WithPlainField(kOp, ignoring.options, option.name);
      if (OutputShape(ignoring) != OutputShape(named.definition)) revealed.insert(option.name);
    }
  }
  EXPECT_THAT(revealed, ::testing::SizeIs(6));  // Five masks, and `offset`.
}

}  // namespace
}  // namespace delcheck
