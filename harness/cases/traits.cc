#include "harness/cases/traits.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

constexpr size_t kMostTellingTraits = 3;
// A trait is named only if it rules out this share of the passing cases that are left.
constexpr double kLeastRuledOut = 0.25;
// Low, because each case has some twenty traits that could be common by chance.
constexpr double kChance = 0.01;

constexpr char kNegative[] = "negative ";

// Ids of the suites are suite/operator/type/fields, or suite/kind/type/fields.
enum IdPart { kSuite, kSubject, kType, kFields, kPartCount };

std::vector<std::string> PartsOf(const std::string& id) {
  return absl::StrSplit(id, absl::MaxSplits('/', kFields));
}

std::string ScopeOf(const std::string& id) {
  const std::vector<std::string> parts = PartsOf(id);
  const bool one_operator = parts.size() == kPartCount && ParseOperatorName(parts[kSubject]) &&
                            absl::ascii_isupper(parts[kSubject].front());
  return one_operator ? absl::StrCat(parts[kSuite], "/", parts[kSubject]) : parts[kSuite];
}

// A lone number may as well be an option's value, so a vector's shape is not recognized.
std::optional<Shape> ParseShape(const std::string& text) {
  if (text == "scalar") return Shape();
  Shape shape;
  for (const absl::string_view size : absl::StrSplit(text, 'x')) {
    if (!absl::SimpleAtoi(size, &shape.emplace_back())) return std::nullopt;
  }
  return shape.size() > 1 ? std::optional(shape) : std::nullopt;
}

void AddShapeTraits(const std::string& key, const Shape& shape, Traits& traits) {
  constexpr size_t kImageRank = 4;
  constexpr int kLanes = 4;
  const auto add = [&traits](TraitKind kind, const auto&... text) {
    traits.emplace(absl::StrCat(text...), kind);
  };
  add(TraitKind::kRank, key, " of rank ", shape.size());
  for (size_t rank = kImageRank + 1; rank <= shape.size(); ++rank)
    add(TraitKind::kRank, "rank ", rank, " or more");
  if (shape.empty()) return add(TraitKind::kRank, "a scalar operand");
  if (absl::c_linear_search(shape, 0)) add(TraitKind::kProperty, "an empty operand");
  if (key != "in") return;
  if (shape.size() == kImageRank) {
    if (shape.front() > 1) add(TraitKind::kSize, "a batch above 1");
    add(TraitKind::kExactShape, "an image of ", shape[1], "x", shape[2]);
  }
  if (shape.back() % kLanes != 0)
    add(TraitKind::kSize, "a last dimension that ", kLanes, " does not divide");
}

// "w=4x2x2x3:fp16", "stride_w=2" or "renumbered".
void AddFieldTraits(const std::string& field, std::map<std::string, Shape>& shapes,
                    Traits& traits) {
  const std::vector<std::string> words = absl::StrSplit(field, absl::ByAnyChar("=:"));
  const std::string& key = words.front();
  if (key == "data") return;  // A digest.
  if (words.size() == 1) {
    traits.emplace(key, TraitKind::kSetting);
    return;
  }
  const std::optional<Shape> shape = ParseShape(words[1]);
  traits.emplace(absl::StrCat(key, "=", words[1]),
                 shape ? TraitKind::kExactShape : TraitKind::kSetting);
  if (shape) {
    AddShapeTraits(key, shapes[key] = *shape, traits);
  } else {
    traits.emplace(absl::StrCat(key, " set"), TraitKind::kExactShape);
    if (absl::StrContains(words[1], '-')) traits.emplace(kNegative + key, TraitKind::kProperty);
  }
  for (size_t i = 2; i < words.size(); ++i) {
    // How the data was drawn decides whether a defect shows, but is not what it depends on.
    if (words[i] == "exact" || words[i] == "given" || words[i] == "sweep") continue;
    traits.emplace(absl::StrCat(key, ":", words[i]), TraitKind::kSetting);
  }
}

