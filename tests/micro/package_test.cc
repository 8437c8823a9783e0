// `micro:python`, on the real tflite-micro.
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Published(const std::string& name) {
  return absl::StrCat(SharedDir(), "/models/", name, "/model.tflite");
}

class MicroPackageTest : public OwnModelTest {
 protected:
  void SetUp() override {
    const char* python = std::getenv("DELCHECK_MICRO_PYTHON");
    if (python == nullptr || *python == '\0') GTEST_SKIP() << "DELCHECK_MICRO_PYTHON is not set";
    python_ = python;
  }

  CommandResult OnMicro(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"micro:python", "--python", python_});
    return Delcheck(arguments);
  }

  std::string python_;
};

TEST_F(MicroPackageTest, ItFailsOnlyWhereTheBaselineSaysWhy) {
  const CommandResult result = OnMicro(
      {"run", "--level", "quick", "--baseline", SourcePath("tests/baselines/micro-python.txt")});
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(Rules(), IsEmpty());
  EXPECT_GT(Count("/summary/passed"), 1'400);
  EXPECT_GT(Count("/summary/known"), 0);
  // Its FLOOR_DIV refuses this type only when it runs.
  EXPECT_GT(Count("/operators/FLOOR_DIV/int32/declined"), 0);
}

TEST_F(MicroPackageTest, ACaseThatDoesNotFitTheArenaIsNotDeclined) {
  const CommandResult result = OnMicro({"run", "--filter", "numeric/NEG/float32/*", "--exclude",
                                        "*fp16*", "--option", "arena=20000"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("it does not fit the arena, of 20,000 bytes"));
  EXPECT_EQ(Count("/summary/declined"), 0);
  EXPECT_GT(Count("/summary/passed"), 0);
}

TEST_F(MicroPackageTest, ThePublishedInt8ModelsRaiseNoAlarm) {
  SKIP_WITHOUT_SHARED_DIR();
  for (const char* name : {"anomaly_toycar_int8", "kws_dscnn_int8", "hps_presence_int8",
                           "mobilenet_v2_nchw_int8", "movenet_lightning_int8"}) {
    const CommandResult result = OnMicro({"model", Published(name)});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(Rules(), IsEmpty()) << name;
    EXPECT_EQ(Count("/summary/not_run"), 0) << name;
  }
}

// Its RELU6 ignores the output's scale.
TEST_F(MicroPackageTest, ANodeThatItGetsWrongIsNamed) {
  SKIP_WITHOUT_SHARED_DIR();
  Sample sample{ReadModel(Published("kws_dscnn_int8")).value()};
  Graph& graph = GraphOf(sample);
  const int logits = graph.nodes.back().inputs.front();
  const int clamped = graph.nodes.back().inputs.front() = static_cast<int>(graph.tensors.size());
  graph.tensors.push_back({{kTfLiteInt8, graph.tensors[logits].shape, {{6.0F / 255}, {-128}}}});
  graph.nodes.insert(graph.nodes.end() - 1, {kTfLiteBuiltinRelu6, {logits}, {clamped}});
  Save(sample);
  const CommandResult result = OnMicro({"model", kModel});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(NamedNodes(), ElementsAre(absl::StrCat(graph.nodes.size() - 2))) << result.out;
}

using MissingPackageTest = CommandTest;

TEST_F(MissingPackageTest, TheMessageSaysWhatToInstall) {
  Write("bare", "#!/bin/sh\nexec python3 -I -S \"$@\"\n");
  ASSERT_EQ(RunProgram({"chmod", "+x", folder_ / "bare"}).status, 0);
  EXPECT_TRUE(
      Refused(Delcheck({"run", "micro:python", "--python", "./bare"}), "install tflite-micro"));
}

}  // namespace
}  // namespace delcheck
