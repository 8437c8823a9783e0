// Programs that are made from whichever operators a delegate claims.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/blocks/library.h"
#include "graphs/blocks/variations.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

// Steps that lose no information and do not widen a bound. The first few only move values.
struct GentleStep {
  TfLiteBuiltinOperator op;
  const char* rest;
};
constexpr GentleStep kGentleSteps[] = {
    {kTfLiteBuiltinTranspose, "perm=0_2_3_1"},
    {kTfLiteBuiltinReshape, "to=0_2_1_3"},
    {kTfLiteBuiltinConv2d, "k=1 weights=shuffle"},
    {kTfLiteBuiltinAdd, "c.channel"},
    {kTfLiteBuiltinMul, "c.sign"},
    {kTfLiteBuiltinDepthwiseConv2d, "k=1 weights=shuffle"},
    {kTfLiteBuiltinFullyConnected, "weights=shuffle"},
    {kTfLiteBuiltinSub, "c.full"},
    {kTfLiteBuiltinNeg, ""},
};
constexpr size_t kExactSteps = 2;

// Hands out the gentle steps among `ops` in turn.
class Steps {
 public:
  Steps(const OperatorList& ops, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (absl::c_linear_search(ops, kGentleSteps[i].op)) steps_.push_back(kGentleSteps[i]);
    }
  }

  bool empty() const { return steps_.empty(); }
  std::string Next(const std::string& name, const std::string& input) {
    const GentleStep& step = steps_[turn_++ % steps_.size()];
    return absl::StrCat(name, "=", OperatorName(step.op), " ", input, " ", step.rest, ";");
  }

 private:
  std::vector<GentleStep> steps_;
  size_t turn_ = 0;
};

}  // namespace

std::vector<OperatorList> Walks(const OperatorList& ops, size_t order, size_t length) {
  if (ops.empty()) return {};
  // A de Bruijn sequence: always go on with the last operator that makes a new chain.
  OperatorList all(order, ops.front());
  std::set<OperatorList> seen = {all};
  for (bool grew = true; grew;) {
    OperatorList chain(all.end() - static_cast<int>(order) + 1, all.end());
    chain.emplace_back();
    grew = std::any_of(ops.rbegin(), ops.rend(), [&](TfLiteBuiltinOperator op) {
      chain.back() = op;
      return seen.insert(chain).second;
    });
    if (grew) all.push_back(chain.back());
  }
  std::vector<OperatorList> walks;
  for (size_t start = 0; start + order <= all.size(); start += length - order + 1)
    walks.emplace_back(&all[start], all.data() + std::min(start + length, all.size()));
  return walks;
}

Program WalkProgram(const OperatorList& walk, bool is_quantized, Random& random) {
  Program program{random.Pick<Shape>({{1, 4, 4, 4}, {1, 6, 6, 6}, {2, 3, 5, 4}})};
  for (const TfLiteBuiltinOperator op : walk) {
    const OperatorKind kind = Describe(op).kind;
    const size_t index = program.statements.size();
    const std::string earlier = index < 2 ? "x" : program.statements[random.Next() % index].name;
    const bool is_binary = kind == OperatorKind::kArithmetic || kind == OperatorKind::kSelection;
    program.Append(absl::StrCat(
        OperatorName(op), " ",
        is_binary ? random.Pick<std::string>({"c.channel", "c.scalar", "i.full", earlier})
        : kind == OperatorKind::kResize ? "by=3"
        : kind == OperatorKind::kJoin   ? random.Pick<std::string>({"i.full", earlier})
                                        : ""));
    const std::vector<std::string> changes = ChangesOf(program.statements.back(), is_quantized);
    if (changes.empty() || random.Chance(0.3)) continue;
    const std::string change = random.Pick(changes);
    // The walk must go through every step, and a factor of 0 would hide those before it.
    if (change.front() != 'a' || change[1] != '=') {
      if (change != "b=0") Variation{static_cast<int>(index), change}.ApplyTo(program);
    }
  }
  return program;
}

std::vector<BigGraph> BigGraphs(const OperatorList& ops, bool is_quantized, int size) {
  Steps any(ops, std::size(kGentleSteps));
  // Each node that rescales may be a step off, which a few dozen would make a plain error.
  Steps deep(ops, is_quantized ? kExactSteps : std::size(kGentleSteps));
  std::map<std::string, std::string> texts;
  for (int i = 0; i < size && !any.empty(); ++i) {
    const std::string a = absl::StrCat("a", i);
    const std::string b = absl::StrCat("b", i);
    const std::string mirror = absl::StrCat("a", size - 1 - i);
    absl::StrAppend(&texts["inputs-and-outputs"], any.Next(a, absl::StrCat("y", i)));
    absl::StrAppend(&texts["readers"], i == 0 ? any.Next("s", "x") : "", any.Next(a, "s"));
    absl::StrAppend(&texts["long-skip"], i == 0 ? any.Next("s", "y") : "", any.Next(a, "x"),
                    any.Next(b, a), any.Next("c", b), i + 1 == size ? "ADD s;" : "");
    // All of the first half is alive when the second begins.
    texts["live-tensors"].insert(0, any.Next(a, "x"));
    absl::StrAppend(&texts["live-tensors"], "ADD ", a, " ", mirror, ";");
    if (deep.empty()) continue;
    absl::StrAppend(&texts["chain"], deep.Next(a, "_"), deep.Next(b, "_"));
    absl::StrAppend(&texts["partitions"], deep.Next(a, "_"), "REVERSE_V2;");
    if (is_quantized) continue;
    texts["nested-skips"].insert(0, deep.Next(mirror, "_"));
    absl::StrAppend(&texts["nested-skips"], deep.Next(b, "_"), "ADD ", mirror, ";");
    absl::StrAppend(&texts["residuals"], deep.Next(a, "_"), deep.Next(b, "_"), "ADD ", a, ";",
                    "MUL 0.5;ADD i.full;");
  }
  std::vector<BigGraph> graphs;
  graphs.reserve(texts.size());
  for (const auto& [name, text] : texts) graphs.push_back({name, ParseProgram("1x4x4x4:" + text)});
  return graphs;
}

}  // namespace delcheck
