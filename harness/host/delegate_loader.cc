#include "harness/host/delegate_loader.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "harness/host/play_steps.h"

namespace delcheck {
namespace {

constexpr char kFolderMark[] = "{tmp}";

absl::Status RefuseMisspeltName(const std::string& name, const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_bare_word =
      name.find_first_of("./") == std::string::npos && path.filename() == name;
  if (!is_bare_word || std::filesystem::exists(path, ignored)) return absl::OkStatus();
  std::string message = "it is no file, and none of the bundled delegates:";
  for (const auto& [bundled, file] : kBundledPlugins) absl::StrAppend(&message, " ", bundled);
  return absl::NotFoundError(message);
}

}  // namespace

std::string LibraryPath(const std::string& name, const std::string& plugin_dir) {
  for (const auto& [bundled, file] : kBundledPlugins) {
    if (name == bundled) return absl::StrCat(plugin_dir, "/", file);
  }
  // dlopen would look for a bare file name everywhere but in the working directory.
  std::error_code ignored;
  return std::filesystem::absolute(name, ignored);
}

bool IsBundledPlugin(const std::string& name) {
  return std::any_of(std::begin(kBundledPlugins), std::end(kBundledPlugins),
                     [&name](const auto& bundled) { return name == bundled.first; });
}

void DelegateLoader::Register(const std::string& name, DelegateFactory factory) {
  factories_[name] = std::move(factory);
}

absl::StatusOr<DelegatePtr> DelegateLoader::Create(const DelegateSpec& spec,
                                                   const std::string& case_folder) {
  absl::StatusOr<DelegatePtr> delegate = OpenAndCreate(spec, case_folder);
  if (delegate.ok()) return delegate;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot load ", spec.name, ": ", delegate.status().message()));
}

Observation DelegateLoader::Play(const Case& test_case, DelegateSpec subject,
                                 const std::string& case_folder, double leak_seconds) {
  if (test_case.inspects_loading) subject.options.emplace_back(kNoCallbackOption, "");
  const auto create = [&](int slot) {
    return Create(slot == kSubjectSlot ? subject : test_case.neighbours[slot - 1], case_folder);
  };
  Observation observation = PlaySteps(test_case, create, leak_seconds);
  if (test_case.inspects_loading) observation.findings = Doubts().findings;
  return observation;
}

absl::StatusOr<DelegatePtr> DelegateLoader::OpenAndCreate(const DelegateSpec& spec,
                                                          const std::string& case_folder) {
  if (factories_.count(spec.name) == 0) {
    const std::string path = LibraryPath(spec.name, plugin_dir_);
    const bool is_accelerator = IsAccelerator(spec, path);
    if (!is_accelerator) DELCHECK_RETURN_IF_ERROR(RefuseMisspeltName(spec.name, path));
    DELCHECK_ASSIGN_OR_RETURN(DelegateFactory factory,
                              is_accelerator ? OpenAccelerator(spec.name, path, accelerator_)
                                             : OpenDelegateLibrary(path));
    Register(spec.name, std::move(factory));
  }
  DelegateOptions options = spec.options;
  for (auto& [key, value] : options) value = WithCaseFolder(value, case_folder);
  return factories_.at(spec.name)(options);
}

std::string WithCaseFolder(const std::string& value, const std::string& case_folder) {
  return absl::StrReplaceAll(value, {{kFolderMark, case_folder}});
}

bool WantsCaseFolder(const DelegateSpec& spec) {
  return std::any_of(spec.options.begin(), spec.options.end(), [](const auto& option) {
    return absl::StrContains(option.second, kFolderMark);
  });
}

}  // namespace delcheck