// "CONV_2D+ADD".
bool AddOperators(const std::string& field, CaseTraits& parsed) {
  if (field.empty() || !absl::ascii_isupper(field.front())) return false;
  for (const absl::string_view name : absl::StrSplit(field, '+')) {
    parsed.operators.emplace(name);
    parsed.traits.emplace(name, TraitKind::kProperty);
  }
  return true;
}

double WeightOf(TraitKind kind) {
  constexpr double kWeights[] = {1.05, 1, 1, 1, 0.95, 0.8};
  return kWeights[static_cast<int>(kind)];
}

Traits CommonTraits(const std::vector<const CaseTraits*>& cases) {
  Traits common = cases.front()->traits;
  for (const CaseTraits* each : cases) {
    for (auto trait = common.begin(); trait != common.end();) {
      trait = each->traits.count(trait->first) > 0 ? std::next(trait) : common.erase(trait);
    }
  }
  return common;
}

// Takes the trait that rules out the most of `passing`, then the best for what is left, and so on.
Traits TellingTraits(const Traits& common, std::vector<const Traits*> passing, double least_share) {
  Traits telling;
  while (telling.size() < kMostTellingTraits && !passing.empty()) {
    const Traits::value_type* best = nullptr;
    double best_score = 0;
    for (const auto& trait : common) {
      const auto lacks = [&trait](const Traits* other) { return other->count(trait.first) == 0; };
      const auto ruled_out = static_cast<double>(absl::c_count_if(passing, lacks));
      const double score = WeightOf(trait.second) * ruled_out;
      if (score <= best_score || ruled_out < least_share * static_cast<double>(passing.size()))
        continue;
      best = &trait;
      best_score = score;
    }
    if (best == nullptr) break;
    telling.insert(*best);
    const auto lacks = [best](const Traits* other) { return other->count(best->first) == 0; };
    passing.erase(std::remove_if(passing.begin(), passing.end(), lacks), passing.end());
  }
  return telling;
}

// A field of a one-operator case's id, as it would read for the reduced graph. Empty if it is gone.
std::string FieldLeft(const std::string& field, const Graph& reduced) {
  std::vector<std::string> words = absl::StrSplit(field, absl::MaxSplits(absl::ByAnyChar("=:"), 2));
  const std::string& key = words.front();
  for (const Tensor& tensor : reduced.tensors) {
    // An operand is named after its key, and its index.
    if (tensor.name.substr(0, tensor.name.rfind('_')) != key) continue;
    if (words.size() < 2 || !ParseShape(words[1])) return field;
    return absl::StrCat(key, "=", ShapeText(tensor.shape), words.size() > 2 ? ":" + words[2] : "");
  }
  const Node& node = reduced.nodes.back();
  const auto is_it = [&key](const OptionText& option) { return option.name == key; };
  const bool is_option = !absl::StartsWith(key, "out") && key != "tier" &&
                         !absl::EndsWith(field, "=omitted") && !absl::EndsWith(field, "=repeat");
  return !is_option || absl::c_any_of(DescribeOptions(node.op, node.options), is_it) ? field : "";
}

CaseTraits TraitsLeft(const CaseTraits& original, const Graph& reduced) {
  if (original.is_one_operator() && !reduced.nodes.empty()) {
    std::vector<std::string> parts = PartsOf(original.id);
    std::vector<std::string> fields = absl::StrSplit(parts[kFields], ',');
    for (std::string& field : fields) field = FieldLeft(field, reduced);
    parts[kFields] = absl::StrJoin(fields, ",");
    return TraitsOf({absl::StrJoin(parts, "/")});
  }
  CaseTraits left = original;
  for (const std::string& op : original.operators) {
    const auto is_it = [&op](const Node& node) { return NodeName(node) == op; };
    if (absl::c_none_of(reduced.nodes, is_it)) left.traits.erase(op);
  }
  return left;
}

// The options among `common` that the reduction left. One that every passing case has too may
// merely be needed for validity.
Traits TellingOptions(const Traits& common, const Graph& reduced,
                      const std::vector<const Traits*>& passing) {
  Traits options;
  for (const Node& node : reduced.nodes) {
    for (const OptionText& option : DescribeOptions(node.op, node.options)) {
      auto trait = common.find(absl::StrCat(option.name, "=", option.value));
      if (trait == common.end()) trait = common.find(option.name + " set");
      const auto lacks = [&trait](const Traits* each) { return each->count(trait->first) == 0; };
      if (trait != common.end() && absl::c_any_of(passing, lacks)) options.insert(*trait);
    }
  }
  return options;
}

