#include "workflows/replay.h"

#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "harness/cases/case_folder.h"
#include "harness/report/verdict.h"
#include "harness/triage/reproducers.h"
#include "workflows/run.h"
#include "workflows/selection.h"
#include "workflows/session.h"
#include "workflows/setting_values.h"

namespace delcheck {
namespace {

// A probe must neither stop at a breakpoint nor end this process.
absl::StatusOr<std::unique_ptr<Session>> StartProber(RunConfig config) {
  config.in_process = false;
  DELCHECK_ASSIGN_OR_RETURN(std::unique_ptr<Session> prober, Session::Open(std::move(config)));
  DELCHECK_RETURN_IF_ERROR(prober->Start());
  return prober;
}

absl::StatusOr<std::vector<PlannedCase>> PlanById(const std::string& id, RunConfig config) {
  config.level = Level::kDeep;  // It holds the other levels' cases too.
  config.ids = {id};
  const std::vector<std::string> parts = absl::StrSplit(id, '/');
  if (parts.size() > 1 && parts[0] == "numeric") ParseValue(parts[1], config.ops).IgnoreError();
  DELCHECK_ASSIGN_OR_RETURN(const auto prober, StartProber(config));
  absl::StatusOr<SelectedCases> selected = SelectCases(config, prober.get());
  if (selected.ok()) return std::move(selected->plan);
  return absl::NotFoundError(
      absl::StrCat(id, " is neither a folder nor the id of a case for this delegate"));
}

bool ClaimsOtherCases(Session& session) {
  session.checker().executor().Restart();
  const auto prober = StartProber(session.config);
  return prober.ok() && ClaimsAnything(Level::kQuick, (*prober)->checker());
}

// `target` is a folder, a file in one, or an id.
absl::StatusOr<std::vector<PlannedCase>> Plan(const std::string& target, RunConfig config,
                                              Session& session) {
  const std::filesystem::path path = target;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return PlanById(target, config);
  const bool is_part = path.filename() == "model.tflite" || path.filename() == "case.json";
  config.case_folders = {is_part ? std::filesystem::absolute(path, ignored).parent_path() : path};
  DELCHECK_ASSIGN_OR_RETURN(FolderCases cases,
                            PlanFolderCases(config, [](const std::string&) { return false; }));
  session.inventory.Add("the case folders", cases.digest);
  return std::move(cases.plan);
}

}  // namespace

absl::StatusOr<Report> Replay(const std::string& target, const RunConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config));
  // The next replay may well be of another of them.
  DELCHECK_RETURN_IF_ERROR(
      session->ClaimOutFolder({target, absl::StrCat(config.out_dir, "/", kReproducers)}));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<PlannedCase> plan, Plan(target, config, *session));
  DELCHECK_RETURN_IF_ERROR(session->Start());
  DELCHECK_RETURN_IF_ERROR(session->MakeRoom(/*keeps_journal=*/false));
  DELCHECK_ASSIGN_OR_RETURN(Report report,
                            session->Conclude(plan, session->Check(plan), /*as_they_are=*/true));
  report.settings.level.clear();
  report.partial = interrupted;
  // To decline a node is one way to fix it, but to decline every node is not.
  if (report.summary.declined < report.summary.cases() || !ClaimsOtherCases(*session))
    RequireClaims(report);
  return session->Publish(std::move(report));
}

}  // namespace delcheck
