// `delcheck model` on published models: it finds one faulty node in each, and has nothing against
// Google's XNNPACK delegate.
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/user_models/model_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Published {
  std::string name;
  std::string fault;
  int node = 0;
  std::string option;  // One more for the fake.
  std::vector<std::string> flags;
};

void PrintTo(const Published& model, std::ostream* out) { *out << model.name; }

std::vector<Published> PublishedModels() {
  return {
      {"anomaly_toycar_int8", "drops-last-term", 9},
      {"automl_labeler_uint8", "ignores-weight-zero-point", 24},
      {"blazeface_full_sparse_fp16", "ignores-activation", 145},
      {"blazeface_short_fp16", "hidden-fp16", 82},
      {"conformer_f32", "fp16-weights", 61},
      {"deeplabv3_257_f32", "ignores-activation", 24},
      {"dtln_stage1_dynrange", "hidden-fp16", 20},
      {"dtln_stage2_f32", "drops-last-term", 31},
      {"dynamic_shapes", "hidden-fp16", 16, "flags=dynamic"},
      {"face_landmark_fp16", "hidden-fp16", 97},
      {"hps_presence_int8", "truncates-requantization", 29},
      {"kws_dscnn_dynrange", "ignores-activation", 6},
      {"kws_dscnn_int16x8", "ignores-activation", 5},
      {"kws_dscnn_int8", "zero-point-off-by-one", 4},
      {"lyra_encoder_variables", "hidden-fp16", 67},
      {"mnist_lstm_f32", "hidden-fp16", 0},
      {"mobilenet_v1_025_128_uint8", "zero-point-off-by-one", 14},
      {"mobilenet_v2_nchw_int8", "truncates-requantization", 32},
      {"movenet_lightning_int8", "zero-point-off-by-one", 37},
      {"movie_review_f32", "fp16-weights", 2},
      {"nested_while", "hidden-fp16", 0, "ops=ADD,EQUAL"},
      {"nnid_lstm_int16x8", "drops-last-term", 18},
      {"resnet8_cifar10_f32", "ignores-activation", 4},
      {"ssd_mobilenet_v1_uint8", "zero-point-off-by-one", 24},
      {"toy_llm_multi_signature", "fp16-weights", 66, "", {"--signature", "signature_2"}},
  };
}

class PublishedModelTest : public ModelCommandTest,
                           public ::testing::WithParamInterface<Published> {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_DIR(); }

  static std::string Path() {
    return absl::StrCat(SharedDir(), "/models/", GetParam().name, "/model.tflite");
  }
};

TEST_P(PublishedModelTest, NamesTheFaultyNodeAndNoOther) {
  const Published& model = GetParam();
  std::vector<std::string> options = {"fault=" + model.fault,
                                      absl::StrCat("fault_node=", model.node)};
  if (!model.option.empty()) options.push_back(model.option);
  const CommandResult result = Check(Path(), "fake:simple", options, model.flags);
  ASSERT_EQ(result.status, 1) << result.out << result.err;
  ASSERT_THAT(NamedNodes(), ElementsAre(absl::StrCat(model.node))) << result.out;
  // The pattern of a sparse constant cannot be replaced.
  EXPECT_EQ(Field("/findings/0/holds_user_data"),
            absl::StrContains(model.name, "sparse") ? "true" : "false");
}

TEST_P(PublishedModelTest, RaisesNoAlarmOnXnnpack) {
  SKIP_WITHOUT_XNNPACK();
  const CommandResult result = Check(Path(), XnnpackLibrary());
  if (GetParam().name.find("int16x8") != std::string::npos) {
    // It has no int16 kernels.
    EXPECT_THAT(Rules(), ElementsAre("claim.nothing"));
    EXPECT_THAT(result.out, HasSubstr("it is claimed as float32, or as int8"));
    return;
  }
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(Rules(), IsEmpty()) << result.out;
  EXPECT_EQ(Count("/summary/not_run"), 0) << result.out;
}

INSTANTIATE_TEST_SUITE_P(All, PublishedModelTest, ::testing::ValuesIn(PublishedModels()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace delcheck