// The traits that `other` lacks, if they all come of one property: the type, the rank, an option
// or an operand. Sizes are the reducer's to vary.
Traits SoleDifference(const Traits& traits, const Traits& other) {
  Traits lacking;
  std::set<std::string> properties;
  for (const auto& [text, kind] : traits) {
    if (other.count(text) > 0 || kind == TraitKind::kExactShape || kind == TraitKind::kSize)
      continue;
    lacking.emplace(text, kind);
    const absl::string_view name = absl::StripPrefix(text, kNegative);
    properties.emplace(kind == TraitKind::kType   ? "type"
                       : kind == TraitKind::kRank ? "rank"
                                                  : name.substr(0, name.find_first_of("=:")));
  }
  return properties.size() == 1 ? lacking : Traits();
}

void AddLacking(const Traits& had, const Traits& left, std::set<std::string>& lacking) {
  for (const auto& [text, kind] : had) {
    if (left.count(text) == 0) lacking.insert(text);
  }
}

// The numeric suite repeats a case's shapes and options for other types and related operators, so
// only the cases of one operator and type are drawn independently.
size_t IndependentCases(const std::vector<CaseTraits>& cases) {
  std::map<std::string, size_t> counts;
  size_t most = 0;
  for (const CaseTraits& each : cases) {
    const std::string family = each.is_one_operator() ? each.scope + PartsOf(each.id)[kType] : "";
    most = std::max(most, ++counts[family]);
  }
  return most;
}

}  // namespace

CaseTraits TraitsOf(const CaseLabel& label) {
  CaseTraits parsed{label.id, ScopeOf(label.id)};
  const std::vector<std::string> parts = PartsOf(label.id);
  if (parts.size() == kPartCount) {
    parsed.traits.emplace("type " + parts[kType], TraitKind::kType);
    if (parts[kType] == "int8" || parts[kType] == "uint8" || parts[kType] == "int16") {
      parsed.traits.emplace("an 8-bit or 16-bit integer type", TraitKind::kType);
    }
    if (!parsed.is_one_operator()) {
      parsed.traits.emplace("the scenario " + parts[kSubject], TraitKind::kSetting);
    }
    std::map<std::string, Shape> shapes;
    for (const absl::string_view text : absl::StrSplit(parts[kFields], ',', absl::SkipEmpty())) {
      std::string field(text);
      // A composite's own name leads its fields.
      if (const size_t slash = field.find('/');
          parts[kSubject] == "composite" && slash != std::string::npos) {
        parsed.operators.insert(field.substr(0, slash));
        field.erase(0, slash + 1);
      }
      if (!AddOperators(field, parsed)) AddFieldTraits(field, shapes, parsed.traits);
    }
    if (shapes.count("a") > 0 && shapes.count("b") > 0 && shapes["a"] != shapes["b"]) {
      parsed.traits.emplace("operands of different shapes", TraitKind::kProperty);
    }
  }
  // A diagnosis may have named the one operator of a graph that is at fault.
  if (!label.op.empty()) parsed.operators = {label.op};
  return parsed;
}

bool HasAll(const Traits& traits, const Traits& wanted) {
  return absl::c_all_of(wanted, [&](const auto& trait) { return traits.count(trait.first) > 0; });
}

Evidence::Evidence(const std::vector<CaseResult>& results) {
  for (const CaseResult& result : results) {
    if (result.outcome == Outcome::kPassed && result.findings.empty()) {
      labels_[ScopeOf(result.label.id)].push_back(&result.label);
    }
  }
}

Explanation Evidence::Explain(const std::vector<const CaseTraits*>& failing) {
  const std::vector<const Traits*> passing = PassingBeside(failing);
  Explanation explanation{CommonTraits(failing)};
  for (const Traits* each : passing) explanation.exceptions += HasAll(*each, explanation.common);
  explanation.telling = TellingTraits(explanation.common, passing, kLeastRuledOut);
  return explanation;
}

