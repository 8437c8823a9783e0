#include "harness/report/report_json.h"

#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "harness/cases/case_json.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

constexpr int kReportFormat = 1;

json TextOrNull(const std::string& text) { return text.empty() ? json() : json(text); }

json IndexOrNull(std::optional<int> index) { return index ? json(*index) : json(); }

// JSON has no number for NaN or infinity, so those are the strings "nan", "inf" and "-inf".
json Number(double value) { return std::isfinite(value) ? json(value) : json(absl::StrCat(value)); }

json ToJson(const Tally& tally) {
  json out;
  out["passed"] = tally.passed;
  out["failed"] = tally.failed;
  out["declined"] = tally.declined;
  out["known"] = tally.known;
  out["not_run"] = tally.not_run;
  return out;
}

json ToJson(const Mismatch& mismatch) {
  json out;
  out["position"] = mismatch.coordinates;
  out["expected"] = Number(mismatch.expected);
  out["lowest"] = Number(mismatch.lowest);
  out["highest"] = Number(mismatch.highest);
  out["actual"] = Number(mismatch.actual);
  out["wrong_elements"] = mismatch.wrong_elements;
  out["elements"] = mismatch.elements;
  return out;
}

json ToJson(Confirmation confirmation) {
  switch (confirmation) {
    case Confirmation::kConfirmed:
      return "confirmed";
    case Confirmation::kNeedsEarlierCases:
      return "needs-earlier-cases";
    case Confirmation::kIntermittent:
      return "intermittent";
    case Confirmation::kNotTried:
      break;
  }
  return {};
}

json ToJson(const ReportedFinding& reported) {
  const Finding& finding = reported.finding;
  json out;
  out["rule"] = Describe(finding.rule).id;
  out["severity"] = SeverityName(finding.severity);
  out["operator"] = TextOrNull(reported.label.op);
  out["type"] = TextOrNull(reported.label.type);
  out["node"] = IndexOrNull(finding.node);
  out["tensor"] = IndexOrNull(finding.tensor);
  out["count"] = reported.cases.size();
  out["case"] = TextOrNull(reported.label.id);
  out["cases"] = reported.cases;
  out["message"] = finding.message;
  out["detail"] = TextOrNull(finding.detail);
  out["log"] = TextOrNull(finding.log);
  out["mismatch"] = finding.mismatch ? ToJson(*finding.mismatch) : json();
  out["confirmation"] = ToJson(reported.confirmation);
  out["reproducer"] = TextOrNull(reported.reproducer);
  if (!reported.reason.empty()) out["reason"] = reported.reason;
  return out;
}

json ToJson(const std::vector<ReportedFinding>& findings) {
  json out = json::array();
  for (const ReportedFinding& finding : findings) out.push_back(ToJson(finding));
  return out;
}

json ToJson(const RunSettings& settings) {
  json out;
  out["delegate"] = SpecToJson(settings.delegate);
  out["host"] = settings.host;
  out["precision"] = settings.precision;
  out["allow"] = settings.allow;
  out["level"] = TextOrNull(settings.level);
  out["seed"] = settings.seed;
  return out;
}

template <typename Value>
json ToJson(const std::map<std::string, Value>& table) {
  json out = json::object();
  for (const auto& [name, value] : table) out[name] = ToJson(value);
  return out;
}

}  // namespace

std::string RenderJson(const Report& report) {
  json out;
  out["format"] = kReportFormat;
  out["verdict"] = report.Passed() && !report.partial ? "pass" : "fail";
  out["partial"] = report.partial;
  out["settings"] = ToJson(report.settings);
  out["summary"] = ToJson(report.summary);
  out["summary"]["cases"] = report.summary.cases();
  out["summary"]["seconds"] = report.seconds;
  out["findings"] = ToJson(report.findings);
  out["known_findings"] = ToJson(report.known_findings);
  out["stale_entries"] = report.stale_entries;
  out["not_run_causes"] = report.not_run_causes;
  out["suites"] = ToJson(report.suites);
  out["operators"] = ToJson(report.operators);
  return JsonText(out, 2) + "\n";
}

}  // namespace delcheck
