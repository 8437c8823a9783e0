#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/catalog.h"
#include "graphs/pointwise/elementwise.h"
#include "gtest/gtest.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck::pointwise {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

TEST(PointwiseCases, BroadcastEachOperandOnEachAxis) {
  std::set<std::string> seen;
  for (const NamedCase& named : CasesOf(kTfLiteBuiltinSub, Level::kStandard)) {
    const Shape& a = named.definition.inputs[0].shape;
    const Shape& b = named.definition.inputs[1].shape;
    if (a.size() != 4 || b.size() != 4) continue;
    std::string pattern;
    for (size_t axis = 0; axis < 4; ++axis) {
      pattern += a[axis] == b[axis] ? '-' : (a[axis] == 1 ? 'a' : 'b');
    }
    seen.insert(pattern);
  }
  EXPECT_THAT(seen, IsSupersetOf({"----", "a---", "-a--", "--a-", "---a", "b---", "-b--", "--b-",
                                  "---b", "abab", "baba"}));
}

TEST(PointwiseCases, ReachRanksZeroToEight) {
  for (const TfLiteBuiltinOperator op : {kTfLiteBuiltinMul, kTfLiteBuiltinTanh}) {
    std::set<size_t> ranks;
    for (const NamedCase& named : CasesOf(op, Level::kStandard)) {
      ranks.insert(named.definition.inputs[0].shape.size());
    }
    EXPECT_THAT(ranks, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8)) << OperatorName(op);
  }
}

TEST(PointwiseCases, SweepsHoldEveryCode) {
  for (const Storage storage : {kInt8, kUInt8, kInt16}) {
    CaseList cases(kTfLiteBuiltinRelu, Level::kStandard);
    AddSweep(cases, Level::kStandard, Variant(storage, {"in"}, 1), -5, 7.5);
    ASSERT_OK_AND_ASSIGN(const Sample sample, BuildSample(std::move(cases).Take().at(0), 1));
    const std::vector<double> codes = ToNumbers(sample.input_sets[0][0]);
    EXPECT_EQ(std::set<double>(codes.begin(), codes.end()).size(),
              size_t{1} << BitsPerElement(storage.type));
  }
}

}  // namespace
}  // namespace delcheck::pointwise
