#include "graphs/blocks/program.h"

#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "graphs/blocks/library.h"
#include "graphs/blocks/variations.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

std::vector<std::string> NodesOf(const Program& program, TfLiteType type = kTfLiteFloat32) {
  const Sample sample = BuildProgram(program, type, Random(1), 1).value();
  std::vector<std::string> names;
  for (const Node& node : sample.model.graphs.front().nodes) names.push_back(NodeName(node));
  return names;
}

TEST(ProgramTest, AnOperatorWithoutAQuantizedKernelRunsInFloat) {
  const Program program = ParseProgram("2x3: RELU; NEG");
  EXPECT_THAT(NodesOf(program), ElementsAre("RELU", "NEG"));
  EXPECT_THAT(NodesOf(program, kTfLiteInt8), ElementsAre("RELU", "DEQUANTIZE", "NEG", "QUANTIZE"));
}

TEST(ProgramTest, AnOperandIsMadeToFit) {
  EXPECT_THAT(NodesOf(ParseProgram("2x3: CONV_2D")), ElementsAre("RESHAPE", "CONV_2D"));
  EXPECT_THAT(NodesOf(ParseProgram("2x3: SQRT")), ElementsAre("MUL", "ADD", "SQRT"));
  EXPECT_THAT(NodesOf(ParseProgram("2x3 data=offset: SQRT")), ElementsAre("SQRT"));
}

TEST(ProgramTest, ACopySharesItsWeightsUnlessTheyAreWhatDiffers) {
  for (const std::string change : {"act=relu", "weights=altered"}) {
    Program program = ParseProgram("1x4x4x2: CONV_2D");
    Variation{0, change, /*in_copy=*/true}.ApplyTo(program);
    ASSERT_OK_AND_ASSIGN(const Sample sample, BuildProgram(program, kTfLiteFloat32, Random(1), 1));
    const Graph& graph = sample.model.graphs.front();
    ASSERT_THAT(graph.outputs, SizeIs(2));
    const Buffer& first = graph.tensors[graph.nodes[0].inputs[1]].data;
    const Buffer& second = graph.tensors[graph.nodes[1].inputs[1]].data;
    EXPECT_EQ(first == second, change == "act=relu");
    EXPECT_TRUE(std::equal(first.begin(), first.end() - sizeof(float), second.begin()));
  }
}

TEST(ProgramTest, AnyFewVariationsOfABlockBuild) {
  Random random(7);
  for (const NetworkBlock& block : AllBlocks()) {
    for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
      Program program = ParseProgram(absl::StrCat("1:", block.statements));
      program.shape = random.Pick(ShapesOfRank(block.rank));
      for (int i = 0; i < 4; ++i)
        random.Pick(VariationsOf(program, type != kTfLiteFloat32)).ApplyTo(program);
      EXPECT_OK(BuildProgram(program, type, random, 1).status()) << block.name;
    }
  }
}

TEST(WalksTest, HoldEveryChain) {
  const OperatorList ops = {kTfLiteBuiltinAdd, kTfLiteBuiltinMul, kTfLiteBuiltinRelu,
                            kTfLiteBuiltinPad};
  std::set<OperatorList> chains;
  for (const OperatorList& walk : Walks(ops, 3, 6, [](auto) { return true; })) {
    for (size_t i = 0; i + 3 <= walk.size(); ++i)
      chains.insert({walk[i], walk[i + 1], walk[i + 2]});
  }
  EXPECT_THAT(chains, SizeIs(4 * 4 * 4));
}

}  // namespace
}  // namespace delcheck
