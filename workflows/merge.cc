#include "workflows/merge.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "base/status_macros.h"
#include "harness/report/merge.h"
#include "harness/report/report_json.h"
#include "harness/triage/reproducers.h"
#include "workflows/out_folder.h"

namespace delcheck {
namespace {

absl::StatusOr<StoredReport> Load(std::string path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    path = std::filesystem::path(path) / "report.json";
  }
  DELCHECK_ASSIGN_OR_RETURN(Report report, ReadReport(path));
  return StoredReport{std::move(path), std::move(report)};
}

}  // namespace

absl::StatusOr<Report> MergeReports(const std::vector<std::string>& paths,
                                    const std::string& against, const std::string& out_dir) {
  std::vector<StoredReport> shards;
  std::vector<std::string> reproducers;
  for (const std::string& path : paths) {
    DELCHECK_ASSIGN_OR_RETURN(shards.emplace_back(), Load(path));
    reproducers.push_back(std::filesystem::path(shards.back().path).replace_filename(kReproducers));
  }
  std::optional<StoredReport> earlier;
  if (!against.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(earlier, Load(against));
  }
  DELCHECK_RETURN_IF_ERROR(CheckShards(shards));

  DELCHECK_ASSIGN_OR_RETURN(const auto folder, OutFolder::Claim(out_dir, reproducers));
  DELCHECK_RETURN_IF_ERROR(folder->MoveResultsAside());
  DELCHECK_ASSIGN_OR_RETURN(Report report, MergeShards(std::move(shards), out_dir));
  if (earlier) report.comparison = CompareReports(*earlier, report);
  DELCHECK_RETURN_IF_ERROR(folder->WriteReport(report));
  return report;
}

}  // namespace delcheck
