#include "harness/cases/case_folder.h"

#include <filesystem>
#include <string>
#include <utility>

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

TEST_F(CaseFolderTest, NothingInItIsPassedOverInSilence) {
  const std::filesystem::path folder = folder_;
  std::filesystem::rename(folder / "set_1", folder / "set_2");
  EXPECT_THAT(ErrorOf(LoadCase(folder)), HasSubstr("set_2 would not be read"));
  std::filesystem::rename(folder / "set_2", folder / "set_1");
  for (const auto& [script, cause] :
       {std::pair(R"({"stpes": []})", "'stpes'; is it 'steps'"),
        {R"({"steps": [{"do": "apply", "mayfail": true}]})", "'mayfail'"},
        {R"({"extreme": "no"})", "'extreme'"},
        {R"({"id": 7})", "'id'"}}) {
    ASSERT_OK(WriteFile(folder / "case.json", std::string(script)));
    EXPECT_THAT(ErrorOf(LoadCase(folder)), HasSubstr(cause));
  }
  ASSERT_OK(WriteFile(folder / "case.json", std::string(R"({"comment": "From a customer."})")));
  EXPECT_OK(LoadCase(folder));
}

TEST_F(CaseFolderTest, ItChoosesNoCode) {
  RunConfig config;
  const auto neighbour_of = [&config](Case test_case, const DelegateSpec& neighbour) {
    const ScratchDir scratch;
    test_case.neighbours.assign(test_case.neighbours.size(), neighbour);
    EXPECT_OK(SaveCase(test_case, scratch / "case"));
    config.case_folders = {scratch.path()};
    const auto cases = PlanFolderCases(config, [](const std::string&) { return false; });
    return cases.ok() ? cases->plan.at(0).build()->neighbours.at(0).name : ErrorOf(cases);
  };
  EXPECT_EQ(neighbour_of(case_, {"fake:simple", {{"ops", "ADD"}}}), "fake:simple");
  for (const DelegateSpec& spec : {DelegateSpec{"./libtheirs.so"},
                                   {"fake:simple", {{"delcheck.create", "abort"}}},
                                   {"fake:simple", {{"cache_dir", "elsewhere"}}}}) {
    EXPECT_THAT(neighbour_of(case_, spec), HasSubstr("name it with --with"));
  }
  config.partner = {"./libtrusted.so"};
  EXPECT_EQ(neighbour_of(case_, {"./libtheirs.so"}), "./libtrusted.so");
}

TEST_F(CaseFolderTest, NamesakesGetIdsOfTheirOwnInAnyOrderAndLinksAreFollowedOnce) {
  const ScratchDir scratch;
  case_.label.id = "user/case";
  case_.neighbours.assign(case_.neighbours.size(), {"fake:simple"});
  for (const char* name : {"a/case", "b/case"}) ASSERT_OK(SaveCase(case_, scratch / name));
  std::filesystem::create_directory_symlink(scratch / "b", scratch / "a/link");
  std::filesystem::create_directory_symlink(scratch / "a", scratch / "b/back");
  for (const std::vector<std::string>& roots :
       {std::vector{scratch / "a"}, {scratch / "b/case", scratch.path()}}) {
    RunConfig config;
    config.case_folders = roots;
    ASSERT_OK_AND_ASSIGN(const FolderCases cases,
                         PlanFolderCases(config, [](const std::string&) { return false; }));
    std::vector<std::string> ids;
    for (const PlannedCase& planned : cases.plan) ids.push_back(planned.label.id);
    EXPECT_THAT(
        ids, ::testing::UnorderedElementsAre("user/case,folder=a/case", "user/case,folder=b/case"));
  }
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
  EXPECT_THAT(loaded.steps, ::testing::SizeIs(1));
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
