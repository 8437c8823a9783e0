// A malformed node gets an error that names the cause.
#include <limits>
#include <string>
#include <vector>

#include "base/random.h"
#include "gmock/gmock.h"
#include "graphs/catalog.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/kernels_test_util.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck::movement_test {
namespace {

constexpr int kIntMax = std::numeric_limits<int>::max();

void ExpectRefusal(const TestNode& node, const std::string& cause) {
  EXPECT_THAT(ErrorOf(Evaluate(node)), ::testing::HasSubstr(cause)) << OperatorName(node.op);
}

TEST(RefusalTest, ShapesThatDoNotFit) {
  const Operand matrix = Counting({2, 3});
  ExpectRefusal({kTfLiteBuiltinReshape, {matrix, Vector({4, -1})}},
                "cannot reshape 2x3 to [4, -1]");
  ExpectRefusal({kTfLiteBuiltinReshape, {matrix, Vector({-1, -1})}}, "only one dimension");
  ExpectRefusal({kTfLiteBuiltinReshape, {matrix, Vector({-2, -3})}}, "negative dimension");
  ExpectRefusal({kTfLiteBuiltinSqueeze, {matrix}, TfLiteSqueezeParams{{0}, 1}}, "must be 1");
  ExpectRefusal({kTfLiteBuiltinConcatenation, {matrix, Counting({2, 2})}}, "2x3 and 2x2");
  ExpectRefusal({kTfLiteBuiltinPack, {matrix, Counting({6})}, TfLitePackParams{2, 0}}, "2x3 and 6");
  ExpectRefusal({kTfLiteBuiltinSplit, {Scalar(1), matrix}, TfLiteSplitParams{2}, {{}, {}}},
                "must divide");
  ExpectRefusal({kTfLiteBuiltinSplitV,
                 {matrix, Vector({-1, -1}), Scalar(1)},
                 TfLiteSplitVParams{2},
                 {{}, {}}},
                "must add up");
  ExpectRefusal({kTfLiteBuiltinUnpack, {matrix}, TfLiteUnpackParams{1, 0}}, "makes 2 parts");
  ExpectRefusal({kTfLiteBuiltinBroadcastTo, {matrix, Vector({1, 3})}}, "cannot broadcast");
  ExpectRefusal({kTfLiteBuiltinDynamicUpdateSlice, {matrix, Counting({3, 1}), Vector({0, 0})}},
                "larger than the input");
  ExpectRefusal({kTfLiteBuiltinDepthToSpace, {Counting({1, 1, 1, 6})}, TfLiteDepthToSpaceParams{2}},
                "must divide");
  ExpectRefusal(
      {kTfLiteBuiltinBatchToSpaceNd, {Counting({2, 1, 1}), Vector({2}), Indices({1, 2}, {2, 1})}},
      "negative dimension");
  ExpectRefusal({kTfLiteBuiltinScatterNd, {Indices({1, 1}, {0}), matrix, Vector({4, 3})}},
                "must have shape 1x3");
}

TEST(RefusalTest, IndicesOutOfRange) {
  const Operand row = Counting({3});
  ExpectRefusal({kTfLiteBuiltinGather, {row, Vector({3})}}, "index 3 is outside");
  ExpectRefusal({kTfLiteBuiltinGatherNd, {row, Vector({-1})}}, "index -1 is outside");
  ExpectRefusal({kTfLiteBuiltinEmbeddingLookup, {Vector({2}), Counting({2, 2})}},
                "index 2 is outside");
  ExpectRefusal({kTfLiteBuiltinScatterNd, {Indices({3, 1}, {0, 1, 4}), row, Vector({4})}},
                "index 4 is outside");
  ExpectRefusal({kTfLiteBuiltinSlice, {row, Vector({2}), Vector({2})}}, "do not fit");
  ExpectRefusal({kTfLiteBuiltinStridedSlice,
                 {row, Vector({3}), Vector({4}), Vector({1})},
                 TfLiteStridedSliceParams{0, 0, 0, 0, 1}},
                "inside the dimension");
  ExpectRefusal({kTfLiteBuiltinStridedSlice, {row, Vector({0}), Vector({3}), Vector({0})}},
                "stride must not be 0");
  ExpectRefusal({kTfLiteBuiltinStridedSlice,
                 {row, Vector({2}), Vector({2}), Vector({1})},
                 TfLiteStridedSliceParams{0, 0, 0, 0, 0, /*offset=*/true}},
                "an offset must lie inside");
  ExpectRefusal({kTfLiteBuiltinTranspose, {Counting({2, 2}), Vector({1, -1})}}, "axis 1 is twice");
  ExpectRefusal({kTfLiteBuiltinPad, {row, Indices({1, 2}, {-1, 0})}}, "must not be negative");
  ExpectRefusal({kTfLiteBuiltinMirrorPad,
                 {row, Indices({1, 2}, {3, 0})},
                 TfLiteMirrorPaddingParams{kTfLiteMirrorPaddingReflect}},
                "wider");
  ExpectRefusal({kTfLiteBuiltinReverseSequence,
                 {Counting({1, 2}), Vector({3})},
                 TfLiteReverseSequenceParams{1, 0}},
                "a length is outside");
  ExpectRefusal({kTfLiteBuiltinTopkV2, {row, Scalar(4)}, {}, {{}, {kTfLiteInt32}}}, "k must be");
}

TEST(RefusalTest, OutputsTooLargeToAllocate) {
  const Operand row = Counting({3});
  ExpectRefusal({kTfLiteBuiltinPad, {row, Indices({1, 2}, {kIntMax, kIntMax})}}, "too large");
  ExpectRefusal({kTfLiteBuiltinTile, {row, Vector({kIntMax})}}, "too large");
  ExpectRefusal({kTfLiteBuiltinFill, {Vector({kIntMax, kIntMax, kIntMax}), Counting({})}},
                "too large");
  ExpectRefusal({kTfLiteBuiltinRange, {Floats({}, {0}), Floats({}, {1}), Floats({}, {1e-30})}},
                "too long");
}

TEST(RefusalTest, WrongTypes) {
  ExpectRefusal({kTfLiteBuiltinGather, {Counting({3}), Counting({1})}},
                "plain integers, not float32");
  ExpectRefusal({kTfLiteBuiltinConcatenation, {Counting({3}), Vector({1})}},
                "an input is int32 but the output is float32");
}

// Either small, or so large that the output is refused before it is allocated.
int WildNumber(Random& random) {
  return random.Chance(0.8) ? random.Int(-3, 5)
                            : random.Pick<int>({kIntMax, -kIntMax - 1, 1 << 30});
}

void Damage(TestNode& node, Random& random) {
  Operand& input = node.inputs[random.Int(0, static_cast<int>(node.inputs.size()) - 1)];
  const int count = static_cast<int>(input.values.size());
  if (random.Chance(0.3)) {
    // Nearly all of these operators' options are one or two ints.
    auto words = node.options.As<TfLiteGatherParams>();
    int& word = random.Chance(0.5) ? words.axis : words.batch_dims;
    word = WildNumber(random);
    node.options = words;
  } else if (count > 0 && random.Chance(0.5)) {
    input.values[random.Int(0, count - 1)] = WildNumber(random);
  } else {
    input.shape.resize(random.Int(0, input.rank() + 1), 1);
    if (input.rank() > 0) input.shape[random.Int(0, input.rank() - 1)] = random.Int(0, 4);
    input.values.resize(ElementCount(input.shape), 1);
  }
}

TestNode LastNodeOf(const Sample& sample) {
  const Graph& graph = sample.model.graphs[0];
  std::vector<Operand> operands;
  for (const Tensor& tensor : graph.tensors) {
    operands.push_back(LoadConstant(tensor).value_or(Operand{tensor}));
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    operands[graph.inputs[i]].values = ToNumbers(sample.input_sets[0][i]);
  }
  TestNode node = {graph.nodes.back().op, {}, graph.nodes.back().options, {}};
  for (const int i : graph.nodes.back().inputs) node.inputs.push_back(operands[i]);
  for (const int i : graph.nodes.back().outputs) node.outputs.push_back(graph.tensors[i]);
  return node;
}

// Under a sanitizer this also shows that nothing is read or written out of bounds.
TEST(RefusalTest, DamagedNodesGiveAnErrorOrAWholeOutput) {
  int refused = 0;
  int computed = 0;
  for (const Kernel& kernel : MovementKernels()) {
    const std::vector<NamedCase> cases = CasesOf(kernel.op, Level::kQuick);
    if (cases.empty()) continue;
    ASSERT_OK_AND_ASSIGN(const Sample sample, BuildSample(cases.front().definition, 1));
    const TestNode sound = LastNodeOf(sample);
    Random random(1, OperatorName(kernel.op));
    for (int trial = 0; trial < 300; ++trial) {
      TestNode node = sound;
      for (int i = random.Int(1, 3); i > 0; --i) Damage(node, random);
      const absl::StatusOr<std::vector<Operand>> outputs = Evaluate(node);
      ++(outputs.ok() ? computed : refused);
      for (const Operand& output : outputs.value_or(std::vector<Operand>())) {
        ASSERT_EQ(output.values.size(), ElementCount(output.shape)) << OperatorName(kernel.op);
      }
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(computed, 1000);
}

}  // namespace
}  // namespace delcheck::movement_test
