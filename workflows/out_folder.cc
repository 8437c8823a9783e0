#include "workflows/out_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/cases/case.h"
#include "harness/cases/case_folder.h"
#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "harness/report/report_json.h"
#include "harness/triage/reproducers.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const fs::path relative =
      fs::relative(fs::absolute(path, ignored), fs::absolute(folder, ignored), ignored);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutFolder>> OutFolder::Claim(const std::string& path,
                                                            std::vector<std::string> inputs) {
  DELCHECK_RETURN_IF_ERROR(CheckWritableFolder(path));
  std::unique_ptr<OutFolder> folder(new OutFolder(path, std::move(inputs)));
  std::error_code ignored;
  const bool is_new = fs::create_directories(path, ignored);
  folder->lock_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Any other failure is of a file system that has no locks.
  if (flock(folder->lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::UnavailableError(path + ": another delcheck is writing there; name another --out");
  }
  folder->was_made_ = is_new;
  return folder;
}

OutFolder::~OutFolder() {
  if (std::error_code ignored; was_made_) fs::remove(path_, ignored);  // Only if it is empty.
}

bool OutFolder::IsInput(const fs::path& entry) const {
  return absl::c_any_of(inputs_, [&](const std::string& input) {
    return IsWithin(input, entry) || IsWithin(entry, input);
  });
}

absl::Status OutFolder::MoveAside(const std::vector<std::string>& globs,
                                  const std::string& holding) {
  std::error_code error;
  for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(path_, error), {})) {
    const auto matches = [&entry](const std::string& glob) {
      return MatchesGlob(glob, entry.filename());
    };
    if (absl::c_none_of(globs, matches) || (fs::is_directory(entry, error) && IsInput(entry)))
      continue;
    if (!holding.empty() && !fs::exists(entry / holding, error)) continue;
    for (int number = 1; aside_.empty(); ++number) {
      const fs::path next = path_ / "earlier" / absl::StrCat(number);
      if (fs::exists(next, error)) continue;
      DELCHECK_RETURN_IF_ERROR(WriteFile(next / kMovedAsideMark, std::string()));
      aside_ = next;
    }
    fs::rename(entry, aside_ / entry.filename(), error);
    if (error) return InvalidInput(entry.string(), ": cannot move it aside: ", error.message());
  }
  return absl::OkStatus();
}

absl::Status OutFolder::WriteReport(const Report& report) const {
  DELCHECK_RETURN_IF_ERROR(WriteFile(path_ / "junit.xml", RenderJUnit(report)));
  DELCHECK_RETURN_IF_ERROR(WriteFile(path_ / "report.html", RenderPage(report)));
  return WriteFile(path_ / "report.json", RenderJson(report));
}

absl::Status OutFolder::MoveResultsAside() {
  return MoveAside(
      {"report.json", "report.html", "junit.xml", "statement.html", "statement.md", kReproducers});
}

absl::Status OutFolder::RetirePass() {
  const fs::path file = path_ / "report.json";
  const auto is_it = [&](const std::string& input) {
    return IsWithin(input, file) || IsWithin(input + "/report.json", file);
  };
  const absl::StatusOr<Report> report = ReadReport(file);
  if ((report.ok() && !report->Passed()) || absl::c_any_of(inputs_, is_it)) return absl::OkStatus();
  // Without a report to say otherwise, the other two may be green.
  return report.ok() ? MoveResultsAside() : MoveAside({"report.html", "junit.xml"});
}

void RetirePassIn(const std::string& path, std::vector<std::string> inputs) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return;
  if (const auto folder = OutFolder::Claim(path, std::move(inputs)); folder.ok())
    (*folder)->RetirePass().IgnoreError();
}

}  // namespace delcheck
