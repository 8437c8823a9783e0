
#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/model/stages.h"

namespace delcheck {
namespace {

// Enough for a layer normalization that is spelled out in single operators.
constexpr size_t kLongestStretch = 10;

using Window = std::vector<int>;

// Each of these multiplies the error radius of its input by the sum of its weights.
bool SumsProducts(const Node& node) {
  return node.op == kTfLiteBuiltinConv2d || node.op == kTfLiteBuiltinDepthwiseConv2d ||
         node.op == kTfLiteBuiltinTransposeConv || node.op == kTfLiteBuiltinFullyConnected ||
         node.op == kTfLiteBuiltinBatchMatmul;
}

// A node with the only reader of its result.
std::vector<Window> Pairs(const TracedGraph& traced, const std::map<int, int>& partitions) {
  const Graph& graph = traced.graph();
  std::map<int, std::set<int>> readers;
  for (int node = 0; node < traced.size(); ++node) {
    for (const int input : graph.nodes[node].inputs) readers[input].insert(node);
  }
  std::vector<Window> pairs;
  for (const auto& [node, partition] : partitions) {
    for (const int output : graph.nodes[node].outputs) {
      if (traced.IsUnpacker(node) || readers[output].size() != 1) continue;
      const auto reader = partitions.find(*readers[output].begin());
      if (reader != partitions.end() && reader->second == partition) {
        pairs.push_back({node, reader->first});
      }
    }
  }
  return pairs;
}

// More than two nodes in a row, of which only the first may sum products.
std::vector<Window> Stretches(const TracedGraph& traced, const std::map<int, int>& partitions) {
  std::vector<Window> stretches;
  for (const auto& [node, partition] : partitions) {
    if (traced.IsUnpacker(node)) continue;
    if (stretches.empty() || SumsProducts(traced.graph().nodes[node]) ||
        stretches.back().size() == kLongestStretch ||
        partitions.at(stretches.back().back()) != partition) {
      stretches.emplace_back();
    }
    stretches.back().push_back(node);
  }
  const auto is_short = [](const Window& window) { return window.size() <= 2; };
  stretches.erase(std::remove_if(stretches.begin(), stretches.end(), is_short), stretches.end());
  return stretches;
}

std::string FormOf(const TracedGraph& traced, const Window& window) {
  std::string form;
  std::map<int, size_t> places;  // Of the tensors, in the order that the window meets them.
  for (const int index : window) {
    const Node& node = traced.graph().nodes[index];
    absl::StrAppend(&form, ";", NodeName(node), traced.Label(index).type);
    form += OptionsKey(node);
    for (const std::vector<int>* tensors : {&node.inputs, &node.outputs}) {
      for (const int tensor : *tensors) {
        absl::StrAppend(&form, ",", places.emplace(tensor, places.size()).first->second, ":",
                        tensor < 0 ? "" : ShapeText(traced.graph().tensors[tensor].shape));
      }
    }
  }
  return form;
}

class WindowJudge {
 public:
  WindowJudge(const TracedGraph& traced, const ModelBench& bench, std::set<std::string>& forms)
      : traced_(traced), bench_(bench), forms_(forms) {}

  void Judge(const std::vector<Window>& candidates) {
    std::vector<Window> windows;
    std::vector<PlannedCase> plan;
    for (const Window& window : candidates) {
      if (IsExplained(window) || !forms_.insert(FormOf(traced_, window)).second) continue;
      windows.push_back(window);
      plan.push_back(
          {traced_.Label("window", window), [this, window] { return traced_.Alone(window); }});
    }
    std::vector<CaseResult> results = bench_.check_all(plan);
    for (size_t i = 0; i < windows.size(); ++i) {
      if (const Finding* error = FirstError(results[i].findings)) {
        Narrow(windows[i], *error);
      } else {
        // The whole model gives the same warnings once.
        verdicts.push_back({{plan[i].label, results[i].outcome, {}, results[i].gap}});
      }
    }
  }

  std::vector<NodeVerdict> verdicts;

 private:
  bool IsExplained(const Window& window) const {
    return std::any_of(faulty_.begin(), faulty_.end(), [&window](const Window& faulty) {
      return std::includes(window.begin(), window.end(), faulty.begin(), faulty.end());
    });
  }

  // Drops each node that the failure does not need, and blames the last of the rest.
  void Narrow(Window window, Finding error) {
    for (size_t i = window.size(); i-- > 0 && window.size() > 2 && !bench_.OutOfTime();) {
      Window shorter = window;
      shorter.erase(shorter.begin() + static_cast<int>(i));
      const CaseResult result = bench_.checker.Check(*traced_.Alone(shorter));
      if (FirstError(result.findings) == nullptr) continue;
      error = *FirstError(result.findings);
      window = std::move(shorter);
    }
    if (IsExplained(window)) return;
    CaseLabel label = traced_.Label(window.back());
    label.id = traced_.Label("window", window).id;
    verdicts.push_back(Blame(traced_, label, window.back(), error,
                             NodesText(traced_, window) + ", run together",
                             *traced_.Alone(window)));
    verdicts.back().window = window;
    faulty_.push_back(std::move(window));
  }

  const TracedGraph& traced_;
  const ModelBench& bench_;
  std::set<std::string>& forms_;
  std::vector<Window> faulty_;
};

}  // namespace

std::vector<NodeVerdict> JudgeWindows(const TracedGraph& traced,
                                      const std::map<int, int>& partitions, const ModelBench& bench,
                                      std::set<std::string>& forms) {
  WindowJudge judge(traced, bench, forms);
  judge.Judge(Pairs(traced, partitions));
  judge.Judge(Stretches(traced, partitions));
  return std::move(judge.verdicts);
}

}  // namespace delcheck
