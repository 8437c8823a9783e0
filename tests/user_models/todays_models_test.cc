// What current exporters write, from the shared folder, and operators that the suites have no cases
// of.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/npy.h"
#include "tests/user_models/decoder_test_util.h"
#include "tests/user_models/own_model_test_util.h"

namespace delcheck {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Export {
  std::string folder;
  double tolerance = 0;  // Of an output's largest value.
};

std::vector<Export> Exports() {
  std::vector<Export> exports;
  for (const absl::string_view line :
       absl::StrSplit(ReadText(SharedDir() + "/today/MODELS.tsv"), '\n', absl::SkipEmpty())) {
    const std::vector<std::string> cells = absl::StrSplit(line, '\t');
    if (cells[0] != "name")
      exports.push_back({SharedDir() + "/today/" + cells[0], std::stod(cells[4])});
  }
  return exports;
}

std::vector<std::string> InputFlags(const std::string& folder) {
  std::vector<std::string> flags;
  for (std::string path;
       !ReadText(path = absl::StrCat(folder, "/input_", flags.size() / 2, ".npy")).empty();)
    flags.insert(flags.end(), {"--input", path});
  return flags;
}

using TodaysModelTest = OwnModelTest;

TEST_F(TodaysModelTest, ExecMatchesTheRealRuntime) {
  SKIP_WITHOUT_SHARED_DIR();
  EXPECT_GE(Exports().size(), 14);
  for (const auto& [folder, tolerance] : Exports()) {
    std::vector<std::string> arguments = {"exec", folder + "/model.tflite"};
    absl::c_copy(InputFlags(folder), std::back_inserter(arguments));
    ASSERT_EQ(Delcheck(arguments).status, 0) << folder;
    for (size_t i = 0; i < ReadModel(arguments[1]).value().graphs[0].outputs.size(); ++i) {
      const std::string name = absl::StrCat("/output_", i, ".npy");
      const std::vector<double> real = ToNumbers(ReadNpy(folder + name).value());
      const auto [least, most] = absl::c_minmax_element(real);
      EXPECT_THAT(
          ToNumbers(ReadNpy(folder_ / ("delcheck-out" + name)).value()),
          ::testing::Pointwise(::testing::DoubleNear(tolerance * std::max(-*least, *most)), real))
          << folder;
    }
  }
}

TEST_F(TodaysModelTest, XnnpackIsCheckedAndNotBlamed) {
  SKIP_WITHOUT_SHARED_DIR();
  SKIP_WITHOUT_LITERT();
  for (const Export& each : Exports()) {
    const CommandResult result =
        Check(each.folder + "/model.tflite", "litert:xnnpack", {}, {"--steps", "5"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_LE(19 * (Count("/summary/unjudged") + Count("/summary/not_run")),
              Count("/summary/passed"))
        << result.out;
  }
  const CommandResult odd =
      Check(SharedDir() + "/today/odd/attention_one_kv_head/model.tflite", "litert:xnnpack");
  EXPECT_EQ(odd.status, 0);
  EXPECT_THAT(odd.out, HasSubstr("contradicts what that composite means"));
}

TEST_F(TodaysModelTest, PlantedNodeIsNamed) {
  SKIP_WITHOUT_SHARED_DIR();
  for (const Export& each : Exports()) {
    const std::vector<delcheck::Node> nodes =
        ReadModel(each.folder + "/model.tflite").value().graphs[0].nodes;
    const auto weighs = [](const auto& node) {
      return node.op == kTfLiteBuiltinFullyConnected || node.op == kConv;
    };
    const std::string node =
        absl::StrCat(nodes.rend() - std::find_if(nodes.rbegin(), nodes.rend(), weighs) - 1);
    std::vector<std::string> flags = InputFlags(each.folder);
    const std::vector<Signature> signatures =
        ReadModel(each.folder + "/model.tflite").value().signatures;
    if (signatures.size() > 1) flags.insert(flags.end(), {"--signature", signatures[0].key});
    Check(each.folder + "/model.tflite", PluginPath("delcheck_moody"),
          {"does=negate", "ops=FULLY_CONNECTED,CONV_2D", "fault_node=" + node}, flags);
    EXPECT_THAT(NamedNodes(), ElementsAre(node)) << each.folder;
  }
}

TEST_F(TodaysModelTest, OpensALiteRtLmFileAndRefusesADamagedOne) {
  SKIP_WITHOUT_SHARED_DIR();
  const std::string whole = ReadText(SharedDir() + "/today/qwen3_dynamic_int8/model.litertlm");
  Write("m.litertlm", whole);
  EXPECT_EQ(Check("m.litertlm", kFake).status, 0);
  for (const size_t size : {size_t{20}, size_t{100}, whole.size() / 2}) {
    Write("m.litertlm", whole.substr(0, size));
    EXPECT_TRUE(Refused(Check("m.litertlm", kFake), "the .litertlm file is truncated or corrupt"));
  }
}

int Strings(Graph& graph, const std::vector<std::string>& strings) {
  return AppendConstant(
      graph, {kTfLiteString, {static_cast<int>(strings.size())}, PackStrings(strings)}, "strings");
}

// Words go to their numbers through a table, and the numbers to other words.
Model Translator() {
  Graph graph = {"main"};
  const int words = AppendTensor(graph, {kTfLiteString, {3}}, "words");
  const int table = AppendTensor(graph, {kTfLiteResource, {1}}, "table");
  const int numbers = AppendTensor(graph, {kTfLiteInt64, {3}}, "numbers");
  const int others = AppendTensor(graph, {kTfLiteString, {3}}, "others");
  graph.nodes = {
      {kTfLiteBuiltinHashtable, {}, {table}, TfLiteHashtableParams{7, kTfLiteString, kTfLiteInt64}},
      {kTfLiteBuiltinHashtableImport,
       {table, Strings(graph, {"cat", "dog"}),
        AppendConstant(graph, MakeArray(kTfLiteInt64, {2}, {2, 1}), "values")}},
      {kTfLiteBuiltinHashtableFind,
       {table, words, AppendConstant(graph, MakeArray(kTfLiteInt64, {1}, {0}), "unknown")},
       {numbers}},
      {kTfLiteBuiltinGather, {Strings(graph, {"?", "Hund", "Katze"}), numbers}, {others}}};
  graph.inputs = {words};
  graph.outputs = {others};
  return {{graph}};
}

TEST_F(TodaysModelTest, LooksStringsUp) {
  Save({Translator()});
  ASSERT_OK(WriteFile(
      folder_ / "in.npy",
      SerializeNpy({kTfLiteString, {3}, PackStrings(std::vector<std::string>{"dog", "emu", "cat"})})
          .value()));
  ASSERT_EQ(Delcheck({"exec", kModel, "--input", "in.npy"}).status, 0);
  EXPECT_THAT(*StringsIn(Buffer(ReadNpy(folder_ / "delcheck-out/output_0.npy").value().bytes), 3),
              ElementsAre("Hund", "?", "Katze"));
  SKIP_WITHOUT_LITERT();
  const CommandResult result = Check(kModel, "litert:optimized");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(Node(3, "outcome"), "passed");
}

// NEG, then the operator that we lack, then NEG.
Model AroundAPad() {
  Graph graph = {"main"};
  for (const int size : {2, 2, 5, 5}) AppendTensor(graph, {kTfLiteFloat32, {size}}, "t");
  delcheck::Node pad = {kTfLiteBuiltinStablehloPad,
                        {1, AppendConstant(graph, MakeArray(kTfLiteFloat32, {1}, {99}), "padding")},
                        {2}};
  for (const int slot : {0, 1, 2})
    pad.other_options[slot] = MakeArray(kTfLiteInt64, {1}, {1}).bytes;
  graph.nodes = {{kTfLiteBuiltinNeg, {0}, {1}}, pad, {kTfLiteBuiltinNeg, {2}, {3}}};
  graph.inputs = {0};
  graph.outputs = {3};
  return {{graph}};
}

TEST_F(TodaysModelTest, ChecksWhatFollowsAnOperatorWithoutAReference) {
  Save({AroundAPad()});
  const auto check = [this](const char* defect, const std::string& python) {
    return Check(kModel, PluginPath("delcheck_moody"),
                 {absl::StrCat("does=", defect), "fault_node=2"}, {"--python", python});
  };
  EXPECT_EQ(check("spike", "python3").status, 0);
  EXPECT_EQ(Node(1, "reason"),
            "there is no reference for STABLEHLO_PAD; what follows ran on seeded values");
  EXPECT_EQ(check("negate", "python3").status, 1);
  SKIP_WITHOUT_LITERT();
  // Only the real padding is a spike.
  EXPECT_EQ(check("spike", LiteRtPython()).status, 1);
  EXPECT_THAT(NamedNodes(), Each("2"));
}

}  // namespace
}  // namespace delcheck
