#include "interpreter_shim/model/tflite_file.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "interpreter_shim/model/option_table.h"
#include "interpreter_shim/model/sparsity.h"
#include "tests/support/command.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Uses every part of the format. It is valid, though it could not run.
Model KitchenSink() {
  Tensor weights = {{kTfLiteInt8, {2, 2}, {{0.5, 0.25}, {0, 1}, 1}}, "weights"};
  weights.data = std::make_shared<const Bytes>(Bytes{0xa1, 0, 0xa3, 0xa4});
  Tensor state = {{kTfLiteFloat16, {1, 3}}, "state", {-1, 3}};
  state.is_variable = true;
  Tensor empty = {{kTfLiteInt32, {0}}};
  empty.data = std::make_shared<const Bytes>();

  Graph graph = {"main", {weights, weights, Sparsify(weights, {}), state, empty, Tensor()}};
  graph.nodes = {{kTfLiteBuiltinGelu, {3, -1}, {5}, TfLiteGeluParams{true}, 2, {4}},
                 {kTfLiteBuiltinCustom, {0}, {5}, {}, 1, {}, "Mine", {9, 8}},
                 {kTfLiteBuiltinReshape, {0}, {5}, TfLiteReshapeParams{{4, -1}, 2}},
                 {kTfLiteBuiltinVarHandle, {}, {5}, TfLiteVarHandleParams{"box", "v"}},
                 {kTfLiteBuiltinConv2d, {0, 1}, {5}}};
  graph.inputs = {3};
  graph.outputs = {5};
  return {{graph, Graph()}, {{"serve", 0, {{"x", 3}}, {{"y", 5}}}}, {{"note", {1, 2, 3}}}};
}

// A value for each field that is neither zero nor any other field's.
Options TellingOptions(TfLiteBuiltinOperator op) {
  std::vector<OptionValue> values;
  for (const OptionField& field : LayoutOf(op).fields) {
    const double number =
        field.kind == OptionKind::kChoice ? field.choices[1].value : field.slot + 2;
    values.push_back({number, {number, 1}, field.name});
  }
  return OptionsFromValues(op, values);
}

// One node for each operator that has options, and enough subgraphs for those that name one.
Model EveryOption() {
  Model model = {std::vector<Graph>(4)};
  for (int code = 0; code <= kTfLiteBuiltinStablehloCase; ++code) {
    const auto op = static_cast<TfLiteBuiltinOperator>(code);
    if (LayoutOf(op).struct_size > 0)
      model.graphs[0].nodes.push_back({op, {}, {}, TellingOptions(op)});
  }
  return model;
}

std::string OptionsText(const Node& node) {
  std::string text = NodeName(node);
  for (const auto& [name, value] : DescribeOptions(node.op, node.options))
    absl::StrAppend(&text, " ", name, "=", value);
  return text;
}

void RunPeer(const std::string& command, const ScratchDir& dir) {
  const CommandResult result =
      RunProgram({LiteRtPython(), SourcePath("interpreter_shim/model/tflite_peer_test.py"), command,
                  dir.path()});
  ASSERT_EQ(result.status, 0) << result.err;
}

TEST(TfliteFile, KeepsTensors) {
  ASSERT_OK_AND_ASSIGN(const Model model, ParseModel(SerializeModel(KitchenSink())));
  const std::vector<Tensor>& tensors = model.graphs[0].tensors;
  EXPECT_EQ(tensors[0].name, "weights");
  EXPECT_THAT(tensors[0].data.Copy(), ElementsAre(0xa1, 0, 0xa3, 0xa4));
  EXPECT_EQ(tensors[0].data, tensors[1].data) << "a shared buffer stays shared";
  EXPECT_THAT(tensors[0].quantization.scales, ElementsAre(0.5, 0.25));
  EXPECT_THAT(tensors[0].quantization.zero_points, ElementsAre(0, 1));
  EXPECT_EQ(tensors[0].quantization.dimension, 1);
  EXPECT_THAT(tensors[2].sparsity.value().dimensions[1].indices, ElementsAre(0, 0, 1));
  EXPECT_EQ(tensors[3].type, kTfLiteFloat16);
  EXPECT_THAT(tensors[3].shape_signature, ElementsAre(-1, 3));
  EXPECT_TRUE(tensors[3].is_variable);
  EXPECT_TRUE(tensors[4].is_constant());
  EXPECT_FALSE(tensors[5].is_constant());
}

TEST(TfliteFile, KeepsNodesSignaturesAndMetadata) {
  const Bytes file = SerializeModel(KitchenSink());
  ASSERT_OK_AND_ASSIGN(const Model model, ParseModel(file));
  const std::vector<Node>& nodes = model.graphs[0].nodes;
  EXPECT_EQ(OptionsText(nodes[0]), "GELU approximate=1");
  EXPECT_EQ(nodes[0].version, 2);
  EXPECT_THAT(nodes[0].inputs, ElementsAre(3, -1));
  EXPECT_THAT(nodes[0].intermediates, ElementsAre(4));
  EXPECT_EQ(NodeName(nodes[1]), "Mine");
  EXPECT_THAT(nodes[1].custom_options, ElementsAre(9, 8));
  EXPECT_THAT(nodes[3].options.strings(), ElementsAre("box", "v"));
  EXPECT_EQ(nodes[4].options.As<TfLiteConvParams>().padding, kTfLitePaddingUnknown);
  EXPECT_EQ(model.signatures.at(0).outputs.at(0).name, "y");
  EXPECT_THAT(model.metadata.at("note"), ElementsAre(1, 2, 3));
  EXPECT_EQ(SerializeModel(model), file);
}

