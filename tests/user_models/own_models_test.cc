// `delcheck model` on models that are built here, each to bring out one thing.
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "gmock/gmock.h"
#include "graphs/control_flow.h"
#include "graphs/layers.h"
#include "harness/model/stages.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/support/status.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

TEST_F(OwnModelTest, ShowsPartitionsAndErrorsAgainstBounds) {
  Save(Chain({kConv, kConv, kTfLiteBuiltinTanh, kConv}));
  const CommandResult result = Check(kModel, kFake, {"ops=CONV_2D"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("net.tflite: 3 of 4 nodes delegated\n"
                                    "  partition 0: nodes 0-1\n"
                                    "  partition 1: node 3\n"
                                    "  on the CPU: TANH, node 2"));
  EXPECT_EQ(Node(2, "outcome"), "declined");
  EXPECT_GT(std::stod(Node(3, "error_share")), 0);
  EXPECT_LT(std::stod(Node(3, "error_share")), 1);
}

TEST_F(OwnModelTest, LegalHabitsPassInADeepNetwork) {
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8}) {
    Save(Chain(Ops(20, kConv), type));
    const CommandResult result = Check(kModel, kFake, {"quirk=all"});
    EXPECT_THAT(Rules(), IsEmpty()) << result.out;
    EXPECT_THAT(Field("/models/0/whole"), HasSubstr("legal rounding"));
  }
}

TEST_F(OwnModelTest, FindingsAtDifferentNodesStayApart) {
  Save(Chain({kConv, kTfLiteBuiltinRelu, kConv}, kTfLiteInt8));
  EXPECT_EQ(Check(kModel, kFake, {"fault=zero-point-off-by-one"}).status, 1);
  EXPECT_THAT(NamedNodes(), ElementsAre("0", "2"));
  EXPECT_GT(std::stod(Node(2, "error_share")), 1);
  EXPECT_EQ(Node(1, "outcome"), "passed");
}

TEST_F(OwnModelTest, ReproducerKeepsTheNodesPlaceAndNoneOfTheWeights) {
  Sample sample = Chain(Ops(6, kConv));
  Save(sample);
  Check(kModel, kFake, {"fault=fp16-weights", "fault_node=4"});
  ASSERT_THAT(NamedNodes(), ElementsAre("4"));
  EXPECT_EQ(Field("/findings/0/holds_user_data"), "false");

  const std::string saved = Read(Reproducer() + "/model.tflite");
  for (const Tensor& tensor : GraphOf(sample).tensors) {
    if (!tensor.is_constant()) continue;
    for (size_t i = 0; i < tensor.data.size(); i += sizeof(float)) {
      const std::string weight(tensor.data.begin() + i, tensor.data.begin() + i + sizeof(float));
      if (weight != std::string(sizeof(float), 0)) {
        ASSERT_EQ(saved.find(weight), std::string::npos);
      }
    }
  }
  const std::vector<std::string> rerun = {"run", kFake, "--cases", Reproducer(), "--out", "again"};
  std::vector<std::string> faulty = rerun;
  faulty.insert(faulty.end(), {"--option", "fault=fp16-weights", "--option", "fault_node=4"});
  EXPECT_EQ(Delcheck(faulty).status, 1);
  EXPECT_EQ(Delcheck(rerun).status, 0);
}

TEST_F(OwnModelTest, SaysSoWhenTheDefectNeedsTheWeights) {
  Sample sample = Chain(Ops(3, kConv));
  Tensor& weights = GraphOf(sample).tensors[GraphOf(sample).nodes[1].inputs[1]];
  Bytes bytes = weights.data.Copy();
  const float magic = 0.8125;
  std::memcpy(bytes.data(), &magic, sizeof(magic));
  weights.data = std::make_shared<const Bytes>(bytes);
  Save(sample);
  EXPECT_THAT(Moody("weight").out,
              HasSubstr("the reproducer holds weights, inputs or names of yours"));
  ASSERT_THAT(NamedNodes(), ElementsAre("1"));
  EXPECT_EQ(Field("/findings/0/holds_user_data"), "true");
}

TEST_F(OwnModelTest, FindsADefectThatDependsOnATensorsName) {
  Sample sample = Chain(Ops(4, kConv));
  GraphOf(sample).tensors[GraphOf(sample).nodes[2].outputs[0]].name = "cursed";
  Save(sample);
  Moody("name");
  EXPECT_THAT(NamedNodes(), ElementsAre("2"));
}

