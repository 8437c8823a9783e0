#include "interpreter_shim/arena_interpreter.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

Array Floats(const std::vector<double>& numbers) {
  return MakeArray(kTfLiteFloat32, {static_cast<int>(numbers.size())}, numbers);
}

// Tensors of one element; `bools` are the conditions among them.
Graph MakeGraph(int tensors, const std::vector<int>& bools, std::vector<int> inputs,
                std::vector<Node> nodes, std::vector<int> outputs) {
  Tensor tensor;
  tensor.shape = {1};
  Graph graph{"", std::vector<Tensor>(tensors, tensor), std::move(nodes), std::move(inputs),
              std::move(outputs)};
  for (const int index : bools) graph.tensors[index].type = kTfLiteBool;
  return graph;
}

// (a, b) becomes (b, a + b) until a reaches the limit. Gives a + b if then a < b, else a * b.
Model Fibonacci() {
  const Node loop{kTfLiteBuiltinWhile, {0, 1, 2}, {3, 4, 5}, TfLiteWhileParams{1, 2}};
  const Node choice{kTfLiteBuiltinIf, {6, 3, 4}, {7}, TfLiteIfParams{3, 4}};
  return {{MakeGraph(8, {6}, {0, 1, 2}, {loop, {kTfLiteBuiltinLess, {3, 4}, {6}}, choice}, {7, 5}),
           MakeGraph(4, {3}, {0, 1, 2}, {{kTfLiteBuiltinLess, {0, 2}, {3}}}, {3}),
           MakeGraph(4, {}, {0, 1, 2}, {{kTfLiteBuiltinAdd, {0, 1}, {3}}}, {1, 3, 2}),
           MakeGraph(3, {}, {0, 1}, {{kTfLiteBuiltinAdd, {0, 1}, {2}}}, {2}),
           MakeGraph(3, {}, {0, 1}, {{kTfLiteBuiltinMul, {0, 1}, {2}}}, {2})}};
}

Model TwoNodes(Node first) {
  return {{MakeGraph(3, {}, {0}, {std::move(first), {kTfLiteBuiltinAdd, {1, 0}, {2}}}, {2})}};
}

Model SquarePlusItself() { return TwoNodes({kTfLiteBuiltinMul, {0, 0}, {1}}); }

// Multiplies its input by -3, by way of a temporary of 100 floats.
TfLiteRegistration KernelWithScratch() {
  TfLiteRegistration kernel{};
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    int index = 0;
    if (context->AddTensors(context, 1, &index) != kTfLiteOk) return kTfLiteError;
    const MallocPtr<TfLiteIntArray> old(
        std::exchange(node->temporaries, MakeIntArray({index}).release()));
    TfLiteTensor& scratch = context->tensors[index];
    scratch.type = kTfLiteFloat32;
    scratch.allocation_type = kTfLiteArenaRw;
    return context->ResizeTensor(context, &scratch, MakeIntArray({100}).release());
  };
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    float* scratch = context->tensors[node->temporaries->data[0]].data.f;
    std::fill_n(scratch, 100, -*context->tensors[node->inputs->data[0]].data.f);
    *context->tensors[node->outputs->data[0]].data.f = 3 * scratch[99];
    return kTfLiteOk;
  };
  return kernel;
}

double FirstOutput(ArenaInterpreter& interpreter, const std::vector<double>& numbers) {
  std::vector<Array> inputs;
  for (const double number : numbers) inputs.push_back(Floats({number}));
  const auto outputs = interpreter.Run(inputs);
  EXPECT_OK(outputs);
  return outputs.ok() ? ToNumbers(outputs->front()).front() : 0;
}

class ArenaInterpreterTest : public testing::Test {
 protected:
  bool InArena(const TfLiteTensor* tensor) const {
    return tensor->data.uint8 >= arena_.data() &&
           tensor->data.uint8 + tensor->bytes <= arena_.data() + arena_.size();
  }

  alignas(kDefaultTensorAlignment) std::array<uint8_t, 8192> arena_{};
  RecordingAllocator allocator_{arena_.data(), arena_.size()};
};

TEST_F(ArenaInterpreterTest, ControlFlowGivesTheRightOutputsUnderEveryStrategy) {
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    SCOPED_TRACE(StrategyName(strategy));
    RecordingAllocator allocator(arena_.data(), arena_.size());
    ASSERT_OK_AND_ASSIGN(const auto model,
                         ArenaInterpreter::Create(Fibonacci(), allocator, strategy));
    EXPECT_EQ(FirstOutput(*model, {1, 1, 50}), 55 + 89);
    EXPECT_EQ(FirstOutput(*model, {7, 3, 5}), 7 * 3);
    for (int index = 0; index < 8; ++index) EXPECT_TRUE(InArena(model->tensor(index)));
  }
}

