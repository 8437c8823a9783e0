#include "simple_delegate/simple_delegate.h"

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "fp16_delegate/fp16_delegate.h"
#include "gmock/gmock.h"
#include "simple_delegate/fake_options.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Fake = SimpleDelegate::Options;

TEST(FakeOptions, EachKeySetsItsField) {
  ASSERT_OK_AND_ASSIGN(const FakeConfig config,
                       ParseFakeOptions({{"ops", "ADD, conv_2d"},
                                         {"Types", "INT8,dynamic-range"},
                                         {"nodes", "7"},
                                         {"nodes", "0,2"},
                                         {"flags", "dynamic,shapes"},
                                         {"min_ops_per_subset", "2"},
                                         {"fail_on", "init,invoke"},
                                         {"dynamic_output", "true"},
                                         {"no_custom_op", "false"},
                                         {"buffer_handles", "1"},
                                         {"cache_dir", "a b"},
                                         {"compile_seconds", "0.5"},
                                         {"fault_node", "3"},
                                         {"quirk", "over-reads,lazy-compile"}}));
  EXPECT_THAT(config.ops, ElementsAre(kTfLiteBuiltinAdd, kTfLiteBuiltinConv2d));
  EXPECT_THAT(config.types, ElementsAre("int8", "dynamic-range"));
  EXPECT_THAT(config.nodes, ::testing::Optional(ElementsAre(0, 2)));
  EXPECT_EQ(config.flags, 3);
  EXPECT_EQ(config.min_ops_per_subset, 2);
  EXPECT_EQ(config.options,
            Fake::kFailOnInit | Fake::kFailOnInvoke | Fake::kSetOutputTensorDynamic);
  EXPECT_TRUE(config.buffer_handles);
  EXPECT_EQ(config.cache_dir, "a b");
  EXPECT_EQ(config.compile_seconds, 0.5);
  EXPECT_EQ(config.fault_node, 3);
  EXPECT_EQ(config.habits.size(), 2);
}

TEST(FakeOptions, ErrorsNameTheOption) {
  for (const auto& [key, value] : FakeOptions{{"colour", "red"},
                                              {"ops", "ADD,PLUS"},
                                              {"ops", ""},
                                              {"types", "int7"},
                                              {"nodes", "-1"},
                                              {"flags", "fast"},
                                              {"fail_on", "free"},
                                              {"buffer_handles", "maybe"},
                                              {"compile_seconds", "nan"},
                                              {"compile_seconds", "1e300"},
                                              {"min_ops_per_subset", "99999999999"},
                                              {"fault", "none-such"},
                                              {"quirk", "none-such"},
                                              {"num_delegated_subsets", "two"}}) {
    EXPECT_THAT(ErrorOf(CreateSimpleDelegate({{key, value}})), HasSubstr(key + "=" + value));
    EXPECT_THAT(ErrorOf(CreateFp16Delegate({{key, value}})), HasSubstr(key + "=" + value));
  }
}

TEST(FakeOptions, KeysIgnoreLetterCaseAndSpaces) {
  EXPECT_OK(CreateFp16Delegate({{" OPS", "add"}, {" Num_Delegated_Subsets", "1"}}));
}

TEST(FakeOptions, FaultImpliesItsOptionsButNoFolder) {
  ASSERT_OK_AND_ASSIGN(const FakeConfig config, ParseFakeOptions({{"fault", "refuses-resize"}}));
  EXPECT_EQ(config.flags, kTfLiteDelegateFlagsAllowDynamicTensors);
  EXPECT_THAT(ErrorOf(ParseFakeOptions({{"fault", "cache-swaps-outputs"}})),
              HasSubstr("needs the option cache_dir={tmp}"));
}

TEST(FakePlugin, ReportsThroughTheCallbackIfThereIsOne) {
  static std::string message;
  const char* key = "colour";
  const char* value = "red";
  EXPECT_EQ(fake::CreateForPlugin(CreateSimpleDelegate, &key, &value, 1, nullptr), nullptr);
  fake::Destroy(fake::CreateForPlugin(CreateSimpleDelegate, &key, &value, 1,
                                      [](const char* text) { message = text; }));
  EXPECT_THAT(message, HasSubstr("'colour' is not one of ops, types"));
}

