// What only a whole graph shows, under `model` and in a user's own cases.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/control_flow.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/reference_outputs.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr TfLiteBuiltinOperator kTanh = kTfLiteBuiltinTanh;

class WholeGraphTest : public OwnModelTest {
 protected:
  static Case CaseOf(const Sample& sample) {
    Case own{{"user/own"}, sample.model, sample.input_sets};
    own.steps = PlainSteps(own.model, own.input_sets);
    own.recorded_outputs = ReferenceOutputs(own).value_or(own.recorded_outputs);
    return own;
  }

  int RunOwn(const Case& own, const std::string& delegate, const std::string& option) {
    const std::string name = "own" + std::to_string(++folders_);
    EXPECT_OK(SaveCase(own, folder_ / name));
    return Delcheck({"run", delegate, "--cases", name, "--option", option}).status;
  }

  // One node with a constant second operand.
  static Sample Binary(TfLiteBuiltinOperator op, const Array& input, const Array& constant) {
    Graph graph;
    graph.tensors.assign(3, {{input.type, input.shape}});
    graph.tensors[1].data = std::make_shared<const Bytes>(constant.bytes);
    graph.nodes = {{op, {0, 1}, {2}}};
    graph.inputs = {0};
    graph.outputs = {2};
    Sample sample;
    sample.model.graphs = {graph};
    sample.input_sets = {{input}};
    return sample;
  }

  const std::string moody_ = PluginPath("delcheck_moody");
  int folders_ = 0;
};

TEST_F(WholeGraphTest, ShowsEachOutputsErrorBesideItsLimit) {
  Save(Chain(Ops(3, kConv)));
  EXPECT_THAT(Check(kModel, kFake, {"quirk=all"}).out, HasSubstr("output 0: RMS error "));
  const double error = std::stod(Field("/models/0/outputs/0/error"));
  const double limit = std::stod(Field("/models/0/outputs/0/limit"));
  EXPECT_GT(error, 0);
  EXPECT_GT(limit, error);
  EXPECT_LT(limit, 1e-3);
  EXPECT_NEAR(std::stod(Field("/models/0/outputs/0/cosine")), 1, 1e-9);
  EXPECT_THAT(Read("delcheck-out/report.html"), HasSubstr("output 0: RMS error "));
}

TEST_F(WholeGraphTest, NamesTheNodeThatIsWrongOnlyDeepInAPartition) {
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8}) {
    Save(Chain(Ops(14, kConv), type));
    EXPECT_EQ(Moody("chain", 12).status, 1);
    ASSERT_THAT(NamedNodes(), ElementsAre("12"));
    const std::string reproducer = Reproducer();
    EXPECT_EQ(Delcheck({"replay", reproducer, moody_, "--option", "does=chain", "--option",
                        "fault_node=12", "--out", "again"})
                  .status,
              1);
    EXPECT_EQ(Delcheck({"replay", reproducer, kFake, "--out", "again"}).status, 0);
  }
}

TEST_F(WholeGraphTest, CatchesWhatIsWrongOnlyWhileItsTensorIsHidden) {
  const Sample sample = Chain(Ops(16, kConv), kTfLiteInt8);
  Save(sample);
  EXPECT_EQ(Moody("hidden", 12).status, 1);
  EXPECT_THAT(Rules(), ElementsAre("partition.wrong-value"));
  EXPECT_EQ(RunOwn(CaseOf(sample), moody_, "does=hidden"), 1);
  EXPECT_EQ(RunOwn(CaseOf(sample), kFake, "quirk=all"), 0);
}

TEST_F(WholeGraphTest, RunsAModelAgainAndCarriesItsState) {
  Sample sample = Chain({kConv, kTanh});
  DelayThroughVariable(sample);
  GraphOf(sample).nodes.back().inputs[1] = GraphOf(sample).outputs[0];
  Save(sample);
  EXPECT_EQ(Check(kModel, kFake, {"quirk=all"}).status, 0);
  EXPECT_EQ(Moody("tire").status, 1);
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("in run 2"));
}

TEST_F(WholeGraphTest, ANodeWhoseBoundCannotTellPassesOnlyNearTheExactValues) {
  GraphBuilder builder(Random(7), /*input_sets=*/1);
  const int in =
      builder.AddTensor(Input("in", kTfLiteFloat32, {1, 4000}).Holding(Data::Uniform(-1, 1)));
  Sample sample = std::move(builder).Finish({in}).value();
  Graph& graph = GraphOf(sample);
  graph.tensors.push_back(graph.tensors[in]);
  graph.outputs = {in + 1};
  graph.nodes = {{kTfLiteBuiltinSoftmax, {in}, {in + 1}, TfLiteSoftmaxParams{1}}};
  Save(sample);
  EXPECT_EQ(Check(kModel, kFake).status, 0);
  EXPECT_EQ(Check(kModel, kFake, {}, {"--precision", "fp16"}).status, 0);
  graph.nodes[0].options = TfLiteSoftmaxParams{1.25};
  Save(sample);
  EXPECT_EQ(Check(kModel, kFake, {"fault=ignores-beta"}, {"--precision", "fp16"}).status, 2);
  EXPECT_EQ(Node(0, "outcome"), "unjudged");
}

