#include "harness/report/report_json.h"

#include <map>
#include <stdexcept>
#include <vector>

#include "base/files.h"
#include "base/invalid_input.h"
#include "base/json_fields.h"
#include "base/json_text.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/result_json.h"
#include "harness/report/settings_json.h"
#include "nlohmann/json.hpp"

namespace delcheck {

using nlohmann::json;

constexpr int kReportFormat = 1;
constexpr int64_t kMaxReportBytes = 256 << 20;

std::vector<std::string> NamesOf(Origin /*unused*/) { return {"", "case-folder", "model"}; }
std::vector<std::string> NamesOf(Confirmation /*unused*/) {
  return {"", "confirmed", "needs-earlier-cases", "intermittent"};
}

template <typename Visit>
void Fields(ReportedGap& reported, Visit& field) {
  Fields(reported.gap, field);
  field("count", reported.count);
  field("outcome", reported.outcome);
  field("reason", reported.reason);
  field("cases", reported.cases);
  field("subjects", reported.subjects);
}

template <typename Visit>
void Fields(Tally& tally, Visit& field) {
  field("passed", tally.passed);
  field("failed", tally.failed);
  field("declined", tally.declined);
  field("known", tally.known);
  field("not_run", tally.not_run);
  field("unjudged", tally.unjudged);
}

template <typename Visit>
void Fields(GraphSketch::Tensor& tensor, Visit& field) {
  field("name", tensor.name);
  field("format", tensor.format);
  field("constant", tensor.constant);
  field("wrong", tensor.wrong);
}

template <typename Visit>
void Fields(GraphSketch::Node& node, Visit& field) {
  field("operator", node.op);
  field("options", node.options);
  field("inputs", node.inputs);
  field("outputs", node.outputs);
  field("partition", node.partition);
  field("other_delegate", node.other_delegate);
  field("index", node.index);
  field("blamed", node.blamed);
}

template <typename Visit>
void Fields(GraphSketch& graph, Visit& field) {
  field("tensors", graph.tensors);
  field("nodes", graph.nodes);
  field("outputs", graph.outputs);
  field("is_excerpt", graph.is_excerpt);
  field("partitions_unknown", graph.partitions_unknown);
}

template <typename Visit>
void Fields(ErrorMap& map, Visit& field) {
  field("shape", map.shape);
  field("along_axes", map.along_axes);
  field("grid", map.grid);
  field("row_axis", map.row_axis);
  field("before_reduction", map.before_reduction);
}

template <typename Visit>
void Fields(ReportedFinding& reported, Visit& field) {
  Fields(reported.finding, field);
  field("operator", reported.label.op);
  field("operators", reported.operators);
  field("type", reported.label.type);
  field.Derived("count", reported.cases.size());
  field("case", reported.label.id);
  field("origin", reported.label.origin);
  field("cases", reported.cases);
  field("confirmation", reported.confirmation);
  field("shows_on_second_host", reported.shows_on_second_host);
  field("reproducer", reported.reproducer);
  field("replay", reported.replay);
  field("holds_user_data", reported.holds_user_data);
  field("reason", reported.reason);
  field("only_with", reported.only_with);
  field("passing_neighbour", reported.passing_neighbour);
  field("graph", reported.graph);
  field("error_map", reported.error_map);
}

template <typename Visit>
void Fields(NodeResult& node, Visit& field) {
  field("index", node.index);
  field("operator", node.op);
  field("partition", node.partition);
  field("outcome", node.outcome);
  field("reason", node.reason);
  field("error_share", node.error_share);
}

template <typename Visit>
void Fields(OutputResult& output, Visit& field) {
  field("index", output.index);
  field("tensor", output.tensor);
  field("error", output.error);
  field("limit", output.limit);
  field("cosine", output.cosine);
  field("same_top_1", output.same_top);
}

template <typename Visit>
void Fields(DatasetOutput& output, Visit& field) {
  field("index", output.index);
  field("tensor", output.tensor);
  field("errors", output.errors);
  field("least_cosine", output.least_cosine);
  field("same_top_1", output.same_top);
}

template <typename Visit>
void Fields(DatasetResult& dataset, Visit& field) {
  field("path", dataset.path);
  field("samples", dataset.samples);
  field("worst", dataset.worst);
  field("outputs", dataset.outputs);
}

template <typename Visit>
void Fields(ModelResult& model, Visit& field) {
  field("file", model.file);
  field("subgraph", model.subgraph);
  field("title", model.title);
  field("whole", model.whole);
  field("outputs", model.outputs);
  field("nodes", model.nodes);
  field("decomposes", model.decomposes);
  field("steps", model.steps);
  field("dataset", model.dataset);
}

template <typename Visit>
void Fields(EntryTally& tally, Visit& field) {
  field("line", tally.line);
  field("entry", tally.entry);
  field("is_claim", tally.is_claim);
  field("needed", tally.needed);
  field("matched", tally.matched);
  field("reached", tally.reached);
  field("hits", tally.hits);
  field("lost_case", tally.lost_case);
}

template <typename Visit>
void Fields(ClaimLimits& limits, Visit& field) {
  field("sizes", limits.sizes);
  field("inferred", limits.inferred);
  field("unexplained", limits.unexplained);
}

// The report's "summary", which also holds the time.
struct TimedTally {
  Tally& tally;
  double& seconds;
};

template <typename Visit>
void Fields(TimedTally& summary, Visit& field) {
  Fields(summary.tally, field);
  field.Derived("cases", summary.tally.cases());
  field("seconds", summary.seconds);
}

template <typename Visit>
void Fields(Report& report, Visit& field) {
  TimedTally summary{report.summary, report.seconds};
  field.Derived("format", kReportFormat);
  field.Derived("verdict", !report.FoundNoError() ? "fail"
                           : report.Passed()      ? "pass"
                                                  : "incomplete");
  field("partial", report.partial);
  field("settings", report.settings);
  field("provenance", report.provenance);
  field("contents", report.contents);
  field("notes", report.notes);
  field.Required("summary", summary);
  field.Required("findings", report.findings);
  field("known_findings", report.known_findings);
  field("gaps", report.gaps);
  std::map<std::string, int64_t> causes;
  for (const ReportedGap& reported : report.gaps) {
    if (reported.outcome == Outcome::kNotRun) causes[reported.gap.Text()] += reported.count;
  }
  field("not_run_causes", causes);
  // Release 0.1 kept only the texts.
  if (report.gaps.empty()) {
    for (const auto& [why, count] : causes) {
      report.gaps.push_back({{GapCause::kCannotApply, why}, count});
    }
  }
  field("suites", report.suites);
  field.Required("operators", report.operators);
  field("limits", report.limits);
  field("offers", report.offers);
  field("models", report.models);
  field("stale_entries", report.stale_entries);
  field("lost_claims", report.lost_claims);
  field("grown_errors", report.grown_errors);
  field("entry_tallies", report.entry_tallies);
  field("baseline_update", report.baseline_update);
  field("comparison", report.comparison);
}

std::string RenderJson(const Report& report) {
  Report copy = report;  // Fields() hands out references that may be written through.
  return JsonText(JsonWriter::Write(copy), 2) + "\n";
}

absl::StatusOr<Report> ParseReport(const std::string& text) {
  try {
    const json in = json::parse(text);
    if (!in.is_object() || !in.contains("format") || !in["format"].is_number_integer()) {
      return InvalidInput("it is no report.json of delcheck, since it states no format");
    }
    if (in["format"] != kReportFormat) {
      return InvalidInput("it has format ", in["format"].dump(), ", and this delcheck reads only ",
                          kReportFormat);
    }
    Report report;
    JsonReader(in, "").Read(report);
    return report;
  } catch (const json::exception& error) {
    return InvalidInput("it is not JSON in UTF-8: " + Printable(error.what(), 200));
  } catch (const std::invalid_argument& error) {
    return InvalidInput(error.what());
  }
}

absl::StatusOr<Report> ReadReport(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, kMaxReportBytes));
  absl::StatusOr<Report> report = ParseReport(std::string(file.begin(), file.end()));
  if (report.ok()) return report;
  return InvalidInput(path, ": ", report.status().message());
}

}  // namespace delcheck
