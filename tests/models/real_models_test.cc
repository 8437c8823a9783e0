// Published models, with outputs that TensorFlow Lite's reference kernels gave for stored inputs.
#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "harness/judge/compare.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/support/command.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::Values;

std::string FolderOf(const std::string& model) { return SharedDir() + "/models/" + model; }

// FOLDER/STEM_0.npy, FOLDER/STEM_1.npy, ... as far as they exist.
std::vector<std::string> NumberedFiles(const std::string& folder, const std::string& stem) {
  std::vector<std::string> paths;
  for (;;) {
    const std::string path = absl::StrCat(folder, "/", stem, "_", paths.size(), ".npy");
    if (!std::filesystem::exists(path)) return paths;
    paths.push_back(path);
  }
}

CommandResult Exec(const std::string& model, const ScratchDir& out,
                   const std::string& delegate = "") {
  std::vector<std::string> arguments = {BuildPath("bin/delcheck"), "exec",
                                        FolderOf(model) + "/model.tflite", "--out", out.path()};
  for (const std::string& input : NumberedFiles(FolderOf(model), "input")) {
    arguments.insert(arguments.end(), {"--input", input});
  }
  if (!delegate.empty()) arguments.insert(arguments.end(), {"--delegate", delegate});
  return RunProgram(arguments);
}

void ExpectCloseValues(const Array& actual, const Array& stored) {
  const std::vector<double> expected = ToNumbers(stored);
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  const std::vector<double> values = ToNumbers(actual);
  for (size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR(values[i], expected[i], 1e-4 * largest) << "element " << i;
  }
}

enum class Match { kTypesAndShapes, kValuesToo };

void ExpectStoredOutputs(const std::string& model, Match match, const std::string& delegate = "") {
  const ScratchDir out;
  const CommandResult exit = Exec(model, out, delegate);
  ASSERT_EQ(exit.status, 0) << exit.err;
  const std::vector<std::string> written = NumberedFiles(out.path(), "output");
  const std::vector<std::string> stored = NumberedFiles(FolderOf(model), "output");
  ASSERT_FALSE(stored.empty());
  ASSERT_EQ(written.size(), stored.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    SCOPED_TRACE(stored[i]);
    ASSERT_OK_AND_ASSIGN(const Array actual, ReadNpy(written[i]));
    ASSERT_OK_AND_ASSIGN(const Array expected, ReadNpy(stored[i]));
    ASSERT_EQ(actual.type, expected.type);
    ASSERT_EQ(actual.shape, expected.shape);
    if (match == Match::kValuesToo) ExpectCloseValues(actual, expected);
  }
}

class ModelTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_DIR(); }
};