TEST_F(OwnModelTest, BlamesTheNodeThatUnpacksAConstantAndNotItsReader) {
  Sample sample = Chain({kConv, kConv}, kTfLiteFloat32, 1, Source::kFp16);
  ASSERT_EQ(GraphOf(sample).nodes[3].op, kTfLiteBuiltinDequantize);
  Save(sample);
  Moody("unpack", 3);
  EXPECT_THAT(NamedNodes(), ElementsAre("3"));
}

TEST_F(OwnModelTest, FindsANodeOfADelegateThatClaimsNoneAlone) {
  Save(Chain(Ops(8, kConv)));
  Check(kModel, kFake, {"min_ops_per_subset=2", "fault=fp16-weights", "fault_node=5"});
  EXPECT_THAT(NamedNodes(), ElementsAre("5"));
}

TEST_F(OwnModelTest, FindsAWrongFusion) {
  Save(Chain({kConv, kTfLiteBuiltinPad, kConv, kConv}));
  Check(kModel, kFake, {"fault=fuses-pad-at-one-end"});
  EXPECT_THAT(Rules(), ElementsAre("partition.wrong-value"));
  EXPECT_THAT(NamedNodes(), ElementsAre("2"));
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("nodes 1, 2, run together"));
  for (const int node : {0, 1, 2, 3}) {
    const std::string drawn = "/findings/0/graph/nodes/" + std::to_string(node);
    EXPECT_EQ(Field(drawn + "/blamed"), node == 1 || node == 2 ? "true" : "false");
  }
}