TEST_F(WholeGraphTest, AContradictedRecordIsNoPassAndBlamesNobody) {
  Case own = CaseOf(Chain({kConv, kTanh}));
  EXPECT_EQ(RunOwn(own, kFake, "quirk=all"), 0);
  Bytes& recorded = own.recorded_outputs[0][0].bytes;
  recorded.assign(recorded.size(), 0);
  EXPECT_EQ(RunOwn(own, kFake, "quirk=all"), 2);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(WholeGraphTest, ACustomOperatorIsHeldToItsRecordedOutputs) {
  const auto floats = [](double a, double b) { return MakeArray(kTfLiteFloat32, {2}, {a, b}); };
  Case own = CaseOf(Binary(kTfLiteBuiltinAdd, floats(1, 2), floats(10, 20)));
  own.model.graphs[0].nodes[0].op = kTfLiteBuiltinCustom;
  own.model.graphs[0].nodes[0].custom_name = "my_add";
  EXPECT_EQ(RunOwn(own, kFake, "no_custom_op=false"), 0);
  EXPECT_EQ(RunOwn(own, kFake, "no_custom_op=true"), 2);
  own.recorded_outputs = {{floats(11, 23)}};
  EXPECT_EQ(RunOwn(own, kFake, "no_custom_op=false"), 1);
}

TEST_F(WholeGraphTest, ALineForOneModelDoesNotExcuseItsNamesake) {
  ASSERT_OK(SaveCase(CaseOf(Chain({kConv})), folder_ / "a"));
  ASSERT_OK(SaveCase(CaseOf(Chain({kConv, kTanh})), folder_ / "b"));
  const std::vector<std::string> fault = {"fault=fp16-weights"};
  ASSERT_EQ(Check("a/model.tflite", kFake, fault, {"--baseline", "known.txt", "--update-baseline"})
                .status,
            0);
  EXPECT_EQ(Check("a/model.tflite", kFake, fault, {"--baseline", "known.txt"}).status, 0);
  EXPECT_EQ(Check("b/model.tflite", kFake, fault, {"--baseline", "known.txt"}).status, 1);
  EXPECT_THAT(NamedNodes(), ElementsAre("0"));
}

TEST_F(WholeGraphTest, AReproducerHoldsNoNameAndNoSmallConstant) {
  const Array secret = MakeArray(kTfLiteInt32, {2}, {19870412, 20110304});
  Sample sample = Binary(kTfLiteBuiltinAdd, MakeArray(kTfLiteInt32, {2}, {1, 2}), secret);
  GraphOf(sample).name = GraphOf(sample).tensors[1].name = "osprey";
  ASSERT_OK(WriteFile(folder_ / "osprey.tflite", SerializeModel(sample.model)));
  ASSERT_EQ(Check("osprey.tflite", moody_, {"does=chain"}).status, 1);
  EXPECT_EQ(Field("/findings/0/holds_user_data"), "false");
  const std::string held =
      Reproducer() + Read(Reproducer() + "/model.tflite") + Read(Reproducer() + "/case.json");
  EXPECT_THAT(held, Not(HasSubstr("osprey")));
  EXPECT_THAT(held, Not(HasSubstr(std::string(secret.bytes.begin(), secret.bytes.begin() + 4))));
}

TEST_F(WholeGraphTest, AnInfinityFromConstantsExcusesNothing) {
  Sample sample = Binary(kTfLiteBuiltinMinimum, MakeArray(kTfLiteFloat32, {2}, {-1, 3}),
                         MakeArray(kTfLiteFloat32, {2}, {0, 0}));
  Graph& graph = GraphOf(sample);
  graph.tensors.push_back(graph.tensors[2]);
  graph.nodes = {{kTfLiteBuiltinRsqrt, {1}, {3}}, {kTfLiteBuiltinMinimum, {0, 3}, {2}}};
  Save(sample);
  EXPECT_EQ(Check(kModel, kFake).status, 0);
  EXPECT_EQ(Moody("chain", 1).status, 1);
}

}  // namespace
}  // namespace delcheck
