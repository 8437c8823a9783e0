// Where memory comes from, and when a strict host moves it.
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "interpreter_shim/runtime/runtime_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = BlockUse::Kind;

// Never uses an address twice, so a released block stays recognizable.
class Ledger : public Allocator {
 public:
  ~Ledger() override {
    EXPECT_TRUE(live_.empty());
    for (void* block : retired_) Allocator::Release(block);
  }

  void* Allocate(size_t bytes, size_t alignment, const BlockUse& use) override {
    if (budget-- <= 0) return nullptr;
    void* block = Allocator::Allocate(bytes, alignment, use);
    live_[block] = use;
    return block;
  }

  void Seal(void* block) override { sealed.push_back(block); }

  void Release(void* block) override {
    EXPECT_EQ(live_.erase(block), 1);
    retired_.push_back(block);
  }

  bool IsLive(const void* block) const { return live_.count(block) > 0; }
  const BlockUse& UseOf(const void* block) const { return live_.at(block); }

  int budget = 1000;
  std::vector<void*> sealed;

 private:
  std::map<const void*, BlockUse> live_;
  std::vector<void*> retired_;
};

class StrictTest : public testing::TestWithParam<bool> {
 protected:
  StrictTest() {
    options_.strict = GetParam();
    options_.allocator = &ledger_;
  }

  void ExpectReleasedOnlyIfStrict(const void* block) const {
    EXPECT_EQ(ledger_.IsLive(block), !GetParam());
  }

  Ledger ledger_;
  RuntimeOptions options_;
  ScriptedDelegate delegate_{{0}};
};

INSTANTIATE_TEST_SUITE_P(OffAndOn, StrictTest, testing::Bool());

TEST_P(StrictTest, TheTensorTableMovesWhenInitAddsATensor) {
  delegate_.on_init = [&](TfLiteContext* context) {
    const TfLiteTensor* before = context->tensors;
    ASSERT_EQ(context->AddTensors(context, 1, nullptr), kTfLiteOk);
    ExpectReleasedOnlyIfStrict(before);
  };
  EXPECT_EQ(Load(NegationChain(1), options_)->ModifyGraphWithDelegate(&delegate_), kTfLiteOk);
}

TEST_P(StrictTest, AKernelMayAddSixteenTensorsButKeepNoPointer) {
  const TfLiteTensor* seen = nullptr;
  delegate_.on_prepare = delegate_.on_invoke = [&](TfLiteContext* context) {
    if (seen != nullptr) ExpectReleasedOnlyIfStrict(seen);
    seen = context->tensors;
    for (int i = 0; i < 16; ++i) ASSERT_EQ(context->AddTensors(context, 1, nullptr), kTfLiteOk);
    EXPECT_EQ(context->tensors, seen);
  };
  const auto interpreter = Load(NegationChain(1), options_);
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate_), kTfLiteOk);
  EXPECT_EQ(interpreter->Invoke(), kTfLiteOk);
  EXPECT_EQ(interpreter->context()->tensors_size, 34);
}

TEST_P(StrictTest, NodesMoveBeforeInitAndThePlanCopyLastsThroughPrepare) {
  TfLiteNode* node = nullptr;
  TfLiteIntArray* plan = nullptr;
  delegate_.before_replacing = [&](TfLiteContext* context) {
    TfLiteRegistration* registration = nullptr;
    context->GetNodeAndRegistration(context, 0, &node, &registration);
    context->GetExecutionPlan(context, &plan);
    EXPECT_EQ(ledger_.UseOf(node).kind, Kind::kNodeTable);
  };
  delegate_.on_init = [&](TfLiteContext*) {
    ExpectReleasedOnlyIfStrict(node);
    EXPECT_EQ(ledger_.UseOf(plan).kind, Kind::kPlanCopy);
  };
  const auto interpreter = Load(NegationChain(1), options_);
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate_), kTfLiteOk);
  ExpectReleasedOnlyIfStrict(plan);
}

TEST_P(StrictTest, DataStaysBetweenRunsAndMovesWithANewAllocation) {
  options_.layout = TensorLayout::kApart;
  const auto interpreter = Load(NegationChain(2), options_);
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(1, 2));
  const void* data = interpreter->tensor(1)->data.data;
  EXPECT_THAT(RunOn(*interpreter, {{3, 4}}), ElementsAre(3, 4));
  EXPECT_EQ(ledger_.UseOf(data).kind, Kind::kTensorData);
  EXPECT_EQ(ledger_.UseOf(data).index, 1);

  ASSERT_EQ(interpreter->RemoveAllDelegates(), kTfLiteOk);
  ExpectReleasedOnlyIfStrict(data);
  EXPECT_THAT(Read(*interpreter, 0), ElementsAre(3, 4));
}