TEST_F(OwnModelTest, DrawsTheFaultyNodeBetweenItsNeighbours) {
  Save(Chain({kConv, kConv, kTfLiteBuiltinTanh, kConv, kConv, kConv}));
  Check(kModel, kFake, {"ops=CONV_2D", "fault=fp16-weights", "fault_node=3"});
  const std::string page = Read("delcheck-out/report.html");
  for (const char* text : {">node 2, CPU<", ">node 3, partition 1<", ">node 4, partition 1<",
                           "Wrong elements of the 1x6x6x4 output", "in CONV_2D, node 3<"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  EXPECT_THAT(page, Not(HasSubstr(">node 1, partition 0<")));
}

// The converter marks the tensor so where it computes the first state of an LSTM.
TEST_F(OwnModelTest, AVariableThatANodeWritesDoesNotStartAtZero) {
  Sample sample = Chain(Ops(4, kConv));
  GraphOf(sample).tensors[GraphOf(sample).nodes[1].outputs[0]].is_variable = true;
  Save(sample);
  const CommandResult result = Check(kModel, kFake);
  EXPECT_THAT(Rules(), IsEmpty()) << result.out;
  EXPECT_EQ(Node(2, "outcome"), "passed");
}

TEST_F(OwnModelTest, FindsANodeThatIsWrongBesideUnrelatedOnes) {
  Save(Chain(Ops(4, kConv)));
  Moody("stranger", 2);
  EXPECT_THAT(Rules(), ElementsAre("partition.wrong-value"));
  EXPECT_THAT(NamedNodes(), ElementsAre("2"));
}

TEST_F(OwnModelTest, TracesACrashOfTheWholeModelToItsNode) {
  Save(Chain(Ops(8, kConv)));
  EXPECT_EQ(Moody("crash", 5).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.crash"));
  EXPECT_THAT(NamedNodes(), ElementsAre("5"));
  EXPECT_EQ(Node(7, "outcome"), "passed");
}

TEST_F(OwnModelTest, FindsTheNodeOnWhichTheDelegateDiesWhileItClaims) {
  Save(Chain({kConv, kTfLiteBuiltinTanh, kConv}, kTfLiteUInt8));
  Check(kModel, kFake, {"fault=exits-on-uint8"});
  EXPECT_THAT(Rules(), ElementsAre("process.exit"));
  EXPECT_THAT(NamedNodes(), ElementsAre("1"));
}

TEST_F(OwnModelTest, QuotesTheDelegateAndFindsWhatItObjectsTo) {
  Save(Chain({kConv, kTfLiteBuiltinTanh}, kTfLiteFloat32, /*batch=*/2));
  Moody("decline");
  EXPECT_EQ(Node(1, "reason"), "\"no <batches> in node #1\"; it is claimed with batch 1");

  Sample sample = Chain({kConv, kTfLiteBuiltinMaxPool2d});
  auto pool = GraphOf(sample).nodes[1].options.As<TfLitePoolParams>();
  pool.stride_width = 3;
  GraphOf(sample).nodes[1].options = pool;
  Save(sample);
  Moody("decline");
  EXPECT_EQ(Node(1, "reason"), "it is claimed without stride_w=3");

  Save(Chain({kConv}, kTfLiteInt8));
  Check(kModel, kFake, {"types=float32"});
  EXPECT_EQ(Node(0, "reason"), "it is claimed as float32");
  EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
}

TEST(LinesByNodeTest, KnowsTheUsualWordings) {
  EXPECT_THAT(
      LinesByNode("Node number 3 (ADD) is too large\r\nrank 5 of 6 nodes\nop_index=7: no\n"),
      ElementsAre(Pair(3, "Node number 3 (ADD) is too large"), Pair(7, "op_index=7: no")));
}

TEST_F(OwnModelTest, ChecksAllButAnUnknownOperator) {
  Sample sample = Chain({kConv, kConv, kTfLiteBuiltinTanh, kConv});
  GraphOf(sample).nodes[2].op = kTfLiteBuiltinCustom;
  GraphOf(sample).nodes[2].custom_name = "Mystery";
  Save(sample);
  Check(kModel, kFake, {"fault=fp16-weights", "fault_node=1"});
  EXPECT_THAT(NamedNodes(), ElementsAre("1"));
  EXPECT_EQ(Node(0, "outcome"), "passed");
  EXPECT_THAT(Node(2, "reason"), HasSubstr("there is no reference for Mystery"));
  EXPECT_EQ(Node(3, "outcome"), "passed");
}

TEST_F(OwnModelTest, ReachesTheBodyOfALoop) {
  Sample sample = Chain({kConv, kTfLiteBuiltinTanh, kConv});
  WrapInWhile(sample);
  Save(sample);
  Check(kModel, kFake, {"fault=fp16-weights", "fault_node=2"});
  ASSERT_THAT(NamedNodes(), ElementsAre("2"));
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("node 2 of subgraph"));
  EXPECT_EQ(Field("/models/0/whole"),
            "with the faulty nodes on the CPU, its outputs equal the reference's");
}

TEST_F(OwnModelTest, ChecksEverySignatureUnlessOneIsPicked) {
  Sample sample = Chain({kTfLiteBuiltinTanh});
  sample.model.graphs.push_back(Chain({kTfLiteBuiltinTanh, kConv}).model.graphs.front());
  sample.model.signatures = {{"encode", 0}, {"decode", 1}};
  Save(sample);
  const std::vector<std::string> fault = {"fault=fp16-weights"};
  EXPECT_THAT(Check(kModel, kFake, fault).out, HasSubstr("subgraph 1 (signature decode)"));
  EXPECT_THAT(NamedNodes(), ElementsAre("1"));
  EXPECT_EQ(Check(kModel, kFake, fault, {"--signature", "encode"}).status, 0);
  EXPECT_EQ(Check(kModel, kFake, fault, {"--signature", "decode"}).status, 1);
  EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--signature", "x"}), "it has encode, decode"));
}

TEST_F(OwnModelTest, KeepsChosenNodesOnTheCpu) {
  Save(Chain({kConv, kTfLiteBuiltinTanh, kConv, kConv, kConv}));
  const std::vector<std::string> fault = {"fault=fp16-weights"};
  Check(kModel, kFake, fault, {"--keep-on-cpu", "0,3-4"});
  EXPECT_THAT(NamedNodes(), ElementsAre("2"));
  EXPECT_EQ(Node(3, "operator"), "CONV_2D");
  EXPECT_EQ(Node(3, "reason"), "kept on the CPU, as asked");
  EXPECT_EQ(Check(kModel, kFake, fault, {"--keep-on-cpu", "conv_2d"}).status, 0);
  for (const char* nodes : {"5", "3-9", "2-1", "ADD"}) {
    EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--keep-on-cpu", nodes}), "which has 5 nodes"));
  }

  Sample stateful = Chain({kConv});
  DelayThroughVariable(stateful);
  Save(stateful);
  EXPECT_EQ(Check(kModel, kFake, {}, {"--keep-on-cpu", "READ_VARIABLE"}).status, 0);
  EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--keep-on-cpu", "VAR_HANDLE"}), "cannot be kept"));
}

TEST_F(OwnModelTest, TakesInputsAndTheirShapes) {
  const Sample batched = Chain({kTfLiteBuiltinDepthwiseConv2d}, kTfLiteFloat32, /*batch=*/2);
  ASSERT_OK(WriteFile(folder_ / "two.npy", SerializeNpy(batched.input_sets[0][0]).value()));
  Save(Chain({kConv, kTfLiteBuiltinDepthwiseConv2d}));
  const std::vector<std::string> fault = {"fault=ignores-batch"};
  EXPECT_EQ(Check(kModel, kFake, fault).status, 0);
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{
           {"--shape", "2x5x5x4"}, {"--shape", "in=2,5,5,4"}, {"--input", "two.npy"}}) {
    Check(kModel, kFake, fault, flags);
    EXPECT_THAT(NamedNodes(), ElementsAre("1")) << flags.back();
  }
}

TEST_F(OwnModelTest, DoesNotBlameTheDelegateForWhatFailsOnTheCpuToo) {
  Sample sample = Chain({kConv});
  GraphOf(sample).inputs.push_back(GraphOf(sample).nodes[0].inputs[1]);  // A constant.
  Save(sample);
  EXPECT_THAT(Check(kModel, kFake).out, HasSubstr("it fails on the CPU too"));
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(OwnModelTest, RefusesWhatItCannotRun) {
  Save(Chain({kConv}));
  Write("junk.tflite", "not a model");
  EXPECT_TRUE(Refused(Check("junk.tflite", kFake), "junk.tflite"));
  EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--input", "none.npy"}), "none.npy"));
  for (const auto& [shape, cause] :
       {std::pair("1x-2", "a shape looks like"),
        std::pair("image=1", "no input 'image'; it has in"),
        std::pair("99999x99999x99999", "too large"), std::pair("1x6x6x3", "CONV_2D")}) {
    EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--shape", shape}), cause));
  }

  Sample cycle = Chain({kConv, kConv});
  GraphOf(cycle).nodes[0].inputs[0] = GraphOf(cycle).nodes[1].outputs[0];
  Save(cycle);
  EXPECT_TRUE(Refused(Check(kModel, kFake), "before node 1 has written it"));
}

TEST_F(OwnModelTest, BaselineExcusesOneNodeUntilItIsFixed) {
  Save(Chain(Ops(3, kConv)));
  const std::vector<std::string> baseline = {"--baseline", "known.txt"};
  Write("known.txt", "format 1\nnumeric.precision-loss model/CONV_2D/*/net,node=1 It is known.\n");
  EXPECT_EQ(Check(kModel, kFake, {"fault=fp16-weights", "fault_node=1"}, baseline).status, 0);
  EXPECT_EQ(Node(1, "outcome"), "known");
  Check(kModel, kFake, {"fault=fp16-weights"}, baseline);
  EXPECT_THAT(NamedNodes(), ElementsAre("0", "2"));
  EXPECT_THAT(Check(kModel, kFake, {}, baseline).out, HasSubstr("no longer fails"));
}

TEST_F(OwnModelTest, SaysWhatTheBudgetLeftOut) {
  Save(Chain(Ops(200, kTfLiteBuiltinTanh)));
  const CommandResult result = Check(kModel, kFake, {"compile_seconds=0.3"}, {"--budget", "3"});
  EXPECT_THAT(result.out, HasSubstr("not checked: TANH"));
  EXPECT_THAT(result.out, HasSubstr("the time budget was spent"));
  EXPECT_THAT(result.out, Not(HasSubstr("FAULTY")));
}

TEST_F(OwnModelTest, RunAddsModelsToTheSuites) {
  Save(Chain(Ops(2, kConv)));
  std::vector<std::string> run = {"run",      kFake,          "--option", "fault=fp16-weights",
                                  "--option", "fault_node=1", "--model",  kModel,
                                  "--model",  kModel,         "--level",  "quick"};
  run.insert(run.end(), {"--filter", "numeric/NEG/*"});
  EXPECT_EQ(Delcheck(run).status, 1);
  EXPECT_GT(Count("/suites/numeric/passed"), 0);
  EXPECT_EQ(Field("/findings/0/case"), "model/CONV_2D/float32/net,node=1");
  EXPECT_EQ(Rules().size(), 1) << "a model that is named twice is checked once";

  EXPECT_TRUE(Refused(Delcheck({"run", kFake, "--rerun-failed", "delcheck-out/report.json"}),
                      "only a model failed"));
  Delcheck({"run", kFake, "--option", "fault=fp16-weights", "--model", kModel, "--level", "quick",
            "--filter", "numeric/CONV_2D/float32/*"});
  EXPECT_EQ(Delcheck({"run", kFake, "--rerun-failed", "delcheck-out/report.json"}).status, 0);
  EXPECT_GT(Count("/suites/model/passed"), 0);

  EXPECT_EQ(Delcheck({"run", kFake, "--model", kModel, "--only-models"}).status, 0);
  EXPECT_THAT(Field("/suites"), Not(HasSubstr("numeric")));
  EXPECT_TRUE(Refused(Delcheck({"run", kFake, "--only-models"}), "--model"));
}

}  // namespace
}  // namespace delcheck
