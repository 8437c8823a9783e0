#include "suites/fuzz_cases.h"

#include <set>
#include <vector>

#include "graphs/random_graph.h"
#include "gtest/gtest.h"
#include "harness/cases/tidy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

TEST(FuzzCases, AreValidAndVariedAndDependOnlyOnTheirId) {
  constexpr uint64_t kCases = 300;
  FuzzCases first(FullProfile({}), Abilities());
  FuzzCases second(FullProfile({}), Abilities());
  std::set<Bytes> models;
  std::set<Step::Kind> kinds;
  for (uint64_t number = 0; number < kCases; ++number) {
    const FuzzId id{5, number};
    SCOPED_TRACE(id.Text());
    ASSERT_OK_AND_ASSIGN(Case test_case, first.Plan(id).planned.build());
    models.insert(SerializeModel(test_case.model));
    for (const Step& step : test_case.steps) kinds.insert(step.kind);
    if (number % 10 == 0) {
      ASSERT_OK_AND_ASSIGN(const Case again, second.Plan(id).planned.build());
      EXPECT_EQ(SerializeModel(again.model), SerializeModel(test_case.model));
      EXPECT_EQ(again.input_sets, test_case.input_sets);
    }
    EXPECT_OK(ValidateCase(test_case));
    EXPECT_TRUE(TidyScript(test_case));
  }
  EXPECT_GT(models.size(), kCases * 9 / 10);
  EXPECT_EQ(kinds.size(), 9);  // All but kInvokeWithFallback and kClose.
}

// The real runtime adds an axis for such a bit, and then fails or gives another shape.
TEST(FuzzCases, NeverBorrowAMaskWithMoreBitsThanSubscripts) {
  const std::vector<NamedCase> slices = CasesOf(kTfLiteBuiltinStridedSlice, Level::kStandard);
  Random random(1);
  for (const NamedCase& original : slices) {
    const OperatorCase& sibling = slices[random.Next() % slices.size()].definition;
    const OperatorCase varied = Vary(original.definition, sibling, random);
    const int mask = varied.options.As<TfLiteStridedSliceParams>().new_axis_mask;
    EXPECT_EQ(mask >> varied.inputs[1].shape.front(), 0) << original.name;
  }
}

TEST(FuzzId, ReadsOnlyWhatItWrites) {
  EXPECT_EQ(FuzzId::Parse("fuzz/18446744073709551615/7")->number, 7);
  for (const char* id : {"fuzz/1", "fuzz/1/2/3", "fuzz/1/-2", "fuzz/01/2", "fizz/1/2"}) {
    EXPECT_FALSE(FuzzId::Parse(id)) << id;
  }
}

}  // namespace
}  // namespace delcheck
