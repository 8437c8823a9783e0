// Which partitions a delegate gets: control edges, the partition helpers, and float16 constants.
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fp16_delegate/fp16_graph_partition_helper.h"
#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"
#include "testing/mock_delegate.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Diamond : public TestDelegateWithControlEdges {
 protected:
  void ExpectPlanAfterClaiming0And2(const std::vector<int>& plan) {
    delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{0, 2});
    ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
    EXPECT_THAT(interpreter_, HasExecutionPlan(plan));
    FillInputs({1, 2, 3});
    ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
    EXPECT_THAT(interpreter_, HasTensorValues(4, {8, 16, 24}));
  }
};

TEST_F(Diamond, FusesWithoutControlEdges) { ExpectPlanAfterClaiming0And2({4, 1, 3}); }

TEST_F(Diamond, IsSplitByAnEdgeBetweenItsBranches) {
  SetControlEdges({{{1, 2}}});
  ExpectPlanAfterClaiming0And2({4, 1, 5, 3});
}

TEST_F(Diamond, FusesWithAnEmptyList) {
  SetControlEdges({ControlEdges()});
  ExpectPlanAfterClaiming0And2({4, 1, 3});
}

TEST_F(Diamond, FusesWithEdgesAlongTheDataFlow) {
  SetControlEdges({{{0, 1}, {0, 2}, {1, 3}, {2, 3}}});
  ExpectPlanAfterClaiming0And2({4, 1, 3});
}

TEST_F(Diamond, FusesWithAnEdgeThatThePlanMeetsAnyway) {
  SetControlEdges({{{2, 1}}});
  ExpectPlanAfterClaiming0And2({4, 1, 3});
}

TEST_F(Diamond, IgnoresEdgesForAnotherNumberOfSubgraphs) {
  SetControlEdges({{{1, 2}}, {{1, 2}}});
  ExpectPlanAfterClaiming0And2({4, 1, 3});
}

// Runs `inspect` where a partition helper may be used: inside the Prepare of a delegate.
template <typename Inspect>
void InsidePrepare(Interpreter& interpreter, std::unique_ptr<SimpleDelegate>& slot,
                   Inspect inspect) {
  auto mock = std::make_unique<MockDelegate>(std::vector<int>());
  EXPECT_CALL(*mock, DelegatePrepare).WillOnce([&](TfLiteContext* context) {
    inspect(context);
    return kTfLiteOk;
  });
  slot = std::move(mock);
  EXPECT_EQ(interpreter.ModifyGraphWithDelegate(slot->get_tf_lite_delegate()), kTfLiteOk);
}

// A chain of eight nodes. Without nodes 1 and 5 it falls into {0}, {2, 3, 4} and {6, 7}.
class PartitionHelper : public TestDelegation {
 protected:
  void SetUpSubgraph(Graph& graph) override {
    std::vector<std::vector<int>> nodes(8);
    for (int i = 0; i < 8; ++i) nodes[i] = {i, i, i + 1};
    graph = MakeAddGraph(nodes, {0}, {8});
  }

  static void ExpectLargestFirst(GraphPartitionHelper& helper) {
    EXPECT_EQ(helper.num_total_nodes(), 8);
    EXPECT_EQ(helper.num_supported_nodes(), 6);
    EXPECT_EQ(helper.num_partitions(), 3);
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(), ElementsAre(2, 3, 4, 6, 7, 0));
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(1), ElementsAre(2, 3, 4));
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(3, 2), ElementsAre(2, 3, 4, 6, 7));
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(3, 4), IsEmpty());
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(0), IsEmpty());
    EXPECT_THAT(helper.GetFirstNLargestPartitions(1).at(0).inputs, ElementsAre(2));
    EXPECT_THAT(helper.GetFirstNLargestPartitions(1).at(0).outputs, ElementsAre(5));
  }
};

TEST_F(PartitionHelper, ChoosesFromAPredicate) {
  InsidePrepare(*interpreter_, delegate_, [](TfLiteContext* context) {
    GraphPartitionHelper helper(
        context, [](TfLiteContext*, TfLiteNode* node, TfLiteRegistration*, std::string* reason) {
          *reason = "not this one";
          return node->inputs->data[0] % 4 != 1;
        });
    std::set<std::string> unsupported;
    ASSERT_EQ(helper.Partition(&unsupported), kTfLiteOk);
    EXPECT_THAT(unsupported, ElementsAre("my_add: not this one"));
    ExpectLargestFirst(helper);
  });
}

TEST_F(PartitionHelper, ChoosesFromAList) {
  InsidePrepare(*interpreter_, delegate_, [](TfLiteContext* context) {
    GraphPartitionHelper helper(context, std::vector<int>{0, 2, 3, 4, 6, 7});
    ASSERT_EQ(helper.Partition(), kTfLiteOk);
    ExpectLargestFirst(helper);
  });
}

