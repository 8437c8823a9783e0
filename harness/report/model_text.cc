
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <utility>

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

std::string RenderModels(const std::vector<ModelResult>& graphs) {
  std::string text;
  for (const ModelResult& graph : graphs) {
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
    text += "\n";
  }
  return text;
}

}  // namespace delcheck
