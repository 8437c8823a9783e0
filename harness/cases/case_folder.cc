#include "harness/cases/case_folder.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/invalid_input.h"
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

// Refuses a file or folder that is numbered like those that were read, and was not.
absl::Status RefuseLeftovers(const fs::path& folder, const std::string& role, const char* ending,
                             size_t first, size_t count) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& path = entry.path();
    const std::string name = absl::AsciiStrToLower(path.filename().string());
    absl::string_view digits = name;
    size_t number = 0;
    if (!absl::ConsumePrefix(&digits, role + "_") || !absl::ConsumeSuffix(&digits, ending) ||
        !absl::SimpleAtoi(digits, &number))
      continue;
    if (number >= first && number < count &&
        path.filename() == absl::StrCat(role, "_", number, ending))
      continue;
    return InvalidInput(path.string(), " would not be read: ", role, "s are named ", role, "_",
                        first, ending, " and so on, without a gap, and as many as the model has");
  }
  return absl::OkStatus();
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
    DELCHECK_RETURN_IF_ERROR(RefuseLeftovers(place, "input", ".npy", 0, graph.inputs.size()));
    DELCHECK_RETURN_IF_ERROR(RefuseLeftovers(place, "output", ".npy", 0, outputs));
  }
  return RefuseLeftovers(folder, "set", "", 1, test_case.input_sets.size());
}

absl::Status LoadScript(const std::string& path, Case& test_case) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes text, ReadFile(path, kMaxScriptBytes));
  try {
    const json script = json::parse(text, nullptr, /*allow_exceptions=*/true,
                                    /*ignore_comments=*/true);
    CaseFileFromJson(script, test_case);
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

// Follows links. `seen` holds the real paths of the folders that were searched.
absl::Status FindCaseFolders(const fs::path& folder, std::set<fs::path>& seen,
                             std::vector<fs::path>& found) {
  std::error_code error;
  if (!seen.insert(fs::canonical(folder, error)).second && !error) return absl::OkStatus();
  const std::set<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) return InvalidInput(folder.string(), ": ", error.message());
  if (entries.count(folder / kModelFile) > 0) {
    found.push_back(folder);
  } else if (entries.count(folder / kScriptFile) > 0 ||
             (entries.count(ArrayPath(folder, "input", 0)) > 0 &&
              !Exists(folder / ".." / kModelFile))) {
    return InvalidInput(folder.string(), " has the files of a case, but no ", kModelFile);
  }
  for (const fs::path& entry : entries) {
    // A link that leads nowhere may have led to a case.
    if ((!fs::is_directory(entry, error) && Exists(entry)) || Exists(entry / kMovedAsideMark))
      continue;
    DELCHECK_RETURN_IF_ERROR(FindCaseFolders(entry, seen, found));
  }
  return absl::OkStatus();
}

// Whether it can neither load code nor write outside of the case's own temporary folder.
bool IsHarmless(const DelegateSpec& spec) {
  const auto is_it = [&spec](const auto& bundled) { return spec.name == bundled.first; };
  return absl::c_any_of(kBundledPlugins, is_it) &&
         absl::c_none_of(spec.options, [](const auto& option) {
           return absl::StartsWith(option.first, "delcheck.") ||
                  (option.first == "cache_dir" && option.second != "{tmp}");
         });
}

absl::StatusOr<Case> LoadToRun(const fs::path& folder, const std::optional<DelegateSpec>& partner,
                               bool exact) {
  DELCHECK_ASSIGN_OR_RETURN(Case test_case, LoadCase(folder));
  for (DelegateSpec& neighbour : test_case.neighbours) {
    if (IsHarmless(neighbour)) continue;
    if (!partner) {
      return InvalidInput(folder.string(), " runs beside the delegate '", neighbour.name,
                          "', which a case cannot choose; if you trust it, name it with --with");
    }
    neighbour = *partner;
  }
  for (const Step& step : test_case.steps) {
    if (!exact || !step.invokes() || !test_case.recorded_outputs[step.input_set].empty()) continue;
    return InvalidInput(SetFolder(folder, step.input_set).string(), ": --exact needs output_0.npy");
  }
  return test_case;
}

