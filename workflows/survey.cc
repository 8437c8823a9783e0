#include "workflows/survey.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/execute/compiled_case.h"
#include "harness/execute/hosts.h"
#include "harness/judge/case_judge.h"
#include "suites/sizes.h"
#include "suites/suite.h"
#include "suites/support.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

CaseResult JudgeClaim(const Case& test_case, const Observation& observation) {
  CaseResult result = JudgeCase(test_case, observation, Acceptance());
  // The runtime turned the delegation down, so the CPU would run the node.
  if (result.outcome == Outcome::kPassed && observation.steps.back().status != kTfLiteOk) {
    result.outcome = Outcome::kDeclined;
  }
  return result;
}

std::optional<std::string> WhyIncomplete(const std::vector<CaseResult>& results) {
  Report report;
  for (const CaseResult& result : results) report.Count(result);
  return report.WhyIncomplete();
}

CaseResult JudgeCompilation(const Case& test_case, const Observation& observation) {
  if (observation.gap) return NotRun(test_case.label, *observation.gap);
  return {test_case.label,
          ClaimedFocus(test_case, observation) ? Outcome::kPassed : Outcome::kDeclined};
}

}  // namespace

absl::StatusOr<SupportMatrix> SurveySupport(RunConfig config, ProgressFunction on_progress) {
  config.suites = {"numeric"};
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config, {std::move(on_progress)}));
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(config, nullptr));
  const SuiteRequest request = RequestOf(config);
  session->JudgeBy(JudgeClaim);
  DELCHECK_ASSIGN_OR_RETURN(const auto results,
                            session->Survey(PlanOffers(selected.plan, request)));
  SupportMatrix matrix{config.delegate.name, LevelName(config.level),
                       SummarizeOffers(results, request), WhyIncomplete(results)};
  std::vector<CaseResult> sizes;
  for (auto plan = PlanLargestSizes(matrix.rows, request); !plan.empty();
       plan = PlanTowardsEdges(sizes, config.seed))
    absl::c_move(session->Check(ApplyOnly(std::move(plan))), std::back_inserter(sizes));
  AddSizeLimits(sizes, matrix.rows);
  return matrix;
}

absl::StatusOr<Calibration> Calibrate(RunConfig config, ProgressFunction on_progress) {
  config.suites = {"numeric"};
  DELCHECK_ASSIGN_OR_RETURN(auto session, Session::Open(config, {std::move(on_progress)}));
  DELCHECK_ASSIGN_OR_RETURN(SelectedCases selected, SelectCases(config, nullptr));
  Calibrator calibrator;
  session->JudgeBy([&](const Case& test_case, const Observation& seen) {
    return calibrator.Judge(test_case, seen);
  });
  DELCHECK_ASSIGN_OR_RETURN(const auto results, session->Survey(std::move(selected.plan)));
  session.reset();  // The fitting needs no device.
  Calibration calibration = calibrator.Conclude(results);
  calibration.why_incomplete = WhyIncomplete(results);
  return calibration;
}

absl::StatusOr<Report> FillCompileCache(const RunConfig& config, ProgressFunction on_progress) {
  if (config.compile_cache.empty())
    return InvalidInput("--compile and --compile-cache are required");
  DELCHECK_ASSIGN_OR_RETURN(
      const auto session,
      Session::Open(config, {std::move(on_progress)}, HostInfo{"", "", {}, OpenCompilerOnly}));
  session->JudgeBy(JudgeCompilation);
  DELCHECK_ASSIGN_OR_RETURN(SelectedCases selected, SelectCases(config, session.get()));
  DELCHECK_ASSIGN_OR_RETURN(auto results, session->Survey(selected.plan));
  SearchEdges(*session, selected, results);  // The run will ask for those models too.
  Report report;
  for (const CaseResult& result : results) report.Count(result);
  return report;
}

}  // namespace delcheck
