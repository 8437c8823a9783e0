// Lifetimes, offline plans, and the record of a model in a fixed arena.
#include "interpreter_shim/memory/lifetimes.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/memory/model_allocation.h"
#include "interpreter_shim/memory/recording_allocator.h"
#include "interpreter_shim/model/tflite_file.h"
#include "testing/plan_matchers.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

// Every tensor takes 16 bytes.
Graph MakeGraph(int tensors, std::vector<int> inputs, std::vector<Node> nodes,
                std::vector<int> outputs) {
  Tensor tensor;
  tensor.shape = {4};
  return {"", std::vector<Tensor>(tensors, tensor), std::move(nodes), std::move(inputs),
          std::move(outputs)};
}

Node Op(std::vector<int> inputs, int output) {
  return {kTfLiteBuiltinAdd, std::move(inputs), {output}};
}
Node CallOnce(int graph) { return {kTfLiteBuiltinCallOnce, {}, {}, TfLiteCallOnceParams{graph}}; }
Graph OneStep() { return MakeGraph(2, {0}, {Op({0}, 1)}, {1}); }
Model TwoSteps() { return {{MakeGraph(3, {0}, {Op({0}, 1), Op({1}, 2)}, {2})}}; }

Model WithOfflinePlan(Model model, const std::vector<int32_t>& words) {
  Bytes& entry = model.metadata[kOfflinePlanKey];
  entry.resize(words.size() * sizeof(int32_t));
  std::memcpy(entry.data(), words.data(), entry.size());
  return model;
}

// "s0_t0:0-1 s0_t1:1-2", or the error.
std::string Lifetimes(const Model& model, const std::vector<ScratchRequest>& scratch = {}) {
  const auto buffers = FindLifetimes(model, scratch);
  if (!buffers.ok()) return ErrorOf(buffers);
  return absl::StrJoin(*buffers, " ", [](std::string* out, const BufferLifetime& buffer) {
    absl::StrAppend(out, BufferName(buffer), ":", buffer.usage.first, "-", buffer.usage.last);
  });
}

TEST(LifetimesTest, TheClockStepsAtEachOperator) {
  EXPECT_EQ(Lifetimes(TwoSteps()), "s0_t0:0-1 s0_t1:1-2 s0_t2:2-2");
}

TEST(LifetimesTest, InputsAndOutputsAreLiveWithoutAnyOperator) {
  EXPECT_EQ(Lifetimes({{MakeGraph(2, {0}, {}, {1})}}), "s0_t0:0-0 s0_t1:0-0");
  EXPECT_EQ(Lifetimes({{MakeGraph(4, {0, 1, -1}, {Op({0, -1}, 2), Op({0}, 3)}, {2})}}),
            "s0_t0:0-2 s0_t1:0-0 s0_t2:1-2 s0_t3:2-2");
}

TEST(LifetimesTest, ConstantsVariablesAndEmptyTensorsAreNotPlanned) {
  Model model{{MakeGraph(5, {}, {Op({0, 1, 2}, 3)}, {3})}};
  model.graphs[0].tensors[0].data = std::make_shared<Bytes>(16);
  model.graphs[0].tensors[1].is_variable = true;
  model.graphs[0].tensors[2].shape = {0};
  EXPECT_EQ(Lifetimes(model), "s0_t3:1-1");
  EXPECT_EQ(Lifetimes(WithOfflinePlan(model, {1, 0, 5, -1, 32, -1, -1, -1})),
            "s0_t1:0-1 s0_t3:1-1");
}

TEST(LifetimesTest, ACallersOperandsAndScratchOutliveBothItsSubgraphs) {
  for (const Node& call : {Node{kTfLiteBuiltinIf, {0}, {1}, TfLiteIfParams{2, 1}},
                           Node{kTfLiteBuiltinWhile, {0}, {1}, TfLiteWhileParams{2, 1}}}) {
    const Model model{{MakeGraph(3, {0}, {call, Op({1}, 2)}, {2}), OneStep(), OneStep()}};
    EXPECT_EQ(Lifetimes(model, {{0, 0, 8}, {1, 0, 8}}),
              "s0_t0:0-5 s0_t1:1-6 s0_t2:6-6 s1_t0:4-5 s1_t1:5-5 s2_t0:2-3 s2_t1:3-3 "
              "s0_scratch0:1-5 s1_scratch1:5-5");
  }
}

TEST(LifetimesTest, ASubgraphCalledTwiceSpansBothCallsAndAnUncalledOneComesLast) {
  const Model model{{MakeGraph(0, {}, {CallOnce(2), CallOnce(2)}, {}), OneStep(), OneStep()}};
  EXPECT_EQ(Lifetimes(model), "s1_t0:7-8 s1_t1:8-8 s2_t0:2-6 s2_t1:3-6");
}

