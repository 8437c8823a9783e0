// Does a delegate see each operator as it does in the real runtime? A dynamic delegate looks at the
// graph as it was loaded, a static one once it is prepared, and the dynamic one again once it has
// memory.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/fidelity/specimen_test_util.h"
#include "tests/fidelity/trace_test_util.h"
#include "tests/support/command.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

const TracingPlugin& Surveyor() {
  static const TracingPlugin plugin("delcheck_survey");
  return plugin;
}

// One answer of survey_litert.py for each specimen.
absl::StatusOr<std::vector<std::string>> Ask(const char* question, const std::string& library,
                                             const std::vector<SurveySpecimen>& specimens) {
  const ScratchDir dir;
  std::string records;
  for (const SurveySpecimen& specimen : specimens) {
    const Bytes file = SerializeModel(specimen.model);
    const auto length = static_cast<uint32_t>(file.size());
    records.append(reinterpret_cast<const char*>(&length), sizeof(length));
    records.append(file.begin(), file.end());
  }
  DELCHECK_RETURN_IF_ERROR(WriteFile(dir / "models", records));
  const std::string log = RunProgram({LiteRtPython(), SourcePath("tests/fidelity/survey_litert.py"),
                                      question, library, dir / "models", dir / "answers"})
                              .err;
  records = ReadText(dir / "answers");
  std::vector<std::string> answers;
  uint32_t length = 0;
  for (size_t next = 0; next + sizeof(length) <= records.size(); next += sizeof(length) + length) {
    std::memcpy(&length, &records[next], sizeof(length));
    answers.push_back(records.substr(next + sizeof(length), length));
  }
  if (answers.size() == specimens.size()) return answers;
  return absl::InternalError(
      absl::StrCat("the real thing stopped at ", specimens[answers.size()].name, ":\n",
                   log.substr(log.size() - std::min<size_t>(log.size(), 1000))));
}

// Mirrors `view` in survey_litert.py.
std::string ViewOnShim(const Model& model) {
  static const DelegatePtr fixed = Surveyor().NewDelegate({{"flags", kTfLiteDelegateFlagsNone}});
  static const DelegatePtr dynamic =
      Surveyor().NewDelegate({{"flags", kTfLiteDelegateFlagsAllowDynamicTensors}});
  absl::StatusOr<Model> read = ParseModel(SerializeModel(model));
  if (!read.ok()) return "refused\n";
  const auto interpreter = Interpreter::Create(*std::move(read));
  if (!interpreter.ok()) return "refused\n";
  const std::pair<const char*, TfLiteDelegate*> steps[] = {{"dynamic", dynamic.get()},
                                                           {"static", fixed.get()},
                                                           {"allocate", nullptr},
                                                           {"dynamic", dynamic.get()}};
  std::string trace;
  for (const auto& [name, delegate] : steps) {
    const TfLiteStatus status = delegate == nullptr
                                    ? (*interpreter)->AllocateTensors()
                                    : (*interpreter)->ModifyGraphWithDelegate(delegate);
    absl::StrAppend(&trace, "> ", name, "\n", Surveyor().TakeTrace(),
                    status == kTfLiteOk ? "ok\n" : "failed\n");
  }
  return trace;
}

// A count and one example for each operator and variation.
class Differences {
 public:
  void Add(const std::string& name, const std::string& difference) {
    if (difference.empty()) return;
    const size_t with = name.find(" with ");
    Group& group = groups_[name.substr(0, name.find('/')) +
                           (with == std::string::npos ? "" : name.substr(with))];
    if (group.count++ == 0) group.example = absl::StrCat(name, ": ", difference);
  }

  void ExpectNone() const {
    for (const auto& [key, group] : groups_)
      ADD_FAILURE() << group.count << " like " << group.example;
  }

 private:
  struct Group {
    int count = 0;
    std::string example;
  };

  std::map<std::string, Group> groups_;
};

// Agreement means little unless the real traces hold each of `events`.
void ExpectSameViews(const std::vector<SurveySpecimen>& specimens,
                     const std::vector<const char*>& events) {
  ASSERT_OK_AND_ASSIGN(const auto real, Ask("views", Surveyor().path(), specimens));
  Differences differences;
  for (size_t i = 0; i < specimens.size(); ++i) {
    differences.Add(specimens[i].name, FirstDifference(real[i], ViewOnShim(specimens[i].model)));
  }
  differences.ExpectNone();
  for (const char* event : events) {
    EXPECT_TRUE(absl::c_any_of(real, [&](const auto& trace) {
      return absl::StrContains(trace, event);
    })) << event;
  }
  std::cout << specimens.size() << " models were compared\n";
}

