#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "cli/terminal.h"
#include "harness/report/console.h"
#include "harness/report/merge.h"
#include "harness/report/report_json.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {
namespace {

absl::StatusOr<StoredReport> Load(std::string path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    path = std::filesystem::path(path) / "report.json";
  }
  DELCHECK_ASSIGN_OR_RETURN(Report report, ReadReport(path));
  return StoredReport{std::move(path), std::move(report)};
}

class ReportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("REPORT", "", paths_,
              "The report.json or --out folder of a run, or of each of its shards");
    flags.Add("--against", "OLD.json", against_, "Show what changed since this report");
    flags.Add("--out", "DIR", out_dir_, "Where the merged report goes");
  }

  absl::StatusOr<Verdict> Run() override {
    std::vector<StoredReport> shards;
    for (const std::string& path : paths_) {
      DELCHECK_ASSIGN_OR_RETURN(shards.emplace_back(), Load(path));
    }
    std::optional<StoredReport> earlier;
    if (!against_.empty()) {
      DELCHECK_ASSIGN_OR_RETURN(earlier, Load(against_));
    }
    DELCHECK_ASSIGN_OR_RETURN(Report report, MergeShards(std::move(shards), out_dir_));
    if (earlier) {
      report.comparison = CompareReports(*earlier, report);
      std::cout << RenderComparison(*report.comparison) << "\n";
    }
    return Conclude(report, out_dir_);
  }

 private:
  std::vector<std::string> paths_;
  std::string against_;
  std::string out_dir_ = "delcheck-out";
};

}  // namespace

std::unique_ptr<Command> MakeReportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace delcheck::cli