TEST_F(ArenaInterpreterTest, TwoModelsTakeTurnsInOneArena) {
  ASSERT_OK_AND_ASSIGN(const auto square, ArenaInterpreter::Create(SquarePlusItself(), allocator_));
  ASSERT_OK_AND_ASSIGN(const auto fibonacci, ArenaInterpreter::Create(Fibonacci(), allocator_));
  for (const double x : {3, 4}) {
    EXPECT_EQ(FirstOutput(*square, {x}), x * x + x);
    EXPECT_EQ(FirstOutput(*fibonacci, {1, 1, 50}), 144);
  }
  for (int index = 0; index < 3; ++index) {
    EXPECT_TRUE(InArena(square->tensor(index)));
    EXPECT_LT(square->tensor(index)->data.uint8, &arena_[allocator_.head_bytes()]);
  }
  EXPECT_EQ(allocator_.GetRecordedAllocation(AllocationKind::kNodesAndRegistrations).count, 2 + 7);
}

TEST_F(ArenaInterpreterTest, TheSizeInTheErrorIsEnough) {
  RecordingAllocator empty(nullptr, 0);
  const std::string error = ErrorOf(ArenaInterpreter::Create(Fibonacci(), empty));
  EXPECT_THAT(error, HasSubstr(absl::StrCat(empty.needed_bytes(), " bytes are needed")));
  RecordingAllocator exact(arena_.data(), empty.needed_bytes());
  ASSERT_OK_AND_ASSIGN(const auto model, ArenaInterpreter::Create(Fibonacci(), exact));
  EXPECT_EQ(FirstOutput(*model, {1, 1, 50}), 144);
}

TEST_F(ArenaInterpreterTest, AKernelsTemporariesArePlannedAsScratch) {
  Node custom{kTfLiteBuiltinCustom, {0}, {1}};
  custom.custom_name = "Scratch";
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ArenaInterpreter::Create(TwoNodes(custom), allocator_, MemoryStrategy::kBest,
                                                {{"Scratch", KernelWithScratch()}}));
  EXPECT_EQ(FirstOutput(*model, {5}), -10);
  EXPECT_TRUE(InArena(model->tensor(3)));
  EXPECT_EQ(allocator_.head_bytes(), 64 + 64 + 448);
}

TEST_F(ArenaInterpreterTest, RefusesASizeThatIsKnownOnlyAtRunTime) {
  Model model{{MakeGraph(3, {}, {0, 1}, {{kTfLiteBuiltinReshape, {0, 1}, {2}}}, {2})}};
  model.graphs[0].tensors[1].type = kTfLiteInt32;
  EXPECT_THAT(ErrorOf(ArenaInterpreter::Create(model, allocator_)),
              HasSubstr("tensor 2 of subgraph 0 gets its size at run time"));
}

struct RealModel {
  Model model;
  std::vector<Array> inputs;
};

absl::StatusOr<RealModel> Load(const std::string& name) {
  const std::string folder = SharedDir() + "/models/" + name;
  RealModel real;
  DELCHECK_ASSIGN_OR_RETURN(real.model, ReadModel(folder + "/model.tflite"));
  for (size_t i = 0; i < real.model.graphs[0].inputs.size(); ++i) {
    DELCHECK_ASSIGN_OR_RETURN(real.inputs.emplace_back(),
                              ReadNpy(absl::StrCat(folder, "/input_", i, ".npy")));
  }
  return real;
}

// The outputs of two runs, since the second shows whether state has survived.
std::vector<Array> RunTwiceOnTheHeap(const RealModel& real, const RuntimeOptions& options) {
  const auto interpreter = Interpreter::Create(real.model, options).value();
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  std::vector<Array> outputs;
  for (int run = 0; run < 2; ++run) {
    for (size_t i = 0; i < real.inputs.size(); ++i) {
      EXPECT_OK(interpreter->WriteTensor(interpreter->inputs()[i], real.inputs[i]));
    }
    EXPECT_EQ(interpreter->Invoke(), kTfLiteOk) << interpreter->last_error();
    for (const int index : interpreter->outputs())
      outputs.push_back(*interpreter->ReadTensor(index));
  }
  return outputs;
}

class RealModelInArenaTest : public testing::TestWithParam<const char*> {};

TEST_P(RealModelInArenaTest, GivesTheSameOutputsUnderEveryStrategy) {
  SKIP_WITHOUT_SHARED_DIR();
  ASSERT_OK_AND_ASSIGN(const RealModel real, Load(GetParam()));
  RuntimeOptions apart;
  apart.layout = TensorLayout::kApart;
  const std::vector<Array> expected = RunTwiceOnTheHeap(real, apart);

  Bytes arena(size_t{1} << 22);
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    SCOPED_TRACE(StrategyName(strategy));
    RuntimeOptions options;
    options.memory_strategy = strategy;
    EXPECT_TRUE(RunTwiceOnTheHeap(real, options) == expected);

    RecordingAllocator allocator(arena.data(), arena.size());
    ASSERT_OK_AND_ASSIGN(const auto model,
                         ArenaInterpreter::Create(real.model, allocator, strategy));
    std::vector<Array> outputs;
    for (int run = 0; run < 2; ++run) {
      // As another model would.
      std::fill_n(allocator.ReserveHead(0), allocator.head_bytes(), 0x7F);
      ASSERT_OK_AND_ASSIGN(const auto latest, model->Run(real.inputs));
      outputs.insert(outputs.end(), latest.begin(), latest.end());
    }
    EXPECT_TRUE(outputs == expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Models, RealModelInArenaTest,
                         testing::Values("kws_dscnn_int8", "dtln_stage2_f32", "nested_while",
                                         "lyra_encoder_variables"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace delcheck