TEST_F(PartitionHelper, PassesOnAFailureOfTheHost) {
  // Outside a delegate's Prepare, the host refuses to give the plan.
  GraphPartitionHelper helper(interpreter_->context(), std::vector<int>{0});
  EXPECT_EQ(helper.Partition(), kTfLiteError);
  EXPECT_EQ(helper.num_partitions(), 0);
}

class Fp16 : public TestFP16Delegation {
 protected:
  TfLiteStatus Delegate(bool fail_prepare, bool fail_invoke) {
    delegate_ = std::make_unique<FP16Delegate>(GetParam(), fail_prepare, fail_invoke);
    return Apply(*delegate_);
  }

  // The constant operands of the four arithmetic nodes.
  std::vector<int> ConstantOperands() {
    std::vector<int> operands;
    for (const int node : {1, 3, 5, 7})
      operands.push_back(interpreter_->node(node)->inputs->data[1]);
    return operands;
  }

  void ExpectOriginalGraph() {
    EXPECT_THAT(interpreter_, HasExecutionPlan(SizeIs(8)));
    EXPECT_THAT(ConstantOperands(), ElementsAre(2, 5, 8, 11));
    VerifyInvoke();
  }
};

INSTANTIATE_TEST_SUITE_P(Subsets, Fp16, ::testing::Values(1, 2),
                         ::testing::PrintToStringParamName());

TEST_P(Fp16, RunsWithoutADelegate) {
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  ExpectOriginalGraph();
}

TEST_P(Fp16, RunsAfterANullDelegate) {
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_EQ(interpreter_->ModifyGraphWithDelegate(nullptr), kTfLiteDelegateError);
  ExpectOriginalGraph();
}

TEST_P(Fp16, ClaimedNodesReadTheConstantsThemselves) {
  ASSERT_EQ(Delegate(false, false), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan(SizeIs(7)));
  EXPECT_THAT(interpreter_, HasPartition({1, 3}, {0, 1, 4}, {6}));
  EXPECT_EQ(::testing::Value(interpreter_, HasPartition({7}, {9, 10}, {12})), GetParam() == 2);
  EXPECT_THAT(ConstantOperands(), ElementsAre(1, 4, 8, GetParam() == 2 ? 10 : 11));
  VerifyInvoke();
}

TEST_P(Fp16, FailureInPrepareReversesTheRemapping) {
  EXPECT_EQ(Delegate(true, false), kTfLiteDelegateError);
  ExpectOriginalGraph();
}

TEST_P(Fp16, RemovalAfterAFailureInInvokeReversesTheRemapping) {
  ASSERT_EQ(Delegate(false, true), kTfLiteOk);
  FillInputs({3});
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  ASSERT_EQ(RemoveAllDelegates(), kTfLiteOk);
  ExpectOriginalGraph();
}

TEST_P(Fp16, FallbackReversesTheRemapping) {
  ASSERT_EQ(Delegate(false, true), kTfLiteOk);
  FillInputs({4});
  EXPECT_EQ(interpreter_->InvokeWithCpuFallback(), kTfLiteDelegateError);
  EXPECT_THAT(interpreter_, HasTensorValues(12, {18}));
  ExpectOriginalGraph();
}

TEST_P(Fp16, ResizeRemapsAgain) {
  ASSERT_EQ(Delegate(false, false), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({2}), kTfLiteOk);
  EXPECT_THAT(ConstantOperands(), ElementsAre(2, 5, 8, 11));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasPartition({1, 3}, {0, 1, 4}, {6}));
  FillInputs({1, 2});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(12, {12, 14}));
}

TEST_P(Fp16, DequantizeNodesAreClaimedWhenAllElseIs) {
  FakeConfig config;
  config.ops = {kTfLiteBuiltinAdd, kTfLiteBuiltinMul};
  delegate_ = std::make_unique<FP16Delegate>(config, GetParam());
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasPartition({0, 1, 2, 3, 4, 5, 6, 7}, {0, 1, 4, 7, 10}, {12}));
  VerifyInvoke();
}

TEST_P(Fp16, PredicateSeesTheConstantsAndTheGraphStaysAsItWas) {
  std::vector<int> seen;
  InsidePrepare(*interpreter_, delegate_, [&](TfLiteContext* context) {
    FP16GraphPartitionHelper helper(
        context, [&](TfLiteContext*, TfLiteNode* node, TfLiteRegistration*, std::string*) {
          seen.push_back(ToVector(node->inputs).back());
          return false;
        });
    ASSERT_EQ(helper.Partition(), kTfLiteOk);
    EXPECT_THAT(helper.GetNodesOfFirstNLargestPartitions(GetParam()), IsEmpty());
  });
  EXPECT_THAT(seen, ElementsAre(1, 4, 7, 10));
  ExpectOriginalGraph();
}

}  // namespace
}  // namespace delcheck