TEST_P(StrictTest, DataMovesInMidRunAfterADynamicNode) {
  Model model = NegationChain(3);
  Graph& graph = model.graphs[0];
  graph.tensors.push_back(Blank({1, 2}, kTfLiteInt32));
  graph.inputs.push_back(4);
  graph.nodes[1] = {kTfLiteBuiltinPad, {1, 4}, {2}};
  const auto interpreter = Load(model, options_);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  const void* arena =
      std::min(interpreter->tensor(0)->data.raw,
               std::min(interpreter->tensor(1)->data.raw, interpreter->tensor(4)->data.raw));
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}, {0, 1}}), ElementsAre(1, 2, 0));
  ExpectReleasedOnlyIfStrict(arena);
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}, {2, 0}}), ElementsAre(0, 0, 1, 2));
}

TEST_P(StrictTest, ATensorInsideAPartitionIsNullOrStillReadable) {
  ScriptedDelegate both({0, 1});
  const auto interpreter = Load(NegationChain(2), options_);
  RunOn(*interpreter, {{1, 2}});
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&both), kTfLiteOk);
  ASSERT_EQ(interpreter->tensor(1)->data.raw == nullptr, GetParam());
  if (GetParam()) return;
  EXPECT_THAT(Read(*interpreter, 1), ElementsAre(-1, -2));
}

TEST_P(StrictTest, AnAllocatorWithoutRoomGivesAnErrorAtEveryPoint) {
  bool ran = false;
  for (int budget = 0; !ran; ++budget) {
    ASSERT_LT(budget, 50);
    ledger_.budget = budget;
    const auto interpreter = Interpreter::Create(NegationChain(2), options_);
    ran = interpreter.ok() && (*interpreter)->ModifyGraphWithDelegate(&delegate_) == kTfLiteOk &&
          (*interpreter)->Invoke() == kTfLiteOk;
    if (ran) continue;
    EXPECT_THAT(interpreter.ok() ? (*interpreter)->last_error() : interpreter.status().ToString(),
                HasSubstr("no room"));
  }
}

TEST_P(StrictTest, TensorsThatShareABufferShareOneSealedBlock) {
  Model model = NegationChain(1);
  model.graphs[0].tensors.resize(4, Filled({2}, {1, 2}));
  const auto interpreter = Load(model, options_);
  EXPECT_THAT(ledger_.sealed,
              ElementsAre(interpreter->context()->impl_, interpreter->tensor(2)->data.data));
  EXPECT_EQ(interpreter->tensor(3)->data.data, interpreter->tensor(2)->data.data);
}

TEST(ArenaTest, EveryStrategyGivesTheSameResultOnAlignedTensors) {
  Model model = NegationChain(6);
  model.graphs[0].nodes[5] = {kTfLiteBuiltinAdd, {1, 5}, {6}};
  for (int strategy = 0; strategy <= static_cast<int>(MemoryStrategy::kBest); ++strategy) {
    RuntimeOptions options;
    options.memory_strategy = static_cast<MemoryStrategy>(strategy);
    const auto interpreter = Load(model, options);
    EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(-2, -4));
    std::set<uintptr_t> addresses;
    for (int i = 0; i <= 6; ++i)
      addresses.insert(reinterpret_cast<uintptr_t>(interpreter->tensor(i)->data.raw));
    for (const uintptr_t address : addresses) EXPECT_EQ(address % 64, 0);
    EXPECT_EQ(addresses.size() == 7, options.memory_strategy == MemoryStrategy::kNaive);
  }
}

TEST(ArenaTest, AReshapeSharesItsInputWhichThenLivesAsLong) {
  Model model = NegationChain(5);
  Graph& graph = model.graphs[0];
  graph.tensors.push_back(Filled({1}, {2}, kTfLiteInt32));
  graph.nodes[1] = {kTfLiteBuiltinReshape, {1, 6}, {2}};
  graph.nodes[2] = {kTfLiteBuiltinMul, {0, 0}, {3}};
  graph.nodes[4] = {kTfLiteBuiltinAdd, {2, 4}, {5}};
  const auto interpreter = Load(model);
  EXPECT_THAT(RunOn(*interpreter, {{2, 3}}), ElementsAre(-6, -12));
  EXPECT_EQ(interpreter->tensor(2)->data.raw, interpreter->tensor(1)->data.raw);
}

}  // namespace
}  // namespace delcheck
