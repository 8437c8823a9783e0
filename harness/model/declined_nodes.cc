
#include <algorithm>
#include <optional>
#include <set>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "harness/model/node_variants.h"
#include "harness/model/stages.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

constexpr size_t kLongestQuote = 300;

std::vector<std::string> LinesOf(const std::string& log) {
  return absl::StrSplit(log, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
}

// Lines that differ only in a time or an index are the same line.
std::string WithoutDigits(std::string line) {
  line.erase(std::remove_if(line.begin(), line.end(), absl::ascii_isdigit), line.end());
  return line;
}

// Nodes of one kind get the same answers from nearly any delegate.
std::string KindOf(const Graph& graph, const Node& node) {
  std::string kind = absl::StrCat(NodeName(node), " ", node.version);
  kind += OptionsKey(node);
  for (const std::vector<int>* tensors : {&node.inputs, &node.outputs}) {
    for (const int index : *tensors) {
      if (index < 0) continue;
      const Tensor& tensor = graph.tensors[index];
      const bool batched = !tensor.is_constant() && tensor.shape.size() > 1 && tensor.shape[0] > 1;
      absl::StrAppend(&kind, ";", TypeName(tensor.type), " ", tensor.shape.size(),
                      tensor.is_constant() ? "c" : "", batched ? "b" : "");
    }
  }
  return kind;
}

struct Explanation {
  std::string line;     // What the delegate logs when it is offered the node alone.
  std::string finding;  // What the variants show.
  bool is_of_a_size = false;
};

class Experimenter {
 public:
  Experimenter(const TracedGraph& traced, const ModelBench& bench)
      : traced_(traced), bench_(bench) {}

  Explanation Explain(int node) {
    const absl::StatusOr<Case> alone = traced_.Alone({node});
    if (!alone.ok() || bench_.OutOfTime()) return {};
    const RawRun raw = Offer(*alone, bench_);
    if (FirstError(raw.findings) != nullptr) return {};
    if (raw.partitions.count(alone->focus.front()) > 0) {
      return {"", "it is claimed alone, so the cause is in the graph around it"};
    }
    if (!HasVariants(traced_.graph(), traced_.graph().nodes[node]))
      return {OwnLine(raw.observation.log)};
    const std::string limit = ExceededLimit(node);
    return {OwnLine(raw.observation.log), limit.empty() ? TryVariants(node) : limit,
            !limit.empty()};
  }

 private:
  // The first line that the delegate does not log for every graph, and that is no mere heading.
  std::string OwnLine(const std::string& log) {
    if (!usual_lines_) {
      usual_lines_.emplace();
      for (const std::string& line : LinesOf(Offer(traced_.InPlace({}), bench_).observation.log)) {
        usual_lines_->insert(WithoutDigits(line));
      }
    }
    for (const std::string& line : LinesOf(log)) {
      if (usual_lines_->count(WithoutDigits(line)) == 0 && line.back() != ':') return line;
    }
    return "";
  }

  // Absent if there is no such node.
  std::optional<bool> IsClaimed(const NodeSize& size, int value, int node) {
    std::optional<Case> variant = size.with(value);
    if (!variant || bench_.OutOfTime()) return std::nullopt;
    variant->label = traced_.Label("variant", {node});
    const RawRun raw = Offer(*variant, bench_);
    return !raw.partitions.empty() && FirstError(raw.findings) == nullptr;
  }

  // The first size with which alone the node stands or falls. A limit of 1 is for the variants.
  std::string ExceededLimit(int node) {
    for (const NodeSize& size : SizesOf(traced_, node)) {
      // The least one may be too small for a window.
      int claimed = 2;
      std::optional<bool> is_claimed;
      while (claimed < size.value && !(is_claimed = IsClaimed(size, claimed, node))) claimed *= 2;
      if (!is_claimed.value_or(false) || IsClaimed(size, size.value, node).value_or(true)) continue;
      for (int declined = size.value; declined - claimed > 1;) {
        const int middle = (claimed + declined) / 2;
        (IsClaimed(size, middle, node).value_or(false) ? claimed : declined) = middle;
      }
      // Then it is not the size that matters, but what divides it.
      if (size.value - claimed > 1 && IsClaimed(size, size.value - 1, node).value_or(false))
        continue;
      return absl::StrCat(size.name, " is ", size.value, ", and it is declined above ", claimed);
    }
    return "";
  }

  std::string TryVariants(int node) {
    const std::vector<NodeVariant> variants = VariantsOf(traced_, node);
    std::vector<std::string> claimed;
    for (const NodeVariant& variant : variants) {
      if (bench_.OutOfTime()) return "";
      const RawRun raw = Offer(variant.test_case, bench_);
      if (raw.partitions.empty() || FirstError(raw.findings) != nullptr) continue;
      claimed.push_back(variant.change);
      if (variant.is_in_all) break;
    }
    if (!claimed.empty()) return "it is claimed " + absl::StrJoin(claimed, ", or ");
    return variants.empty() ? "" : "no change of type, shape or option gets it claimed";
  }

  const TracedGraph& traced_;
  const ModelBench& bench_;
  std::optional<std::set<std::string>> usual_lines_;
};

}  // namespace

std::map<int, std::string> LinesByNode(const std::string& log) {
  const std::set<std::string> nouns = {"node", "op", "operator", "operation", "layer"};
  const std::set<std::string> fillers = {"index", "number", "id", "at"};
  std::map<int, std::string> lines;
  for (const std::string& line : LinesOf(log)) {
    const std::vector<std::string> words = absl::StrSplit(
        absl::AsciiStrToLower(line), absl::ByAnyChar(" \t#:=,.;_()[]'\""), absl::SkipEmpty());
    bool after_noun = false;
    for (const std::string& word : words) {
      if (int node = 0; after_noun && absl::SimpleAtoi(word, &node)) lines.emplace(node, line);
      after_noun = nouns.count(word) > 0 || (after_noun && fillers.count(word) > 0);
    }
  }
  return lines;
}

std::map<int, std::string> ExplainDeclined(const TracedGraph& traced,
                                           const std::vector<int>& declined, const std::string& log,
                                           const ModelBench& bench) {
  const std::map<int, std::string> own_lines = LinesByNode(log);
  Experimenter experimenter(traced, bench);
  std::map<std::string, Explanation> by_kind;
  std::map<int, std::string> reasons;
  for (const int node : declined) {
    const Graph& graph = traced.graph();
    std::string key = KindOf(graph, graph.nodes[node]);
    if (by_kind.count(key) > 0 && by_kind[key].is_of_a_size) {
      for (const int input : graph.nodes[node].inputs)
        key += input < 0 ? "" : ShapeText(graph.tensors[input].shape) + ";";
    }
    const auto [kind, is_new] = by_kind.try_emplace(key);
    if (is_new && traced.CanRunAlone(node) && !traced.IsUnpacker(node)) {
      kind->second = experimenter.Explain(node);
    }
    std::vector<std::string> parts;
    if (own_lines.count(node) > 0) {
      parts.push_back(absl::StrCat("\"", Printable(own_lines.at(node), kLongestQuote), "\""));
    } else if (!kind->second.line.empty()) {
      parts.push_back(absl::StrCat("alone: \"", Printable(kind->second.line, kLongestQuote), "\""));
    }
    if (!kind->second.finding.empty()) parts.push_back(kind->second.finding);
    reasons[node] = absl::StrJoin(parts, "; ");
  }
  return reasons;
}

}  // namespace delcheck
