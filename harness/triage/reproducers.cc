#include "harness/triage/reproducers.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/reference_outputs.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

constexpr char kReproducers[] = "reproducers";

bool Matches(const fs::path& path, const std::vector<const char*>& globs) {
  return absl::c_any_of(globs,
                        [&](const char* glob) { return MatchesGlob(glob, path.filename()); });
}

// Follows no link, so that nothing outside the folder is touched.
std::vector<fs::path> Entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(folder, error))) return entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

void RemoveCaseFiles(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& entry : Entries(folder)) {
    if (Matches(entry, {"set_[0-9]*"})) RemoveCaseFiles(entry);
    if (Matches(entry, {"model.tflite", "case.json", "input_[0-9].npy", "input_[0-9]*[0-9].npy",
                        "output_[0-9].npy", "output_[0-9]*[0-9].npy"})) {
      fs::remove(entry, ignored);
    }
  }
  if (fs::is_directory(fs::symlink_status(folder, ignored))) fs::remove(folder, ignored);
}

// Relative to the output folder. One case may stand for findings of several rules.
std::string ReproducerPath(const std::string& case_id, Rule rule) {
  return absl::StrCat(kReproducers, "/", FolderNameFor(case_id + " " + Describe(rule).id));
}

// Its name is the one that we would give to the case in it.
bool IsOurs(const fs::path& folder) {
  const absl::StatusOr<Case> saved = LoadCase(folder);
  if (!saved.ok()) return false;
  const std::string& id = saved->label.id;
  return folder.filename() == FolderNameFor(id) ||
         absl::c_any_of(AllRules(), [&](const RuleInfo& info) {
           return folder.filename() == fs::path(ReproducerPath(id, info.rule)).filename();
         });
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const fs::path relative = fs::relative(path, folder, ignored);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

absl::Status SaveReproducer(Case test_case, const std::string& folder) {
  if (test_case.recorded_outputs.empty()) {
    test_case.recorded_outputs = ReferenceOutputs(test_case).value_or(test_case.recorded_outputs);
  }
  return SaveCase(test_case, folder);
}

absl::Status SaveReproducerOf(ReportedFinding& reported, Case test_case,
                              const std::string& out_dir) {
  reported.reproducer = ReproducerPath(test_case.label.id, reported.finding.rule);
  return SaveReproducer(std::move(test_case), absl::StrCat(out_dir, "/", reported.reproducer));
}

void RemoveOldReproducers(const std::string& out_dir, const std::vector<std::string>& kept) {
  for (const fs::path& folder : Entries(fs::path(out_dir) / kReproducers)) {
    const auto holds_it = [&folder](const std::string& each) { return IsWithin(folder, each); };
    if (absl::c_none_of(kept, holds_it) && IsOurs(folder)) RemoveCaseFiles(folder);
  }
}

}  // namespace delcheck