TEST(LifetimesTest, RefusesCallsThatCannotBeWalked) {
  const auto calling = [](int graph) { return MakeGraph(0, {}, {CallOnce(graph)}, {}); };
  EXPECT_EQ(Lifetimes({{calling(0)}}), "subgraph 0 calls itself");
  EXPECT_EQ(Lifetimes({{calling(1), calling(2), calling(1)}}), "subgraph 1 calls itself");
  EXPECT_EQ(Lifetimes({{calling(7)}}), "subgraph 7 does not exist");

  Model doubling;
  for (int next = 1; next < 40; ++next) {
    doubling.graphs.push_back(MakeGraph(0, {}, {CallOnce(next), CallOnce(next)}, {}));
  }
  doubling.graphs.push_back(OneStep());
  EXPECT_THAT(Lifetimes(doubling), HasSubstr("more than 2^31 steps"));
}

TEST(LifetimesTest, RefusesScratchWithoutANodeAndIntermediatesThatAreNotEmpty) {
  EXPECT_THAT(Lifetimes(TwoSteps(), {{0, 2, 8}}),
              HasSubstr("node 2 of subgraph 0, which does not"));
  Model model{{MakeGraph(3, {0}, {Op({0}, 1)}, {1})}};
  model.graphs[0].nodes[0].intermediates = {2};
  EXPECT_THAT(Lifetimes(model), HasSubstr("intermediate tensor 2"));
  model.graphs[0].tensors[2].shape = {0};
  EXPECT_EQ(Lifetimes(model), "s0_t0:0-1 s0_t1:1-1");
}

TEST(OfflinePlanTest, OffsetsAreKeptAndTheRestGoRoundThem) {
  ASSERT_OK_AND_ASSIGN(const auto buffers,
                       FindLifetimes(WithOfflinePlan(TwoSteps(), {1, 0, 3, 0, -1, 48})));
  ASSERT_OK_AND_ASSIGN(const auto plan, PlanBuffers(buffers, MemoryStrategy::kBest, 16));
  EXPECT_THAT(plan.offsets, ElementsAre(0, 16, 48));
}

TEST(OfflinePlanTest, RefusesOneThatOverlapsOrIsMalformed) {
  const auto with = [](const std::vector<int32_t>& words) {
    return WithOfflinePlan(TwoSteps(), words);
  };
  ASSERT_OK_AND_ASSIGN(const auto buffers, FindLifetimes(with({1, 0, 3, 0, 0, -1})));
  EXPECT_THAT(ErrorOf(PlanBuffers(buffers, MemoryStrategy::kBest, 16)),
              HasSubstr("overlaps s0_t0"));
  EXPECT_THAT(Lifetimes(with({1, 0, 2, 0, 16})),
              HasSubstr("counts 2 tensors, but the model has 3"));
  EXPECT_THAT(Lifetimes(with({1, 0, 3, 0})), HasSubstr("ends after 1 of its 3 offsets"));
  EXPECT_THAT(Lifetimes(with({1, 0})), HasSubstr("shorter than its header"));
  EXPECT_THAT(Lifetimes(with({1, 0, 3, 0, -2, 0})), HasSubstr("negative offset -2"));
}

