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

std::vector<OperatorList> Walks(const OperatorList& ops, size_t order, size_t length,
                                const std::function<bool(absl::Span<const size_t>)>& wanted) {
  // A chain is a number with a digit for each operator. The rarest come first, since any chain can
  // go on with a common one.
  const size_t base = ops.size();
  size_t count = 1;
  for (size_t i = 0; i < order; ++i) count *= base;
  std::vector<size_t> digits(order);
  const auto spell = [&](size_t chain) -> const std::vector<size_t>& {
    for (size_t i = order; i-- > 0; chain /= base) digits[i] = chain % base;
    return digits;
  };
  std::vector<bool> open(count);
  for (size_t chain = 0; chain < count; ++chain) open[chain] = wanted(spell(chain));
  std::vector<OperatorList> walks;
  for (size_t first = count; first-- > 0;) {
    if (!open[first]) continue;
    OperatorList& walk = walks.emplace_back();
    for (const size_t digit : spell(first)) walk.push_back(ops[digit]);
    open[first] = false;
    for (size_t chain = first; walk.size() < length;) {
      const size_t stem = chain * base % count;
      size_t next = base;
      while (next > 0 && !open[stem + next - 1]) --next;
      if (next == 0) break;
      chain = stem + next - 1;
      open[chain] = false;
      walk.push_back(ops[next - 1]);
    }
  }
  return walks;
}

Program WalkProgram(const OperatorList& walk, const Shape& shape, bool is_quantized,
                    Random& random) {
  Program program{shape};
  if (!is_quantized && random.Chance(0.15)) program.attributes.Set("constants=fp16");
  const auto has_domain = [](TfLiteBuiltinOperator op) {
    return op == kTfLiteBuiltinSqrt || op == kTfLiteBuiltinRsqrt || op == kTfLiteBuiltinLog ||
           op == kTfLiteBuiltinPow;
  };
  if (absl::c_any_of(walk, has_domain) && random.Chance(0.5)) program.attributes.Set("data=bright");
  // These add an axis, and few operators take five.
  if ((walk.front() == kTfLiteBuiltinExpandDims || walk.front() == kTfLiteBuiltinPack ||
       walk[1] == kTfLiteBuiltinExpandDims || walk[1] == kTfLiteBuiltinPack) &&
      random.Chance(0.6))
    program.shape.erase(program.shape.begin());
  // Or a node would come between it and the one before.
  if (!is_quantized &&
      absl::c_find(walk, kTfLiteBuiltinDequantize) < absl::c_find(walk, kTfLiteBuiltinQuantize))
    program.Append("QUANTIZE");
  for (const TfLiteBuiltinOperator op : walk) {
    const OperatorKind kind = Describe(op).kind;
    const size_t index = program.statements.size();
    const std::string earlier = index < 2 ? "x" : program.statements[random.Next() % index].name;
    const bool is_binary = kind == OperatorKind::kArithmetic || kind == OperatorKind::kSelection ||
                           kind == OperatorKind::kComparison;
    if (index > 0 && Describe(op).is_lossy()) program.statements.back().attributes.Set("output=1");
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

std::string NeutralSteps(const OperatorList& ops, int count) {
  // The last that is claimed, as the least likely to be merged away.
  std::string step;
  for (const auto& [op, text] : {std::pair(kTfLiteBuiltinReshape, "RESHAPE like=x;"),
                                 {kTfLiteBuiltinMul, "MUL -1;"},
                                 {kTfLiteBuiltinNeg, "NEG;"}}) {
    if (absl::c_linear_search(ops, op)) step = text;
  }
  std::string steps;
  for (int i = 0; i < count; ++i) steps += step;
  return steps;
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
