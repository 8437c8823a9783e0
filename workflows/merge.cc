#include "workflows/merge.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "base/files.h"
#include "base/status_macros.h"
#include "harness/report/merge.h"
#include "harness/report/report_json.h"
#include "harness/report/statement.h"
#include "harness/triage/reproducers.h"
#include "suites/suite.h"
#include "workflows/claim_limits.h"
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

absl::Status WriteStatement(const Report& report, const std::string& out_dir) {
  std::vector<std::string> suites;
  for (const Suite& suite : AllSuites()) suites.emplace_back(suite.name);
  const Document statement = StatementOf(report, suites);
  DELCHECK_RETURN_IF_ERROR(WriteFile(out_dir + "/statement.html", DocumentAsHtml(statement)));
  return WriteFile(out_dir + "/statement.md", DocumentAsMarkdown(statement));
}

}  // namespace

absl::StatusOr<Report> MergeReports(const std::vector<std::string>& paths,
                                    const std::string& against, const std::string& out_dir,
                                    bool with_statement) {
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
  // A statement says so if it is of a lone shard.
  if (!with_statement || shards.size() != 1) DELCHECK_RETURN_IF_ERROR(CheckShards(shards));

  DELCHECK_ASSIGN_OR_RETURN(const auto folder, OutFolder::Claim(out_dir, reproducers));
  DELCHECK_RETURN_IF_ERROR(folder->MoveResultsAside());
  DELCHECK_ASSIGN_OR_RETURN(Report report, MergeShards(std::move(shards), out_dir));
  FindClaimLimits(report);
  if (earlier) report.comparison = CompareReports(*earlier, report);
  DELCHECK_RETURN_IF_ERROR(folder->WriteReport(report));
  if (with_statement) DELCHECK_RETURN_IF_ERROR(WriteStatement(report, out_dir));
  return report;
}

}  // namespace delcheck
