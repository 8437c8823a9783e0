#include "harness/cases/case_folder.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/json_text.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "harness/cases/case_json.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kCaseFormat = 1;
constexpr int64_t kMaxScriptBytes = 1 << 20;
constexpr char kModelFile[] = "model.tflite";
constexpr char kScriptFile[] = "case.json";

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path SetFolder(const fs::path& folder, size_t set) {
  return set == 0 ? folder : folder / absl::StrCat("set_", set);
}

fs::path ArrayPath(const fs::path& folder, const char* role, size_t index) {
  return folder / absl::StrCat(role, "_", index, ".npy");
}

absl::Status SaveSets(const std::vector<std::vector<Array>>& sets, const fs::path& folder,
                      const char* role) {
  for (size_t set = 0; set < sets.size(); ++set) {
    for (size_t i = 0; i < sets[set].size(); ++i) {
      DELCHECK_ASSIGN_OR_RETURN(const Bytes file, SerializeNpy(sets[set][i]));
      DELCHECK_RETURN_IF_ERROR(WriteFile(ArrayPath(SetFolder(folder, set), role, i), file));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Array>> LoadArrays(const fs::path& folder, const char* role,
                                              size_t count) {
  std::vector<Array> arrays(count);
  for (size_t i = 0; i < count; ++i) {
    DELCHECK_ASSIGN_OR_RETURN(arrays[i], ReadNpy(ArrayPath(folder, role, i)));
  }
  return arrays;
}

absl::Status LoadSets(const fs::path& folder, Case& test_case) {
  const Graph& graph = test_case.model.graphs.front();
  for (size_t set = 0; Exists(SetFolder(folder, set)); ++set) {
    const fs::path place = SetFolder(folder, set);
    DELCHECK_ASSIGN_OR_RETURN(test_case.input_sets.emplace_back(),
                              LoadArrays(place, "input", graph.inputs.size()));
    const size_t outputs = Exists(ArrayPath(place, "output", 0)) ? graph.outputs.size() : 0;
    DELCHECK_ASSIGN_OR_RETURN(test_case.recorded_outputs.emplace_back(),
                              LoadArrays(place, "output", outputs));
  }
  return absl::OkStatus();
}

absl::Status LoadScript(const std::string& path, Case& test_case) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes text, ReadFile(path, kMaxScriptBytes));
  try {
    const json script = json::parse(text, nullptr, /*allow_exceptions=*/true,
                                    /*ignore_comments=*/true);
    if (script.value("format", double{kCaseFormat}) > kCaseFormat) {
      throw std::invalid_argument("it was written by a newer delcheck");
    }
    CaseLabel& label = test_case.label;
    label = {script.value("id", label.id), script.value("operator", label.op),
             script.value("type", label.type)};
    ScriptFromJson(script, test_case);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", error.what()));
  }
  return absl::OkStatus();
}

// For a folder that does not say what it is about.
CaseLabel GuessLabel(const fs::path& folder, const Graph& graph) {
  const fs::path name = (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
  CaseLabel label{absl::StrCat("user/", name.string())};
  if (graph.nodes.size() == 1) {
    label.op = NodeName(graph.nodes.front());
    label.type = TypeLabel(graph, graph.nodes.front());
  }
  return label;
}

absl::StatusOr<std::vector<fs::path>> FindCaseFolders(const fs::path& root) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename() == kModelFile) folders.push_back(entry->path().parent_path());
  }
  if (error) return absl::InvalidArgumentError(absl::StrCat(root.string(), ": ", error.message()));
  if (folders.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(root.string(), ": no folder in it holds a ", kModelFile));
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

}  // namespace

absl::Status SaveCase(const Case& test_case, const std::string& folder) {
  // Input sets left by an earlier save would be read back as part of this case.
  std::error_code ignored;
  for (size_t set = std::max<size_t>(test_case.input_sets.size(), 1);
       Exists(SetFolder(folder, set)); ++set) {
    fs::remove_all(SetFolder(folder, set), ignored);
  }
  DELCHECK_RETURN_IF_ERROR(SaveSets(test_case.input_sets, folder, "input"));
  DELCHECK_RETURN_IF_ERROR(SaveSets(test_case.recorded_outputs, folder, "output"));

  json script = ScriptToJson(test_case);
  script["format"] = kCaseFormat;
  script["id"] = test_case.label.id;
  script["operator"] = test_case.label.op;
  script["type"] = test_case.label.type;
  DELCHECK_RETURN_IF_ERROR(WriteFile(fs::path(folder) / kScriptFile, JsonText(script, 2) + "\n"));
  // Last, because it is what marks the folder as a case.
  return WriteFile(fs::path(folder) / kModelFile, SerializeModel(test_case.model));
}

absl::StatusOr<Case> LoadCase(const std::string& folder) {
  Case test_case;
  DELCHECK_ASSIGN_OR_RETURN(test_case.model, ReadModel(fs::path(folder) / kModelFile));
  test_case.label = GuessLabel(folder, test_case.model.graphs.front());
  DELCHECK_RETURN_IF_ERROR(LoadSets(folder, test_case));
  if (const fs::path script = fs::path(folder) / kScriptFile; Exists(script)) {
    DELCHECK_RETURN_IF_ERROR(LoadScript(script, test_case));
  }
  if (test_case.steps.empty()) test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  if (const absl::Status valid = ValidateCase(test_case); !valid.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(folder, ": ", valid.message()));
  }
  return test_case;
}

absl::StatusOr<std::vector<PlannedCase>> PlanFolderCases(const std::string& folder) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<fs::path> folders, FindCaseFolders(folder));
  std::vector<PlannedCase> plan;
  for (const fs::path& path : folders) {
    // Read now, so that a malformed folder stops the run before it starts, and again when its
    // turn comes, so that the cases are not all in memory at once.
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, LoadCase(path));
    plan.push_back({std::move(test_case.label), [path] { return LoadCase(path); }});
  }
  return plan;
}

std::string FolderNameFor(const std::string& case_id) {
  constexpr size_t kReadableLength = 48;
  std::string name = case_id.substr(0, kReadableLength);
  std::replace_if(name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const auto digest = static_cast<uint32_t>(Random(0, case_id).Next());
  return absl::StrCat(name, "-", absl::Hex(digest, absl::kZeroPad8));
}

}  // namespace delcheck
