#include "suites/sizes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/programs.h"

namespace delcheck {
namespace {

using Kind = OperatorKind;

constexpr int kSmallArea = 96;  // The side of an image with just over 2^16 elements.

struct Rung {
  int value;
  Level level;  // For a common operator in the first type.
};
using Rungs = std::vector<Rung>;

// A power of two fills a tile or a field exactly, and a little more leaves a remainder.
Rungs Extents() {
  return {{32, Level::kStandard},   {67, Level::kStandard}, {128, Level::kDeep},
          {256, Level::kStandard},  {259, Level::kQuick},   {512, Level::kDeep},
          {1024, Level::kStandard}, {2051, Level::kDeep},   {4099, Level::kStandard},
          {16'387, Level::kDeep}};
}

Rungs Counts() {
  return {{4, Level::kStandard},  {5, Level::kStandard},  {7, Level::kStandard},
          {8, Level::kStandard},  {9, Level::kQuick},     {16, Level::kStandard},
          {17, Level::kStandard}, {35, Level::kStandard}, {67, Level::kDeep}};
}

struct Ladder {
  std::string name;
  std::string shape;  // "#" stands for the value, here and in the rest of the statement.
  std::string rest;
  Rungs rungs;
  const char* data = "exact";
};

void AddImageLadders(const std::string& rest, const std::string& suffix, std::vector<Ladder>& all) {
  all.insert(all.end(), {{"height" + suffix, "1x#x2x4", rest, Extents()},
                         {"width" + suffix, "1x2x#x4", rest, Extents()}});
}

void AddWindowLadders(TfLiteBuiltinOperator op, std::vector<Ladder>& all) {
  const bool dilates = op == kTfLiteBuiltinConv2d || op == kTfLiteBuiltinDepthwiseConv2d;
  // For the others, a limit on the stride is often the kernel's size.
  const std::string suffix = dilates ? "" : "-for-kernel-2";
  AddImageLadders("k=3 s=2", "-strided", all);
  // An image that is cut into tiles needs their borders right for every window.
  const Rungs tiled = {{101, Level::kStandard}, {187, Level::kStandard}};
  all.push_back({"image-strided", "1x#x#x8", "k=5 s=2 n=2", tiled});
  if (dilates) all.push_back({"image-dilated", "1x#x#x8", "d=2 n=2", tiled});
  all.insert(all.end(), {{"kernel-height", "1x70x2x4", "kh=# kw=1", Counts()},
                         {"kernel-width", "1x2x70x4", "kh=1 kw=#", Counts()},
                         {"square-kernel", "1x36x36x2", "k=# s=2 pad=valid", Counts()},
                         {"stride-height" + suffix, "1x70x2x4", "k=2 sh=#", Counts()},
                         {"stride-width" + suffix, "1x2x70x4", "k=2 sw=#", Counts()}});
  if (dilates) {
    AddImageLadders("k=3 d=2", "-dilated", all);
    all.insert(all.end(), {{"dilation-height", "1x70x2x4", "dh=#", Counts()},
                           {"dilation-width", "1x2x70x4", "dw=#", Counts()}});
  }
  if (op == kTfLiteBuiltinDepthwiseConv2d)
    all.push_back({"multiplier", "1x3x3x2", "multiplier=#", Counts()});
}

std::vector<Ladder> LaddersOf(TfLiteBuiltinOperator op) {
  const Kind kind = Describe(op).kind;
  if (Describe(op).is_lossy() && op != kTfLiteBuiltinArgMax) return {};
  const bool is_common = IsCommon(op);
  // Past 2^16 elements, and past 2^20.
  const Rungs areas = {{kSmallArea, Level::kQuick},
                       {364, is_common ? Level::kStandard : Level::kDeep}};
  const Rungs squares = {{264, Level::kQuick}, {1032, Level::kStandard}};
  Rungs vocabularies = Extents();
  vocabularies.push_back({66'000, Level::kStandard});

  if (kind == Kind::kDense || kind == Kind::kMatrixProduct) {
    return {{"rows", "#x4", "n=3", Extents()},
            {"depth", "2x#", "n=3", vocabularies},
            {"depth-of-one-sign", "2x#", "n=3 weights=positive", Extents(), "bright"},
            {"units", "2x3", "n=#", vocabularies},
            {"batch", "#x2x4", "n=3", Extents()},
            {"weights", "1x#", "n=#", squares},
            {"all-sizes", "#x#", "n=#", {{40, Level::kQuick}, {132, Level::kStandard}}}};
  }
  const bool has_filters = op == kTfLiteBuiltinConv2d || op == kTfLiteBuiltinTransposeConv;
  const std::string rest = has_filters                  ? "n=4"
                           : op == kTfLiteBuiltinUnpack ? "axis=0"
                           : kind == Kind::kResize      ? "by=3"
                                                        : "";
  const bool is_by_row = op == kTfLiteBuiltinSoftmax || kind == Kind::kReduction;
  std::vector<Ladder> all = {{"image", "1x#x#x8", rest, areas}};
  // An axis that the operator divides cannot have every size.
  if (op != kTfLiteBuiltinDepthToSpace) {
    all.push_back({"channels", is_by_row ? "1x1x2x#" : "1x2x2x#",
                   op == kTfLiteBuiltinSplit ? "axis=1" : rest,
                   is_by_row ? vocabularies : Extents()});
  }
  if (op != kTfLiteBuiltinSpaceToDepth) AddImageLadders(rest, "", all);
  if (op != kTfLiteBuiltinUnpack)
    all.push_back({"batch",
                   "#x2x2x4",
                   rest,
                   {{5, Level::kStandard}, {67, Level::kStandard}, {259, Level::kStandard}}});
  // A GPU stacks the channels' slices along a texture's height.
  if (is_common)
    all.push_back({"height-with-64-channels",
                   "1x#x1x64",
                   has_filters ? "k=1" : rest,
                   {{1031, Level::kStandard}}});
  if (kind == Kind::kConvolution || kind == Kind::kPool) AddWindowLadders(op, all);
  if (has_filters) {
    // With the last, the int8 sum would overflow 32 bits.
    Rungs summable = Extents();
    summable.pop_back();
    all.insert(all.end(),
               {{"filters", "1x2x2x3", "n=#", Extents()},
                {"filters-pointwise", "1x2x2x3", "k=1 n=#", Extents()},
                {"channels-pointwise", "1x2x2x#", "k=1 n=4", Extents()},
                {"channels-of-one-sign", "1x3x3x#", "n=2 weights=positive", summable, "bright"},
                {"weights", "1x1x2x#", "k=1", squares},
                {"all-sizes", "1x#x#x#", "", {{20, Level::kQuick}, {36, Level::kStandard}}}});
  }
  if (kind == Kind::kPool || kind == Kind::kReduction) {
    const std::string whole = kind == Kind::kPool ? "k=0 pad=valid" : "axes=1_2";
    const Rungs sides = {{7, Level::kStandard},
                         {19, Level::kQuick},
                         {67, Level::kStandard},
                         {259, Level::kStandard}};
    all.insert(all.end(), {{"whole-image", "1x#x#x3", whole, sides},
                           {"whole-image-of-one-sign", "1x#x#x3", whole, sides, "positive"},
                           {"channels-of-whole-image", "1x2x2x#", whole, Extents()}});
  }
  if (kind == Kind::kArithmetic) {
    all.insert(all.end(), {{"channels-broadcast", "1x2x2x#", "c.channel", Extents()},
                           {"image-broadcast", "1x#x#x8", "i.sample", {areas.front()}}});
  }
  if (kind == Kind::kJoin) all.push_back({"inputs", "1x2x2x3", "n=#", Counts()});
  if (op == kTfLiteBuiltinSplit) all.push_back({"outputs", "1x2x#x3", "axis=2 n=#", Counts()});
  if (op == kTfLiteBuiltinPad) {
    all.insert(all.end(), {{"padding", "1x3x3x2", "pads=0_0_#_1_1_#_0_0", Counts()},
                           {"channel-padding", "1x2x2x3", "pads=0_0_0_0_0_0_0_#", Extents()}});
  }
  if (op == kTfLiteBuiltinTranspose) {
    all.insert(all.end(), {{"matrix", "#x#", "perm=1_0", squares},
                           {"planes", "1x3x#x#", "perm=0_2_3_1", {squares.front()}},
                           {"pixels", "1x#x#x3", "perm=0_3_1_2", {squares.front()}}});
  }
  if (op == kTfLiteBuiltinResizeBilinear || op == kTfLiteBuiltinResizeNearestNeighbor)
    all.push_back({"factor", "1x2x3x2", "f=#", Counts()});
  return all;
}

// For hardware that takes channels only by the sixteen.
Ladder WithRoundChannels(Ladder ladder) {
  ladder.name += "-of-round-sizes";
  if (ladder.shape.back() != '#')
    ladder.shape.replace(ladder.shape.rfind('x') + 1, std::string::npos, "16");
  if (absl::StrContains(ladder.rest, "n=") && !absl::StrContains(ladder.rest, "n=#"))
    ladder.rest += " n=16";
  return ladder;
}

PlannedCase CaseOn(const Ladder& ladder, TfLiteBuiltinOperator op, TfLiteType type, int value,
                   uint64_t seed) {
  CaseLabel label{
      absl::StrCat("sizes/", OperatorName(op), "/", TypeName(type), "/", ladder.name, "=", value),
      OperatorName(op), TypeName(type)};
  // Whole numbers keep long sums exact. Other operators would meet too few different values.
  const Kind kind = Describe(op).kind;
  const bool sums = kind == Kind::kConvolution || kind == Kind::kDense ||
                    kind == Kind::kMatrixProduct || op == kTfLiteBuiltinMean ||
                    op == kTfLiteBuiltinSum;
  const bool has_domain =
      op == kTfLiteBuiltinSqrt || op == kTfLiteBuiltinRsqrt || op == kTfLiteBuiltinLog;
  const std::string data = has_domain                                    ? "offset"
                           : sums || ladder.data != std::string("exact") ? ladder.data
                                                                         : "";
  const std::string text = absl::StrReplaceAll(
      absl::StrCat(ladder.shape, " dense=1 data=", data, ":", label.op, " ", ladder.rest),
      {{"#", absl::StrCat(value)}});
  // What is too large for fast memory may take another way, on which a second run can go wrong.
  const int runs = ladder.name == "image" && value <= kSmallArea ? 2 : 1;
  return {label, [text, type, runs, random = Random(seed, label.id)]() -> absl::StatusOr<Case> {
            DELCHECK_ASSIGN_OR_RETURN(Sample sample,
                                      BuildProgram(ParseProgram(text), type, random, runs));
            return OneOperatorCase(std::move(sample));
          }};
}

// By ladder, then by value.
std::map<std::string, std::map<int, const CaseResult*>> ByLadder(
    const std::vector<CaseResult>& results) {
  std::map<std::string, std::map<int, const CaseResult*>> ladders;
  for (const CaseResult& result : results) {
    const std::string& id = result.label.id;
    if (result.label.origin != Origin::kSuite || !absl::StartsWith(id, "sizes/")) continue;
    const std::string ladder = LadderOf(id);
    if (int value = 0; absl::SimpleAtoi(id.substr(ladder.size()), &value))
      ladders[ladder][value] = &result;
  }
  return ladders;
}

// The largest value that is claimed, or 0, and the next larger one, if that is declined.
std::optional<std::pair<int, int>> LastStep(const std::map<int, const CaseResult*>& results) {
  std::optional<int> declined;
  for (auto each = results.rbegin(); each != results.rend(); ++each) {
    const Outcome outcome = each->second->outcome;
    if (outcome == Outcome::kNotRun) return std::nullopt;
    if (outcome != Outcome::kDeclined)
      return declined ? std::optional(std::pair(each->first, *declined)) : std::nullopt;
    declined = each->first;
  }
  return std::pair(0, *declined);
}

}  // namespace

std::vector<PlannedCase> PlanSizes(const SuiteRequest& request, const Profile& profile) {
  std::multimap<std::pair<Level, size_t>, PlannedCase> ordered;
  for (const ClaimedOperators& claimed : ClaimedOperatorsOf(profile)) {
    for (const TfLiteBuiltinOperator op : claimed.ops) {
      if (!request.ops.empty() && !absl::c_linear_search(request.ops, op)) continue;
      if (op == kTfLiteBuiltinDequantize && !claimed.is_quantized()) continue;
      const bool is_common = claimed.rank < 2 && IsCommon(op);
      size_t turn = 0;
      std::vector<Ladder> ladders = LaddersOf(op);
      if (claimed.needs_round_sizes)
        absl::c_transform(LaddersOf(op), std::back_inserter(ladders), WithRoundChannels);
      for (const Ladder& ladder : ladders) {
        for (auto [value, level] : ladder.rungs) {
          // The others get each level's rungs a level later.
          if (!is_common) level = level == Level::kQuick ? Level::kStandard : Level::kDeep;
          if (claimed.rank > 0) level = std::max(level, Level::kStandard);
          if (level > request.level) continue;
          ordered.emplace(std::pair(level, turn++),
                          CaseOn(ladder, op, claimed.type, value, request.seed));
        }
      }
    }
  }
  std::vector<PlannedCase> plan;
  plan.reserve(ordered.size());
  for (auto& [turn, planned] : ordered) plan.push_back(std::move(planned));
  if (plan.empty()) {
    plan.push_back(Unbuildable(
        {"sizes/none"},
        absl::UnimplementedError(
            "the delegate claims nothing that the sizes suite has cases for at this level")));
  }
  return plan;
}

std::optional<PlannedCase> SizeCase(const std::string& id, uint64_t seed) {
  const std::vector<std::string> parts = absl::StrSplit(id, absl::ByAnyChar("/="));
  int value = 0;
  if (parts.size() != 5 || parts[0] != "sizes" || !absl::SimpleAtoi(parts[4], &value))
    return std::nullopt;
  const std::optional<TfLiteType> type = ParseTypeName(parts[2]);
  for (const ProgramOperator& each : ProgramOperators()) {
    if (!type || OperatorName(each.op) != parts[1]) continue;
    for (Ladder& ladder : LaddersOf(each.op)) {
      if (ladder.name != parts[3]) ladder = WithRoundChannels(ladder);
      if (ladder.name == parts[3] && value > 0 && value <= ladder.rungs.back().value)
        return CaseOn(ladder, each.op, *type, value, seed);
    }
  }
  return std::nullopt;
}

std::string LadderOf(const std::string& id) {
  return absl::StartsWith(id, "sizes/") && absl::StrContains(id, '=')
             ? id.substr(0, id.find('=') + 1)
             : id;
}

std::vector<PlannedCase> PlanTowardsEdges(const std::vector<CaseResult>& results, uint64_t seed) {
  std::vector<PlannedCase> plan;
  for (const auto& [ladder, by_value] : ByLadder(results)) {
    const auto step = LastStep(by_value);
    if (!step || step->second - step->first == 1) continue;
    if (auto planned = SizeCase(absl::StrCat(ladder, (step->first + step->second) / 2), seed))
      plan.push_back(*std::move(planned));
  }
  return plan;
}

std::vector<ClaimEdge> EdgesOf(const std::vector<CaseResult>& results) {
  std::vector<ClaimEdge> edges;
  for (const auto& [ladder, by_value] : ByLadder(results)) {
    const auto step = LastStep(by_value);
    if (!step || step->first == 0 || step->second - step->first > 1) continue;
    const size_t name = ladder.rfind('/') + 1;
    edges.push_back({by_value.at(step->first)->label, ladder.substr(name, ladder.size() - name - 1),
                     step->first});
  }
  return edges;
}

}  // namespace delcheck