TEST(RealModelsTest, BestIsWithinOnePercentOfTheBoundWhereGreedyBySizeIsNot) {
  SKIP_WITHOUT_SHARED_DIR();
  std::map<std::string, double> greedy_excess;
  for (const auto& entry : std::filesystem::directory_iterator(SharedDir() + "/models")) {
    if (!entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    ASSERT_OK_AND_ASSIGN(const Model model, ReadModel(entry.path() / "model.tflite"));
    ASSERT_OK_AND_ASSIGN(const auto buffers, FindLifetimes(model));
    const std::vector<UsageRecord> records = UsageRecords(buffers);
    for (const size_t alignment : {1, kDefaultTensorAlignment}) {
      EXPECT_THAT(AssignOffsetsToTensors(records, MemoryStrategy::kBest, alignment),
                  IsTightPlanFor(records, 1, alignment));
    }
    greedy_excess[entry.path().filename()] =
        PercentAboveBound(AssignOffsetsToTensors(records, MemoryStrategy::kGreedyBySize).total_size,
                          LowerBound(records));
  }
  EXPECT_NEAR(greedy_excess["mobilenet_v1_025_128_uint8"], 16.7, 0.05);
  EXPECT_NEAR(greedy_excess["hps_presence_int8"], 16.5, 0.05);
}

class RecordTest : public testing::Test {
 protected:
  ModelAllocation Allocate(const Model& model) {
    ModelAllocation allocation(model, allocator_);
    EXPECT_OK(allocation.StartModelAllocation());
    EXPECT_OK(allocation.FinishModelAllocation());
    return allocation;
  }

  void ExpectRecord(AllocationKind kind, size_t count, size_t requested_bytes) const {
    EXPECT_THAT(allocator_.GetRecordedAllocation(kind),
                FieldsAre(count, requested_bytes, testing::Ge(requested_bytes)));
  }

  alignas(kDefaultTensorAlignment) std::array<uint8_t, 4096> arena_{};
  RecordingAllocator allocator_{arena_.data(), arena_.size()};
};

TEST_F(RecordTest, TheSameModelTwiceDoublesTheRecordAndSharesTheHead) {
  for (const size_t models : {1, 2}) {
    Allocate(TwoSteps());
    ExpectRecord(AllocationKind::kEvalTensors, 3 * models, 3 * models * sizeof(TfLiteEvalTensor));
    ExpectRecord(AllocationKind::kNodesAndRegistrations, 2 * models,
                 2 * models * sizeof(NodeAndRegistration));
    EXPECT_EQ(allocator_.head_bytes(), 128);
  }
}

TEST_F(RecordTest, APersistentTensorTakesTwoMoreAllocationsIfItIsQuantized) {
  Model model = TwoSteps();
  model.graphs[0].tensors[1].type = kTfLiteInt8;
  model.graphs[0].tensors[1].quantization = {{0.5, 1, 2, 4}, {1, 2, 3, 4}};
  ModelAllocation allocation = Allocate(model);
  EXPECT_EQ(allocation.AllocatePersistentTfLiteTensor(0)->bytes, 16);
  ExpectRecord(AllocationKind::kTensorQuantization, 0, 0);

  const TfLiteTensor* tensor = allocation.AllocatePersistentTfLiteTensor(1);
  ExpectRecord(AllocationKind::kPersistentTensors, 2, 2 * sizeof(TfLiteTensor));
  ExpectRecord(AllocationKind::kTensorQuantization, 2,
               sizeof(TfLiteAffineQuantization) + IntArrayBytes(4));
  const auto* affine = static_cast<TfLiteAffineQuantization*>(tensor->quantization.params);
  EXPECT_THAT(ToVector(affine->zero_point), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(affine->scale->data[3], 4);
  EXPECT_EQ(tensor->data.data, allocation.eval_tensor(1)->data.data);
}

TEST_F(RecordTest, PersistentBuffersAddUp) {
  EXPECT_EQ(allocator_.AllocatePersistentBuffer(100), &arena_[4096 - 112]);
  EXPECT_EQ(allocator_.AllocatePersistentBuffer(50), &arena_[4096 - 176]);
  ExpectRecord(AllocationKind::kPersistentBuffers, 2, 150);
  EXPECT_THAT(allocator_.PrintAllocations(),
              testing::ContainsRegex("persistent buffers +2 +150 +176"));
}

TEST_F(RecordTest, AnOfflineVariableStaysOutOfTheSharedHead) {
  Model model = TwoSteps();
  model.graphs[0].tensors[1].is_variable = true;
  const ModelAllocation allocation = Allocate(WithOfflinePlan(model, {1, 0, 3, 0, 16, 0}));
  EXPECT_EQ(allocation.eval_tensor(1)->data.raw - allocation.eval_tensor(0)->data.raw, 16);
  EXPECT_EQ(allocator_.head_bytes(), 0);
  ExpectRecord(AllocationKind::kVariables, 1, 32);
}

TEST_F(RecordTest, ThePhasesComeOnceAndInOrder) {
  ModelAllocation allocation(TwoSteps(), allocator_);
  EXPECT_THAT(ErrorOf(allocation.FinishModelAllocation()), HasSubstr("has not started"));
  EXPECT_OK(allocation.StartModelAllocation());
  EXPECT_THAT(ErrorOf(allocation.StartModelAllocation()), HasSubstr("started already"));
}

TEST_F(RecordTest, AnArenaThatIsTooSmallSaysExactlyWhatIsNeeded) {
  const auto allocate = [](void* arena, size_t bytes) {
    RecordingAllocator allocator(arena, bytes);
    ModelAllocation allocation(TwoSteps(), allocator);
    EXPECT_OK(allocation.StartModelAllocation());
    allocation.RequestScratchBuffer({0, 1, 1000});
    return allocation.FinishModelAllocation();
  };
  const size_t head = 64 + 64 + 1024;
  const size_t tail = 3 * sizeof(TfLiteEvalTensor) + 2 * sizeof(NodeAndRegistration);
  for (const size_t skew : {0, 1}) {
    const size_t needed = AlignUp(skew, 64) - skew + AlignUp(head + tail, 64);
    EXPECT_OK(allocate(&arena_[skew], needed));
    for (const size_t bytes : {size_t{0}, size_t{200}, needed - 1}) {
      EXPECT_THAT(ErrorOf(allocate(&arena_[skew], bytes)),
                  HasSubstr(absl::StrCat(": ", needed, " bytes are needed")));
    }
  }
}

TEST_F(RecordTest, AnAbsurdRequestDoesNotWrapRound) {
  EXPECT_EQ(allocator_.AllocatePersistentBuffer(SIZE_MAX), nullptr);
  EXPECT_THAT(ErrorOf(allocator_.status()), HasSubstr("too small"));
}

}  // namespace
}  // namespace delcheck
