#include "harness/execute/board/parcel.h"

#include <unistd.h>

#include <filesystem>
#include <set>
#include <system_error>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/cases/delegate_spec.h"
#include "harness/execute/system_libraries.h"
#include "harness/host/symbols.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

constexpr char kProgram[] = "bin/delcheck";

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

absl::Status Add(const fs::path& source, const std::string& place, Parcel& parcel) {
  if (parcel.files.count(place) > 0) return absl::OkStatus();
  if (!IsFile(source) || access(source.c_str(), R_OK) != 0)
    return InvalidInput(source.string(), ": there is no such file to read");
  std::error_code ignored;
  parcel.files[place] = {source, FileDigest(source), fs::file_size(source, ignored)};
  return absl::OkStatus();
}

// `folders` are those that the libraries above it have named.
void FindCompanions(const fs::path& library, std::vector<fs::path> folders,
                    std::set<fs::path>& found) {
  if (!found.insert(library).second) return;
  const Needs needs = NeedsOf(library);
  const std::string origin = library.parent_path();
  for (const std::string& folder : needs.folders) {
    const std::string here =
        absl::StrReplaceAll(folder, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}});
    if (here != folder) folders.emplace_back(here);
  }
  for (const std::string& name : needs.libraries) {
    const auto has_it = [&name](const fs::path& folder) { return IsFile(folder / name); };
    if (const auto folder = absl::c_find_if(folders, has_it); folder != folders.end())
      FindCompanions((*folder / name).lexically_normal(), folders, found);
  }
}

bool IsOfTheSystem(const std::string& name) {
  for (const char* start : {"ld-", "ld64.", "libc.", "libm.", "libdl.", "libpthread.", "librt.",
                            "libstdc++.", "libgcc_s."}) {
    if (absl::StartsWith(name, start)) return true;
  }
  return false;
}

absl::Status AddDependencies(const fs::path& file, Parcel& parcel) {
  for (const fs::path library : DependenciesOf(file)) {
    const std::string name = library.filename();
    DELCHECK_RETURN_IF_ERROR(
        Add(library, (IsOfTheSystem(name) ? "lib/system/" : "lib/") + name, parcel));
    if (!absl::StartsWith(name, "libc.")) continue;
    // An older delegate names these parts of the C library, and they must match the rest.
    for (const std::string part : {"libdl.so.2", "libpthread.so.0", "librt.so.1"})
      Add(library.parent_path() / part, "lib/system/" + part, parcel).IgnoreError();
  }
  return absl::OkStatus();
}

}  // namespace

const char* const kBoardLauncher =
#include "board_launcher.inc"
    ;

std::string Parcel::Version() const {
  std::string listing;
  for (const auto& [place, file] : files) absl::StrAppend(&listing, file.digest, " ", place, "\n");
  return Digest(listing);
}

absl::StatusOr<Parcel> ParcelOfFile(const std::string& path) {
  Parcel parcel{{}, fs::path(path).filename()};
  DELCHECK_RETURN_IF_ERROR(Add(path, parcel.main, parcel));
  return parcel;
}

absl::StatusOr<Parcel> ParcelOfLibrary(const std::string& path) {
  std::error_code ignored;
  const fs::path given = fs::absolute(path, ignored);
  const fs::path library = fs::weakly_canonical(given.parent_path(), ignored) / given.filename();
  std::set<fs::path> found;
  FindCompanions(library, {}, found);
  fs::path top = library.parent_path();
  for (const fs::path& file : found) {
    while (top != top.root_path() && *file.lexically_relative(top).begin() == "..")
      top = top.parent_path();
  }
  Parcel parcel{{}, library.lexically_relative(top)};
  DELCHECK_RETURN_IF_ERROR(Add(given, parcel.main, parcel));
  for (const fs::path& file : found)
    DELCHECK_RETURN_IF_ERROR(Add(file, file.lexically_relative(top), parcel));
  return parcel;
}

absl::StatusOr<Parcel> ParcelOfBundle(const std::string& folder) {
  std::error_code error;
  const fs::path top = fs::weakly_canonical(fs::absolute(folder, error), error);
  if (!IsFile(top / kProgram) || !fs::is_directory(top / "lib/system", error))
    return InvalidInput(folder, " is not a folder that scripts/cross_build.sh has made");
  Parcel parcel{{}, kProgram};
  DELCHECK_RETURN_IF_ERROR(Add(top / kProgram, kProgram, parcel));
  for (const fs::path& file : fs::recursive_directory_iterator(top / "lib", error)) {
    if (IsFile(file)) DELCHECK_RETURN_IF_ERROR(Add(file, file.lexically_relative(top), parcel));
  }
  return parcel;
}

absl::StatusOr<Parcel> ParcelOfProgram(const std::string& program) {
  const fs::path top = fs::path(program).parent_path().parent_path();
  if (IsFile(top / "delcheck") && IsFile(top / kProgram)) return ParcelOfBundle(top);
  Parcel parcel{{}, kProgram};
  DELCHECK_RETURN_IF_ERROR(Add(program, kProgram, parcel));
  DELCHECK_RETURN_IF_ERROR(AddDependencies(program, parcel));
  for (const auto& [name, file] : kBundledPlugins) {
    const std::string place = absl::StrCat("lib/delcheck/", file);
    if (!IsFile(top / place)) continue;
    DELCHECK_RETURN_IF_ERROR(Add(top / place, place, parcel));
    DELCHECK_RETURN_IF_ERROR(AddDependencies(top / place, parcel));
  }
  return parcel;
}

}  // namespace delcheck
