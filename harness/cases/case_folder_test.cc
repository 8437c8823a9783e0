#include "harness/cases/case_folder.h"

#include <filesystem>
#include <string>

#include "base/files.h"
#include "gmock/gmock.h"
#include "graphs/topologies.h"
#include "harness/cases/case_json.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::SizeIs;

class CaseFolderTest : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(
        const BuiltGraph built,
        Draw(TopologyNamed("single"), {kTfLiteInt8, {1, 2, 2, 3}, {FindLayer(kTfLiteBuiltinAdd)}},
             Random(1), /*input_sets=*/2));
    case_ = {{"lifecycle/mine", "ADD", "int8"}, built.sample.model, built.sample.input_sets};
    case_.steps = {Step::Apply(1).MayFail(), Step::Restart(TensorLayout::kTightest),
                   Step::Invoke(1).In(2)};
    case_.neighbours = {{"fake:simple", {{"flags", "dynamic"}}}};
    case_.injected_failure = {HostCall::Kind::kResizeTensor, 2};
    ASSERT_OK(SaveCase(case_, folder_));
  }

  absl::StatusOr<Case> LoadWithScript(const std::string& script) const {
    EXPECT_OK(WriteFile(folder_ + "/case.json", script));
    return LoadCase(folder_);
  }

  ScratchDir scratch_;
  const std::string folder_ = scratch_ / "my case";
  Case case_;
};

TEST_F(CaseFolderTest, GivesBackWhatWasSaved) {
  ASSERT_OK_AND_ASSIGN(const Case loaded, LoadCase(folder_));
  EXPECT_EQ(loaded.label.id, "lifecycle/mine");
  EXPECT_EQ(SerializeModel(loaded.model), SerializeModel(case_.model));
  EXPECT_EQ(loaded.input_sets, case_.input_sets);
  EXPECT_EQ(ScriptToJson(loaded), ScriptToJson(case_));
  EXPECT_EQ(loaded.steps.at(2).interpreter, 2);
}

TEST_F(CaseFolderTest, SavingAgainLeavesNoOldInputSet) {
  case_.input_sets.resize(1);
  case_.steps = {Step::Invoke(0)};
  ASSERT_OK(SaveCase(case_, folder_));
  ASSERT_OK_AND_ASSIGN(const Case loaded, LoadCase(folder_));
  EXPECT_THAT(loaded.input_sets, SizeIs(1));
}

TEST_F(CaseFolderTest, WithoutAScriptItRunsEachSetOnce) {
  std::filesystem::remove(folder_ + "/case.json");
  ASSERT_OK_AND_ASSIGN(const Case loaded, LoadCase(folder_ + "/"));
  EXPECT_EQ(loaded.label.id, "user/my case");
  EXPECT_EQ(loaded.label.op, "ADD");
  EXPECT_EQ(ScriptToJson(loaded)["steps"].dump(),
            R"([{"do":"apply"},{"do":"allocate"},{"do":"invoke"},{"do":"invoke","input_set":1}])");
}

TEST_F(CaseFolderTest, ReadsAScriptAsAnEditorSavesIt) {
  ASSERT_OK_AND_ASSIGN(
      const Case loaded,
      LoadWithScript("\xEF\xBB\xBF{\r\n// Mine\r\n\"steps\": [{\"do\": \"apply\"}]}\r\n"));
  EXPECT_THAT(loaded.steps, SizeIs(1));
}

TEST_F(CaseFolderTest, NamesWhatIsWrongWithAScript) {
  EXPECT_THAT(ErrorOf(LoadWithScript("{")), HasSubstr("case.json"));
  EXPECT_THAT(ErrorOf(LoadWithScript(R"({"format": 2})")), HasSubstr("newer"));
  EXPECT_THAT(ErrorOf(LoadWithScript(R"({"steps": [{"do": "dance"}]})")), HasSubstr("dance"));
  EXPECT_THAT(ErrorOf(LoadWithScript(R"({"steps": [{"do": "invoke", "input_set": 7}]})")),
              HasSubstr("no input set 7"));
  EXPECT_THAT(ErrorOf(LoadWithScript(R"({"steps": [{"do": "apply", "slot": 1}]})")),
              HasSubstr("slot 1"));
}

TEST_F(CaseFolderTest, ANumberIsNeitherWrappedNorCut) {
  for (const std::string number : {"4294967296", "0.5", "1e300", "-1", "\"0\""}) {
    EXPECT_THAT(
        ErrorOf(LoadWithScript(R"({"steps": [{"do": "invoke", "input_set": )" + number + "}]}")),
        HasSubstr("'input_set' should be a count or an index"));
  }
}

TEST_F(CaseFolderTest, DeepNestingDoesNotExhaustTheStack) {
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_THAT(ErrorOf(LoadWithScript(R"({"steps": )" + nested + "}")), HasSubstr("case.json"));
}

TEST(FolderNameFor, IsSafeAndTellsLongIdsApart) {
  const std::string start(100, 'a');
  EXPECT_NE(FolderNameFor(start + "1"), FolderNameFor(start + "2"));
  EXPECT_THAT(FolderNameFor("../$(x) y"), MatchesRegex("_____x__y-[0-9a-f]{8}"));
}

}  // namespace
}  // namespace delcheck