// The last `parts` names of its real path.
std::string TailOf(const fs::path& folder, size_t parts) {
  std::error_code ignored;
  std::vector<std::string> names = absl::StrSplit(fs::canonical(folder, ignored).string(), '/');
  return absl::StrJoin(names.end() - static_cast<int>(std::min(parts, names.size())), names.end(),
                       "/");
}

// Each of those that share an id gets enough of its path to tell them apart, whatever their order.
void MakeIdsDistinct(const std::vector<fs::path>& folders,
                     const std::function<bool(const std::string&)>& is_taken,
                     std::vector<PlannedCase>& plan) {
  std::map<std::string, std::vector<size_t>> namesakes;  // Patterns ignore letter case.
  for (size_t i = 0; i < plan.size(); ++i)
    namesakes[absl::AsciiStrToLower(plan[i].label.id)].push_back(i);
  for (const auto& [id, places] : namesakes) {
    if (places.size() == 1 && !is_taken(plan[places.front()].label.id)) continue;
    std::set<std::string> tails;
    size_t parts = 0;
    while (tails.size() < places.size()) {
      tails.clear();
      ++parts;
      for (const size_t i : places) tails.insert(TailOf(folders[i], parts));
    }
    for (const size_t i : places) plan[i].label.id += ",folder=" + TailOf(folders[i], parts);
  }
}

}  // namespace

absl::Status SaveCase(const Case& test_case, const std::string& folder) {
  DELCHECK_RETURN_IF_ERROR(SaveSets(test_case.input_sets, folder, "input"));
  DELCHECK_RETURN_IF_ERROR(SaveSets(test_case.recorded_outputs, folder, "output"));

  DELCHECK_RETURN_IF_ERROR(
      WriteFile(fs::path(folder) / kScriptFile, JsonText(CaseFileToJson(test_case), 2) + "\n"));
  // Last, because it is what marks the folder as a case.
  return WriteModel(fs::path(folder) / kModelFile, test_case.model);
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

absl::StatusOr<FolderCases> PlanFolderCases(
    const RunConfig& config, const std::function<bool(const std::string&)>& is_taken) {
  std::vector<fs::path> folders;
  std::set<fs::path> planned;
  for (const std::string& root : config.case_folders) {
    std::set<fs::path> seen;
    std::vector<fs::path> found;
    DELCHECK_RETURN_IF_ERROR(FindCaseFolders(root, seen, found));
    if (found.empty()) return InvalidInput(root, ": no folder in it holds a ", kModelFile);
    absl::c_copy_if(found, std::back_inserter(folders), [&](const fs::path& each) {
      return planned.insert(fs::canonical(each)).second;
    });
  }
  FolderCases cases;
  for (const fs::path& folder : folders) {
    const auto load = [folder, partner = config.partner, exact = config.acceptance.exact] {
      return LoadToRun(folder, partner, exact);
    };
    // Read now, so that a malformed folder stops the run before it starts, and again when its
    // turn comes, so that the cases are not all in memory at once.
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, load());
    std::string parts = cases.digest + test_case.label.id + Digest(test_case);
    for (const std::vector<Array>& outputs : test_case.recorded_outputs) {
      for (const Array& output : outputs) parts += ShapeText(output.shape) + Digest(output.bytes);
    }
    cases.digest = Digest(parts);
    test_case.label.origin = Origin::kCaseFolder;
    cases.plan.push_back({std::move(test_case.label), load});
  }
  MakeIdsDistinct(folders, is_taken, cases.plan);
  return cases;
}

std::string FolderNameFor(const std::string& case_id) {
  constexpr size_t kReadableLength = 48;
  std::string name = case_id.substr(0, kReadableLength);
  std::replace_if(name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const auto digest = static_cast<uint32_t>(Random(0, case_id).Next());
  return absl::StrCat(name, "-", absl::Hex(digest, absl::kZeroPad8));
}

}  // namespace delcheck