TEST(SurveyTest, EveryCaseLooksTheSame) {
  SKIP_WITHOUT_LITERT();
  ExpectSameViews(CaseSpecimens(), {"> static\nnode", "> static\nfailed", "allocation=4",
                                    " scales=", "block_map=[]", "variable=1", "file=1"});
}

TEST(SurveyTest, TheSameOutputsAreDynamicOrFolded) {
  SKIP_WITHOUT_LITERT();
  ExpectSameViews(VariedSpecimens(), {"signature=[-1", "allocation=4", "allocation=5"});
}

TEST(SurveyTest, OtherNodesLookTheSame) {
  SKIP_WITHOUT_LITERT();
  ExpectSameViews(OtherSpecimens(), {"container=null", "container=''", "version=1 name='Own'"});
}

TEST(SurveyTest, PublishedModelsLookTheSame) {
  SKIP_WITHOUT_LITERT();
  SKIP_WITHOUT_SHARED_DIR();
  std::vector<SurveySpecimen> specimens;
  for (const auto& folder : std::filesystem::directory_iterator(SharedDir() + "/models")) {
    if (!folder.is_directory()) continue;
    ASSERT_OK_AND_ASSIGN(Model model, ReadModel(folder.path() / "model.tflite"));
    // The real runtime has kernels for a few custom operators.
    const auto is_custom = [](const Node& node) { return node.op == kTfLiteBuiltinCustom; };
    if (absl::c_any_of(model.graphs[0].nodes, is_custom)) continue;
    specimens.push_back({folder.path().filename(), std::move(model)});
  }
  ExpectSameViews(specimens, {"> static\nnode"});
}

// The library at hand has the converter of TensorFlow 2.19. The runtime checks that it knows these
// later versions, but not that they are the right ones.
bool IsAfterTensorFlow219(const Node& node) {
  static const std::map<std::string, int> kFirstLater = {{"ADD", 6},
                                                         {"CONCATENATION", 6},
                                                         {"COS", 2},
                                                         {"DYNAMIC_UPDATE_SLICE", 3},
                                                         {"EQUAL", 5},
                                                         {"GELU", 3},
                                                         {"MUL", 8},
                                                         {"NOT_EQUAL", 4},
                                                         {"PAD", 5},
                                                         {"PADV2", 5},
                                                         {"SIN", 2},
                                                         {"SLICE", 8},
                                                         {"EMBEDDING_LOOKUP", 5},
                                                         {"FULLY_CONNECTED", 14},
                                                         {"SOFTMAX", 4},
                                                         {"SQRT", 2},
                                                         {"TRANSPOSE", 8},
                                                         {"UNPACK", 5}};
  const auto found = kFirstLater.find(NodeName(node));
  return found != kFirstLater.end() && node.version >= found->second;
}

// A runtime shows a delegate the version in the file, so here the real thing is the converter.
TEST(SurveyTest, EveryCaseHasTheConvertersVersion) {
  SKIP_WITHOUT_LITERT();
  SKIP_WITHOUT_XNNPACK();
  const std::vector<SurveySpecimen>& ours = CaseSpecimens();
  std::vector<SurveySpecimen> blank = ours;
  for (SurveySpecimen& specimen : blank) {
    // The converter only raises a version, and nodes of one version share it.
    int unset = 0;
    for (Node& node : specimen.model.graphs[0].nodes) node.version = unset--;
  }
  ASSERT_OK_AND_ASSIGN(const auto files, Ask("versions", XnnpackLibrary(), blank));
  Differences differences;
  for (size_t i = 0; i < ours.size(); ++i) {
    ASSERT_OK_AND_ASSIGN(const Model real, ParseModel({files[i].begin(), files[i].end()}));
    const Graph& graph = ours[i].model.graphs[0];
    for (size_t n = 0; n < graph.nodes.size(); ++n) {
      const Node& node = graph.nodes[n];
      const int version = real.graphs[0].nodes[n].version;
      if (node.version == version || (node.version > version && IsAfterTensorFlow219(node)))
        continue;
      differences.Add(
          absl::StrCat(ours[i].name, " with ", NodeName(node), " version ", node.version),
          absl::StrCat("the converter writes ", version));
    }
  }
  differences.ExpectNone();
}

// Needs no real runtime.
TEST(SurveyTest, AViewThatDiffersIsCaught) {
  const Model model = OtherSpecimens().front().model;
  Model other = model;
  other.graphs[0].nodes[0].version += 1;
  EXPECT_EQ(FirstDifference(ViewOnShim(model), ViewOnShim(model)), "");
  EXPECT_THAT(FirstDifference(ViewOnShim(model), ViewOnShim(other)), HasSubstr("version=2"));
  EXPECT_EQ(FirstDifference("  room 40\n", "  room 88\n"), "");
  EXPECT_THAT(FirstDifference("  room 40\n", "  room 24\n"), HasSubstr("room 24"));
}

}  // namespace
}  // namespace delcheck