class FakeOnAdditions : public TestDelegate {
 protected:
  void Delegate(const FakeOptions& options) {
    ASSERT_OK_AND_ASSIGN(FakeConfig config, ParseFakeOptions(options));
    NewInterpreter();
    delegate_ = SimpleDelegate::FromConfig(std::move(config));
    ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
    ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  }
};

TEST_F(FakeOnAdditions, FiltersNarrowTheClaim) {
  Delegate({{"ops", "ADD"}, {"types", "float32"}, {"nodes", "0,2,9"}});
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 1}));
  for (const auto& filter :
       FakeOptions{{"ops", "MUL"}, {"types", "int8"}, {"no_custom_op", "true"}}) {
    Delegate({filter});
    EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2})) << filter.first;
  }
}

TEST_F(FakeOnAdditions, EveryCombinationOfOptionsWorks) {
  constexpr int64_t kFlags =
      kTfLiteDelegateFlagsAllowDynamicTensors | kTfLiteDelegateFlagsRequirePropagatedShapes;
  for (int options = 0; options < 2 * Fake::kSetOutputTensorDynamic; ++options) {
    SCOPED_TRACE(options);
    NewInterpreter();
    delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{0, 1, 2}, kFlags, options);
    const int effective = (options & Fake::kNoCustomOp) != 0 ? Fake::kNone : options;
    const auto succeeds = [&](TfLiteStatus status, int failure) {
      EXPECT_EQ(status != kTfLiteOk, (effective & failure) != 0);
      return status == kTfLiteOk;
    };
    if (!succeeds(Apply(*delegate_), Fake::kFailOnInit)) continue;
    if (!succeeds(interpreter_->AllocateTensors(), Fake::kFailOnPrepare)) continue;
    FillInputs({1, 2, 3});
    if (!succeeds(interpreter_->Invoke(), Fake::kFailOnInvoke)) continue;
    EXPECT_THAT(interpreter_, HasTensorValues(4, {3, 6, 9}));
    EXPECT_EQ(interpreter_->tensor(4)->allocation_type == kTfLiteDynamic,
              (effective & Fake::kSetOutputTensorDynamic) != 0);
  }
}

TEST_F(FakeOnAdditions, OwnHandlesHoldTheResultsUntilItIsRemoved) {
  Delegate({{"buffer_handles", "true"}});
  VerifyInvoke();
  EXPECT_EQ(delegate_->buffers().size(), 2);
  interpreter_->SetAllowBufferHandleOutput(true);
  FillInputs({5, 5, 5});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_TRUE(interpreter_->tensor(3)->data_is_stale);
  interpreter_->SetAllowBufferHandleOutput(false);
  ASSERT_EQ(RemoveAllDelegates(), kTfLiteOk);
  VerifyInvoke();
  interpreter_.reset();
  EXPECT_EQ(delegate_->buffers().size(), 0);
}

TEST_F(FakeOnAdditions, FaultNodeLeavesTheOtherNodesRight) {
  model_.graphs[0] = MakeAddGraph({{0, 1, 2}, {0, 1, 3}}, {0, 1}, {2, 3});
  model_.graphs[0].tensors[0].shape = {2, 1};
  model_.graphs[0].tensors[1].shape = {1, 2};
  Delegate({{"fault", "repeats-first-operand"}, {"fault_node", "1"}});
  FillInputs({1, 2});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(2, {2, 3, 3, 4}));
  EXPECT_THAT(interpreter_, HasTensorValues(3, {2, 4, 2, 4}));
}

// The fault shows only in a partition that came from the cache.
TEST_F(FakeOnAdditions, CacheIsWarmTheSecondTimeUnlessItIsDamaged) {
  const ScratchDir cache;
  const FakeOptions options = {{"cache_dir", cache.path()}, {"fault", "cache-swaps-outputs"}};
  Delegate(options);
  VerifyInvoke();
  Delegate(options);
  FillInputs({1, 2, 3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(3, {3, 6, 9}));

  ASSERT_OK(
      WriteFile(std::filesystem::directory_iterator(cache.path())->path(), std::string("junk")));
  Delegate(options);
  VerifyInvoke();
}

}  // namespace
}  // namespace delcheck