std::string ModelName(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

class FloatModelTest : public ModelTest {};

TEST_P(FloatModelTest, ReferenceKernelsGiveTheStoredOutputs) {
  ExpectStoredOutputs(GetParam(), Match::kValuesToo);
}

INSTANTIATE_TEST_SUITE_P(Published, FloatModelTest,
                         Values("blazeface_full_sparse_fp16", "blazeface_short_fp16",
                                "conformer_f32", "deeplabv3_257_f32", "dtln_stage2_f32",
                                "dynamic_shapes", "face_landmark_fp16", "mnist_lstm_f32",
                                "movie_review_f32", "nested_while", "resnet8_cifar10_f32",
                                "toy_llm_multi_signature"),
                         ModelName);

class DelegatedModelTest : public ModelTest {};

TEST_P(DelegatedModelTest, XnnpackGivesTheStoredOutputs) {
  SKIP_WITHOUT_XNNPACK();
  ExpectStoredOutputs(GetParam(), Match::kValuesToo, XnnpackLibrary());
}

INSTANTIATE_TEST_SUITE_P(Published, DelegatedModelTest,
                         Values("blazeface_short_fp16", "deeplabv3_257_f32", "face_landmark_fp16",
                                "resnet8_cifar10_f32"),
                         ModelName);

// The tensors of one run in the real runtime.
class RealRun {
 public:
  RealRun(const Graph& graph, const ScratchDir& dump) : graph_(graph), dump_(dump) {}

  absl::StatusOr<Array> Stored(int tensor) const {
    return ReadNpy(dump_ / absl::StrCat(tensor, ".npy"));
  }

  // What our bounds allow the node to give, from the inputs that it really received.
  absl::StatusOr<std::vector<Bounded>> Bound(const Node& node) const {
    std::deque<Operand> operands;
    Call call = {node.op, node.options};
    for (const int tensor : node.inputs) {
      if (tensor >= 0) {
        DELCHECK_ASSIGN_OR_RETURN(operands.emplace_back(), Load(tensor));
      }
      call.inputs.push_back(tensor >= 0 ? &operands.back() : nullptr);
    }
    for (const int tensor : node.outputs) call.outputs.push_back(graph_.tensors[tensor]);
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    return ComputeBounded(call);
  }

 private:
  absl::StatusOr<Operand> Load(int index) const {
    const Tensor& tensor = graph_.tensors[index];
    if (tensor.is_constant()) return LoadConstant(tensor);
    DELCHECK_ASSIGN_OR_RETURN(const Array array, Stored(index));
    return LoadOperand({array.type, array.shape, tensor.quantization}, array.bytes.data(),
                       /*is_constant=*/false);
  }

  const Graph& graph_;
  const ScratchDir& dump_;
};

void ExpectWithinBounds(const RealRun& run, const Node& node) {
  ASSERT_OK_AND_ASSIGN(const std::vector<Bounded> bounded, run.Bound(node));
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Expectation& expected = bounded[i].expectation;
    ASSERT_OK_AND_ASSIGN(const Array actual, run.Stored(node.outputs[i]));
    const std::optional<Finding> finding = Compare(expected, actual, "The output");
    EXPECT_FALSE(finding.has_value()) << finding->message;
    size_t judged = 0;
    while (judged < expected.exact.size() && expected.Judgeable(judged)) ++judged;
    EXPECT_EQ(judged, expected.exact.size()) << "this element has no bound";
  }
}

// Legal roundings add up along a quantized network until its outputs differ by many steps, so
// these are judged node by node.
class QuantizedModelTest : public ModelTest {};

TEST_P(QuantizedModelTest, ReferenceKernelsRunIt) {
  ExpectStoredOutputs(GetParam(), Match::kTypesAndShapes);
}

TEST_P(QuantizedModelTest, EveryNodeOfTheRealRuntimeIsWithinOurBound) {
  SKIP_WITHOUT_LITERT();
  const std::string folder = FolderOf(GetParam());
  const ScratchDir dump;
  const CommandResult exit =
      RunProgram({LiteRtPython(), SourcePath("tests/models/dump_tensors.py"), folder, dump.path()});
  ASSERT_EQ(exit.status, 0) << exit.err;

  ASSERT_OK_AND_ASSIGN(const Model model, ReadModel(folder + "/model.tflite"));
  const Graph& graph = model.graphs.front();
  const RealRun run(graph, dump);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    SCOPED_TRACE(absl::StrCat("node ", i, ", ", NodeName(node)));
    if (FindKernel(node.op) != nullptr) {
      ExpectWithinBounds(run, node);
    } else {
      // These compute nothing.
      EXPECT_THAT(NodeName(node),
                  ::testing::AnyOf("CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Published, QuantizedModelTest,
                         Values("anomaly_toycar_int8", "automl_labeler_uint8",
                                "dtln_stage1_dynrange", "hps_presence_int8", "kws_dscnn_dynrange",
                                "kws_dscnn_int16x8", "kws_dscnn_int8", "lyra_encoder_variables",
                                "mobilenet_v1_025_128_uint8", "mobilenet_v2_nchw_int8",
                                "movenet_lightning_int8", "nnid_lstm_int16x8"),
                         ModelName);

TEST(DetectorTest, GivesBoxesClassesScoresAndACount) {
  SKIP_WITHOUT_SHARED_DIR();
  ExpectStoredOutputs("ssd_mobilenet_v1_uint8", Match::kTypesAndShapes);
}

}  // namespace
}  // namespace delcheck
