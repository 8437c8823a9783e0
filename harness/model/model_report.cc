#include "harness/model/model_report.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/findings/text.h"
#include "harness/reduce/reducer.h"
#include "harness/report/wording.h"
#include "harness/triage/reproducers.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// Once these are spent, reproducers still get synthetic data, but no longer shrink.
constexpr double kReductionSecondsEach = 3;
constexpr double kReductionSecondsInAll = 10;

constexpr size_t kListedGroups = 12;
constexpr size_t kListWidth = 100;

class Reproducers {
 public:
  Reproducers(Runner& runner, const std::string& out_dir) : runner_(runner), out_dir_(out_dir) {}

  absl::Status Save(Case evidence, ReportedFinding& reported) {
    reported.holds_user_data = true;
    if (!runner_.OutOfTime()) Shrink(evidence, reported);
    evidence.label = reported.label;
    return SaveReproducerOf(reported, std::move(evidence), out_dir_, runner_.options());
  }

 private:
  void Shrink(Case& evidence, ReportedFinding& reported) {
    const Stopwatch stopwatch;
    // Judged as a case, the evidence may break another rule than the model's check named.
    const bool hangs = reported.finding.rule == Rule::kHang;
    const CaseResult result = runner_.Run(evidence, hangs ? Patience::kShort : Patience::kFull);
    if (result.findings.empty()) return;
    const Finding* error = FirstError(result.findings);
    const Finding& shown = error != nullptr ? *error : result.findings.front();
    if (seconds_left_ > 0) reported.error_map = MapInFull(evidence, shown, runner_);
    const ReduceOptions options = {std::min(kReductionSecondsEach, seconds_left_),
                                   /*private_data=*/true};
    if (std::optional<Reduction> reduction = Reduce(evidence, shown.rule, runner_, options)) {
      evidence = std::move(reduction->test_case);
      reported.holds_user_data = reduction->holds_original_data;
    }
    seconds_left_ -= stopwatch.Seconds();
  }

  Runner& runner_;
  const std::string& out_dir_;
  double seconds_left_ = kReductionSecondsInAll;
};

// "0-4, 7, 9-12".
std::string RangesText(const std::vector<int>& nodes) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < nodes.size(); first = ++last) {
    while (last + 1 < nodes.size() && nodes[last + 1] == nodes[last] + 1) ++last;
    ranges.push_back(first == last ? absl::StrCat(nodes[first])
                                   : absl::StrCat(nodes[first], "-", nodes[last]));
  }
  return absl::StrCat(nodes.size() == 1 ? "node " : "nodes ",
                      Printable(absl::StrJoin(ranges, ", "), kListWidth));
}

// What stands before and after the list of a group's nodes.
using Caption = std::pair<std::string, std::string>;
using Captioner = std::function<std::optional<Caption>(const NodeResult&)>;

// One line for the nodes of each caption, in the order of their first nodes.
void AddGroups(const ModelResult& graph, const Captioner& captioner, std::string& text) {
  std::vector<Caption> order;
  std::map<Caption, std::vector<int>> groups;
  for (const NodeResult& node : graph.nodes) {
    const std::optional<Caption> caption = captioner(node);
    if (!caption) continue;
    if (groups.count(*caption) == 0) order.push_back(*caption);
    groups[*caption].push_back(node.index);
  }
  for (size_t i = 0; i < std::min(order.size(), kListedGroups); ++i) {
    const auto& [before, after] = order[i];
    const std::string line =
        absl::StrCat(before, RangesText(groups[order[i]]), after.empty() ? "" : ": ", after);
    absl::StrAppend(&text, "  ", Printable(line), "\n");
  }
  if (order.size() > kListedGroups) {
    absl::StrAppend(&text, "  ... and ", order.size() - kListedGroups, " more in the report\n");
  }
}

std::optional<Caption> PartitionCaption(const NodeResult& node) {
  if (!node.partition) return std::nullopt;
  return Caption{absl::StrCat("partition ", *node.partition, ": "), ""};
}

Captioner OutcomeCaption(Outcome outcome, const char* heading) {
  return [outcome, heading](const NodeResult& node) -> std::optional<Caption> {
    if (node.outcome != outcome) return std::nullopt;
    return Caption{absl::StrCat(heading, ": ", node.op, ", "), node.reason};
  };
}

}  // namespace

absl::Status ReportModels(ModelCheck check, Runner& runner, const std::string& out_dir,
                          Report& report) {
  const Baseline& baseline = runner.options().baseline;
  Reproducers reproducers(runner, out_dir);
  for (Judgement& judgement : check.judgements) {
    CaseResult& result = judgement.result;
    if (baseline.Excuses(result)) result.outcome = Outcome::kKnown;
    report.Count(result);
    for (const Finding& finding : result.findings) {
      ReportedFinding reported = {finding, result.label, {result.label.id}};
      if (const BaselineEntry* entry = baseline.Find(finding.rule, result.label.id)) {
        reported.reason = entry->reason;
        report.known_findings.push_back(std::move(reported));
        continue;
      }
      reported.graph = judgement.sketch;
      DELCHECK_RETURN_IF_ERROR(reproducers.Save(judgement.evidence, reported));
      report.findings.push_back(std::move(reported));
    }
  }
  std::stable_partition(report.findings.begin(), report.findings.end(),
                        [](const auto& reported) { return IsError(reported.finding); });
  report.models = std::move(check.graphs);
  return absl::OkStatus();
}

std::string RenderModels(const std::vector<ModelResult>& graphs) {
  std::string text;
  for (const ModelResult& graph : graphs) {
    absl::StrAppend(&text, Printable(GraphTitle(graph, graphs)), ": ", DelegationText(graph), "\n");
    AddGroups(graph, PartitionCaption, text);
    AddGroups(graph, OutcomeCaption(Outcome::kDeclined, "on the CPU"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kNotRun, "not checked"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kKnown, "known to fail"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kFailed, "FAULTY"), text);
    if (!graph.whole.empty())
      absl::StrAppend(&text, "  whole graph: ", Printable(graph.whole), "\n");
    text += "\n";
  }
  return text;
}

}  // namespace delcheck
