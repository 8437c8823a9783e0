// `model --dataset`, and `--steps` on a stream.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/npy.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kSampleSize = 6 * 6 * 4;

class DatasetTest : public OwnModelTest {
 protected:
  void SetUp() override {
    Save(Chain({kTfLiteBuiltinNeg, kTfLiteBuiltinAbs, kTfLiteBuiltinTanh, kConv}));
  }

  // The sample at `spike` has one large value.
  void SaveSamples(const std::string& name, const Shape& shape, int spike = -1) {
    std::vector<double> values(ElementCount(shape));
    for (double& value : values) value = random_.Real(-1, 1);
    if (spike >= 0) values[size_t{1} * spike * kSampleSize] = -99;
    ASSERT_OK(
        WriteFile(folder_ / name, SerializeNpy(MakeArray(kTfLiteFloat32, shape, values)).value()));
  }

  void Zip(const std::string& folder, const std::string& archive) const {
    ASSERT_EQ(
        RunProgram({"sh", "-c",
                    absl::StrCat("cd ", folder, " && python3 -m zipfile -c ../", archive, " *")},
                   folder_.path())
            .status,
        0);
  }

  CommandResult Scan(const std::string& dataset) const {
    return Check(kModel, PluginPath("delcheck_moody"), {"does=spike", "fault_node=1"},
                 {"--dataset", dataset});
  }

  Random random_{3};
};

TEST_F(DatasetTest, FindsTheOneSampleInAHundred) {
  SaveSamples("all/x.npy", {100, 6, 6, 4});
  EXPECT_EQ(Scan("all").status, 0);
  EXPECT_EQ(Field("/models/0/dataset/outputs/0/errors/99"), "0.0");
  SaveSamples("all/x.npy", {100, 6, 6, 4}, /*spike=*/73);
  const CommandResult result = Scan("all");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(NamedNodes(), ElementsAre("1"));
  EXPECT_THAT(result.out,
              HasSubstr("100 samples; the nodes were checked alone on the worst, x[73]"));
  EXPECT_THAT(Read("delcheck-out/report.html"), HasSubstr("output 0, sample by sample"));
}

TEST_F(DatasetTest, TakesEveryForm) {
  for (const int i : {9, 10, 11}) {
    SaveSamples(absl::StrCat("files/s", i, ".npy"), {6, 6, 4}, i == 10 ? 0 : -1);
    SaveSamples(absl::StrCat("folders/s", i, "/input_0.npy"), {1, 6, 6, 4}, i == 10 ? 0 : -1);
    SaveSamples(absl::StrCat("folders/s", i, "/output_0.npy"), {5});
  }
  Write("files/README.txt", "Three samples.");
  SaveSamples("stack/images.npy", {3, 1, 6, 6, 4}, 1);
  SaveSamples("stack/labels.npy", {3});
  Zip("stack", "stack.npz");
  for (const char* dataset : {"files", "folders", "stack.npz", "stack/images.npy"}) {
    EXPECT_EQ(Scan(dataset).status, 1) << dataset;
    EXPECT_EQ(Field("/models/0/dataset/worst"), Field("/models/0/dataset/samples/1")) << dataset;
  }
}

TEST_F(DatasetTest, RefusesWhatIsDamagedOrDoesNotFit) {
  EXPECT_TRUE(Refused(Scan("missing"), "missing: cannot open"));
  Write("empty/notes.txt", "");
  EXPECT_TRUE(Refused(Scan("empty"), "holds no samples"));
  SaveSamples("data/a.npy", {4, 6, 6, 4});
  Zip("data", "data.npz");
  Write("cut.npz", Read("data.npz").substr(0, 900));
  EXPECT_TRUE(Refused(Scan("cut.npz"), "cut.npz: the archive is truncated or corrupt"));
  SaveSamples("data/b.npy", {6, 4, 6});
  EXPECT_TRUE(Refused(Scan("data"), "b is float32 6x4x6, but the model takes float32 1x6x6x4"));
  Write("data/b.npy", Read("data/a.npy").substr(0, 900));
  EXPECT_TRUE(Refused(Scan("data"), "b.npy: the file holds"));
}

// The state adds up the frames and a constant, so it passes the spike's height only in step 3.
TEST_F(OwnModelTest, StepsCarryAnOutputBackToItsInput) {
  Graph graph = {"stream"};
  for (const char* name : {"frame", "state", "sum", "next", "result"})
    AppendTensor(graph, {kTfLiteFloat32, {1, 4}}, name);
  const int rise = AppendConstant(graph, MakeArray(kTfLiteFloat32, {}, {20}), "rise");
  graph.nodes = {{kTfLiteBuiltinAdd, {0, 1}, {2}},
                 {kTfLiteBuiltinAdd, {2, rise}, {3}},
                 {kTfLiteBuiltinNeg, {3}, {4}}};
  graph.inputs = {0, 1};
  graph.outputs = {4, 3};
  Save({{{graph}}});
  EXPECT_EQ(Moody("spike", 2).status, 0);
  EXPECT_EQ(
      Check(kModel, PluginPath("delcheck_moody"), {"does=spike", "fault_node=2"}, {"--steps", "6"})
          .status,
      1);
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("node 2, in step 3"));
}

}  // namespace
}  // namespace delcheck