TEST(TfliteFile, KeepsEveryOption) {
  const Model written = EveryOption();
  ASSERT_OK_AND_ASSIGN(const Model read, ParseModel(SerializeModel(written)));
  for (size_t i = 0; i < written.graphs[0].nodes.size(); ++i) {
    EXPECT_EQ(OptionsText(read.graphs[0].nodes.at(i)), OptionsText(written.graphs[0].nodes[i]));
  }
}

TEST(TfliteFile, AlignsConstants) {
  const Model model = KitchenSink();
  const Bytes file = SerializeModel(model);
  for (const int tensor : {0, 2}) {
    const Bytes& data = model.graphs[0].tensors[tensor].data.Copy();
    const auto found = std::search(file.begin(), file.end(), data.begin(), data.end());
    ASSERT_NE(found, file.end());
    EXPECT_EQ((found - file.begin()) % 16, 0);
  }
}

TEST(TfliteFile, RefusesOtherFilesAndTruncatedOnes) {
  EXPECT_EQ(ErrorOf(ParseModel(Bytes())), "not a .tflite model: the file is empty");
  EXPECT_THAT(ErrorOf(ParseModel(Bytes(100, 'x'))), HasSubstr("lacks the TFL3 identifier"));
  const Bytes file = SerializeModel(KitchenSink());
  for (auto end = file.begin() + 8; end != file.end(); ++end) {
    ASSERT_THAT(ErrorOf(ParseModel({file.begin(), end})), HasSubstr("truncated"));
  }
}

TEST(TfliteFile, ADamagedFileIsRefusedOrGivesAValidModel) {
  std::mt19937 random(1);
  int refused = 0;
  for (const Bytes& intact : {SerializeModel(KitchenSink()), SerializeModel(EveryOption())}) {
    for (int trial = 0; trial < 2000; ++trial) {
      Bytes file = intact;
      for (int i = 0; i <= trial % 3; ++i) file[random() % file.size()] ^= 1 << random() % 8;
      const absl::StatusOr<Model> model = ParseModel(file);
      refused += model.ok() ? 0 : 1;
      if (model.ok()) {
        ASSERT_OK(ParseModel(SerializeModel(*model)));
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(TfliteFile, ReadsAndRewritesRealModelsForTheRealRuntime) {
  SKIP_WITHOUT_SHARED_DIR();
  const ScratchDir dir;
  int count = 0;
  for (const auto& folder : std::filesystem::directory_iterator(SharedDir() + "/models")) {
    if (!folder.is_directory()) continue;
    ASSERT_OK_AND_ASSIGN(const Model model, ReadModel(folder.path() / "model.tflite"));
    const Bytes file = SerializeModel(model);
    ASSERT_OK_AND_ASSIGN(const Model again, ParseModel(file));
    EXPECT_TRUE(SerializeModel(again) == file) << folder.path();
    ASSERT_OK(WriteFile(dir / folder.path().filename().string(), file));
    ++count;
  }
  EXPECT_GT(count, 0);
  SKIP_WITHOUT_LITERT();
  RunPeer("compare-with-originals", dir);
}

TEST(TfliteFile, TheRealRuntimesSchemaReadsOurOptions) {
  SKIP_WITHOUT_LITERT();
  const ScratchDir dir;
  ASSERT_OK(WriteFile(dir / "options.tflite", SerializeModel(EveryOption())));
  RunPeer("check-options", dir);
}

TEST(TfliteFile, ReadsOrRefusesWhatWeNeverWrite) {
  SKIP_WITHOUT_LITERT();
  const ScratchDir dir;
  ASSERT_NO_FATAL_FAILURE(RunPeer("write-oddities", dir));
  ASSERT_OK_AND_ASSIGN(const Model model, ReadModel(dir / "appended"));
  EXPECT_THAT(model.graphs[0].tensors[0].data.Copy(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(OptionsText(model.graphs[0].nodes.at(0)), "SUB pot_scale=1") << "the file's default";
  EXPECT_THAT(ErrorOf(ReadModel(dir / "cut")), HasSubstr("buffer 1: its data lies past the end"));
  EXPECT_THAT(ErrorOf(ReadModel(dir / "blockwise")), HasSubstr("tensor 0: block-wise"));
  EXPECT_THAT(ErrorOf(ReadModel(dir / "external")),
              HasSubstr("tensor 0: data in an external file"));
  EXPECT_THAT(ErrorOf(ReadModel(dir / "quant_spec")), HasSubstr("the option quant_spec"));
  EXPECT_THAT(ErrorOf(ReadModel(dir / "repetitive")), HasSubstr("many times the file's size"));
}

}  // namespace
}  // namespace delcheck
