
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "harness/report/console.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

constexpr size_t kListedGroups = 12;
constexpr size_t kListWidth = 100;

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

std::string OutputText(const OutputResult& output) {
  std::string text = absl::StrFormat("output %d: RMS error %.3g, ", output.index, output.error);
  text +=
      std::isfinite(output.limit) ? absl::StrFormat("limit %.3g", output.limit) : "no limit uncut";
  if (output.cosine) absl::StrAppendFormat(&text, ", cosine %.6f", *output.cosine);
  if (output.same_top) text += *output.same_top ? ", same top-1" : ", another top-1";
  return text;
}

bool ModelResult::IsNotable() const {
  return decomposes.empty() || absl::c_any_of(nodes, [](const NodeResult& node) {
           return node.outcome != Outcome::kPassed && node.outcome != Outcome::kDeclined;
         });
}

std::vector<std::string> DatasetLines(const DatasetResult& dataset) {
  std::vector<std::string> lines = {absl::StrCat(Counted(dataset.samples.size(), "sample"),
                                                 "; the nodes were checked alone on the worst, ",
                                                 dataset.worst)};
  for (const DatasetOutput& output : dataset.outputs) {
    if (output.errors.empty()) continue;
    std::string& line = lines.emplace_back(absl::StrFormat(
        "output %d: RMS error %.3g on average and %.3g at most", output.index,
        absl::c_accumulate(output.errors, 0.0) / static_cast<double>(output.errors.size()),
        *absl::c_max_element(output.errors)));
    if (output.least_cosine)
      absl::StrAppendFormat(&line, ", cosine %.6f at least", *output.least_cosine);
    if (output.same_top)
      absl::StrAppend(&line, ", same top-1 in ", *output.same_top, " of ", output.errors.size());
  }
  return lines;
}

std::string DecompositionsText(const std::vector<ModelResult>& graphs) {
  int count = 0;
  Tally nodes;
  for (const ModelResult& graph : graphs) {
    if (graph.IsNotable()) continue;
    ++count;
    for (const NodeResult& node : graph.nodes) nodes.Count(node.outcome);
  }
  if (count == 0) return "";
  return absl::StrCat(Counted(count, "composite"), " ran through their decompositions, where ",
                      Counted(nodes.passed, "node"), " passed and ", WithCommas(nodes.declined),
                      " stayed on the CPU");
}

std::string RenderModels(const std::vector<ModelResult>& graphs) {
  std::string text;
  for (const ModelResult& graph : graphs) {
    if (!graph.IsNotable()) continue;
    absl::StrAppend(&text, Printable(GraphTitle(graph, graphs)), ": ", DelegationText(graph), "\n");
    AddGroups(graph, PartitionCaption, text);
    AddGroups(graph, OutcomeCaption(Outcome::kDeclined, "on the CPU"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kNotRun, "not checked"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kUnjudged, "not judged"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kKnown, "known to fail"), text);
    AddGroups(graph, OutcomeCaption(Outcome::kFailed, "FAULTY"), text);
    if (!graph.whole.empty())
      absl::StrAppend(&text, "  whole graph: ", Printable(graph.whole), "\n");
    for (size_t i = 0; i < std::min(graph.outputs.size(), kListedGroups); ++i)
      absl::StrAppend(&text, "    ", OutputText(graph.outputs[i]), "\n");
    if (graph.outputs.size() > kListedGroups) text += "    ... and more in the report\n";
    if (!graph.steps.empty()) absl::StrAppend(&text, "  ", Printable(graph.steps), "\n");
    const char* indent = "  ";
    for (const std::string& line :
         graph.dataset ? DatasetLines(*graph.dataset) : std::vector<std::string>())
      absl::StrAppend(&text, std::exchange(indent, "    "), Printable(line), "\n");
    text += "\n";
  }
  if (const std::string rest = DecompositionsText(graphs); !rest.empty()) text += rest + ".\n\n";
  return text;
}

}  // namespace delcheck