std::string TraitsText(const Traits& traits) {
  return absl::StrJoin(traits, " and ",
                       [](std::string* out, const auto& trait) { out->append(trait.first); });
}

Traits Evidence::Condition(const std::vector<CaseTraits>& failing, const Graph* reduced,
                           const std::vector<Graph>& passed) {
  const size_t draws = IndependentCases(failing);
  if (reduced == nullptr && draws == 1) return {};
  std::vector<const CaseTraits*> cases;
  cases.reserve(failing.size() + 1);
  for (const CaseTraits& each : failing) cases.push_back(&each);
  std::vector<const Traits*> passing = PassingBeside(cases);
  const CaseTraits left =
      reduced == nullptr ? failing.front() : TraitsLeft(failing.front(), *reduced);
  cases.push_back(&left);
  std::set<std::string> varied;
  for (const CaseTraits& twin : PassingIn(left.scope)) {
    // Data that leaves nothing to round may be why it passed.
    if (absl::StrContains(twin.id, ":exact") && !absl::StrContains(left.id, ":exact")) continue;
    AddLacking(SoleDifference(left.traits, twin.traits), {}, varied);
  }
  for (const Graph& variant : passed)
    AddLacking(left.traits, TraitsLeft(failing.front(), variant).traits, varied);
  Traits common;
  for (const auto& trait : CommonTraits(cases)) {
    if (varied.count(trait.first) > 0) common.insert(trait);
  }

  Traits named = reduced == nullptr ? Traits() : TellingOptions(common, *reduced, passing);
  const auto lacks_named = [&named](const Traits* each) { return !HasAll(*each, named); };
  passing.erase(std::remove_if(passing.begin(), passing.end(), lacks_named), passing.end());

  // A trait that a share p of the cases has is common to n of them with probability p^n.
  const double unlikely = 1 - std::pow(kChance, 1.0 / static_cast<double>(draws));
  for (const auto& trait : TellingTraits(common, passing, std::max(kLeastRuledOut, unlikely))) {
    named.insert(trait);
    if (absl::string_view key = trait.first; absl::ConsumePrefix(&key, kNegative)) {
      named.erase(absl::StrCat(key, " set"));  // That goes without saying.
    }
  }
  return named;
}

std::string Evidence::Nearest(const CaseTraits& failing, const Traits& condition) {
  std::string nearest;
  double best = 0;
  for (const CaseTraits& each : PassingIn(failing.scope)) {
    const auto is_shared = [&](const auto& trait) { return failing.traits.count(trait.first) > 0; };
    const auto shared = static_cast<double>(absl::c_count_if(each.traits, is_shared));
    const double likeness =
        shared / static_cast<double>(1 + each.traits.size() + failing.traits.size());
    if (likeness <= best || (!condition.empty() && HasAll(each.traits, condition))) continue;
    best = likeness;
    nearest = each.id;
  }
  return nearest;
}

std::vector<const Traits*> Evidence::PassingBeside(const std::vector<const CaseTraits*>& failing) {
  std::set<std::string> scopes;
  for (const CaseTraits* each : failing) scopes.insert(each->scope);
  std::vector<const Traits*> passing;
  for (const std::string& scope : scopes) {
    for (const CaseTraits& each : PassingIn(scope)) passing.push_back(&each.traits);
  }
  return passing;
}

std::set<std::string> Evidence::OperatorScopes() const {
  std::set<std::string> scopes;
  for (const auto& [scope, labels] : labels_) {
    if (CaseTraits{"", scope}.is_one_operator()) scopes.insert(scope);
  }
  return scopes;
}

const std::vector<CaseTraits>& Evidence::PassingIn(const std::string& scope) {
  const auto [entry, is_new] = parsed_.try_emplace(scope);
  if (is_new) {
    for (const CaseLabel* label : labels_[scope]) entry->second.push_back(TraitsOf(*label));
  }
  return entry->second;
}

}  // namespace delcheck
