// Composites, steps, containers and large files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/algorithm/container.h"
#include "interpreter_shim/model/npy.h"
#include "tests/user_models/decoder_test_util.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class DecoderTest : public OwnModelTest {
 protected:
  void SetUp() override { Save({model_}); }

  // The last such node of the graph that decodes, which the other graph has at the same place.
  int Last(TfLiteBuiltinOperator op) const {
    const std::vector<delcheck::Node>& nodes = model_.graphs[1].nodes;
    return static_cast<int>(nodes.rend() -
                            std::find_if(nodes.rbegin(), nodes.rend(),
                                         [op](const auto& node) { return node.op == op; })) -
           1;
  }

  CommandResult InSteps(const std::string& defect, int node, const char* steps) const {
    return Check(kModel, PluginPath("delcheck_moody"),
                 {"does=" + defect, absl::StrCat("fault_node=", node)}, {"--steps", steps});
  }

  const Model model_ = Decoder();
};

TEST_F(DecoderTest, CorrectDelegatePassesInSteps) {
  const CommandResult result = Check(kModel, kFake, {"quirk=all"}, {"--steps", "8"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("8 decoding steps, carrying 4 tensors"));
  EXPECT_THAT(result.out, HasSubstr("14 composites ran through their decompositions"));
  EXPECT_EQ(Count("/summary/unjudged"), 0);
}

TEST_F(DecoderTest, NamesTheStepAndTheNodeThatGoWrongFirst) {
  const int node = Last(kTfLiteBuiltinLogistic);
  EXPECT_EQ(InSteps("late", node, "4").status, 0);
  for (const char* defect : {"late", "late-crash"}) {
    EXPECT_EQ(InSteps(defect, node, "7").status, 1);
    EXPECT_THAT(NamedNodes(), ElementsAre(absl::StrCat(node)));
    EXPECT_THAT(Field("/findings/0/message"), HasSubstr("of subgraph 1, in decoding step 5"));
    EXPECT_EQ(Field("/findings/0/step"), "5");
  }
}

TEST_F(DecoderTest, RefusesMoreStepsThanTheCacheHolds) {
  EXPECT_TRUE(Refused(Check(kModel, kFake, {}, {"--steps", "21"}), "room for 20 steps"));
}

TEST_F(DecoderTest, SeededPositionsAndMaskAgree) {
  ASSERT_EQ(Delcheck({"exec", kModel, "--signature", "decode", "--keep",
                      model_.graphs[1].tensors[1].name + ",2"})
                .status,
            0);
  EXPECT_THAT(ToNumbers(ReadNpy(folder_ / "delcheck-out/tensor_1.npy").value()), ElementsAre(5));
  const std::vector<double> mask =
      ToNumbers(ReadNpy(folder_ / "delcheck-out/tensor_2.npy").value());
  EXPECT_EQ(absl::c_count(mask, 0), 6);
  EXPECT_LT(mask[6], -1000);
}

TEST_F(DecoderTest, CompositesThatAreClaimedWholeAreChecked) {
  EXPECT_EQ(Check(kModel, PluginPath("delcheck_norm")).status, 0);
  EXPECT_EQ(Count("/operators/odml.rms_norm/float32/passed"), 10);
  const std::vector<std::string> run = {"run", PluginPath("delcheck_norm"), "--filter",
                                        "networks/composite/*"};
  EXPECT_EQ(Delcheck(run).status, 0);
  EXPECT_EQ(Count("/summary/passed"), 10);
  std::vector<std::string> careless = run;
  careless.insert(careless.end(), {"--option", "epsilon=ignored"});
  EXPECT_EQ(Delcheck(careless).status, 1);
  EXPECT_EQ(Field("/findings/0/operator"), "odml.rms_norm");
  EXPECT_EQ(
      Delcheck({"replay", Reproducer(), PluginPath("delcheck_norm"), "--out", "again"}).status, 0);
}

TEST_F(OwnModelTest, WrongDecompositionIsNamedAndEitherReadingPasses) {
  const std::vector<CompositeCase> cases = CompositeCases();
  const CompositeCase& norm =
      *absl::c_find_if(cases, [](auto& each) { return each.name == "odml.rms_norm"; });
  Sample sample = BuildComposite(norm, Random(1)).value();
  GraphOf(sample).nodes[0].options =
      Options::OfComposite(norm.name, 1, FlexMap::Pack({{"epsilon", 4.0F}}));
  Save(sample);
  for (const std::string& delegate : {PluginPath("delcheck_norm"), std::string(kFake)}) {
    const CommandResult result = Check(kModel, delegate);
    EXPECT_EQ(result.status, 0) << result.out;
    EXPECT_THAT(result.out, HasSubstr("the decomposition of node 0 (odml.rms_norm) contradicts"));
  }
}

TEST_F(DecoderTest, OpensATaskFileAndRefusesADamagedOne) {
  ASSERT_EQ(RunProgram({"python3", "-c",
                        "import zipfile; z = zipfile.ZipFile('a.zip', 'w'); z.writestr('METADATA', "
                        "'x'); z.write('net.tflite', 'TF_LITE_PREFILL_DECODE'); z.close()"},
                       folder_.path())
                .status,
            0);
  std::string task = std::string(4, '\0') + Read("a.zip");
  Write("a.task", task);
  EXPECT_EQ(Check("a.task", kFake).status, 0);
  Write("cut.task", task.substr(0, task.size() / 2));
  EXPECT_TRUE(Refused(Check("cut.task", kFake), "truncated or corrupt"));
  task[task.size() / 2] ^= 1;
  Write("a.task", task);
  EXPECT_TRUE(Refused(Check("a.task", kFake), "TF_LITE_PREFILL_DECODE has a wrong checksum"));
}

// Large enough to be mapped, so its weights reach the worker and the reproducer as parts of a file.
TEST_F(OwnModelTest, MappedWeightsAreCheckedAndSaved) {
  Save({OneLargeConstant(kTfLiteBuiltinFullyConnected, 8300, 4096)});
  EXPECT_EQ(Check(kModel, kFake).status, 0);
  EXPECT_EQ(Moody("negate").status, 1);
  const Model saved = ReadModel(folder_ / (Reproducer() + "/model.tflite")).value();
  const auto is_large = [](const Tensor& tensor) { return tensor.data.size() > 1 << 20; };
  const Model original = ReadModel(folder_ / kModel).value();
  EXPECT_TRUE(absl::c_equal(absl::c_find_if(saved.graphs[0].tensors, is_large)->data,
                            original.graphs[0].tensors[0].data));
}

// Its worst case is above its values, so only the size of the errors tells right from wrong.
TEST_F(OwnModelTest, LongDynamicRangeSumIsJudgedByItsErrors) {
  Save({OneLargeConstant(kTfLiteBuiltinFullyConnected, 24, 1 << 17)});
  EXPECT_EQ(Check(kModel, kFake).status, 0);
  EXPECT_EQ(Node(0, "outcome"), "passed");
  EXPECT_EQ(Moody("negate").status, 1);
  EXPECT_THAT(NamedNodes(), ElementsAre("0"));
}

}  // namespace
}  // namespace delcheck
