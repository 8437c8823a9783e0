#include "harness/triage/traits.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

constexpr size_t kMostTellingTraits = 3;
// A trait is named only if it rules out this share of the passing cases that are left.
constexpr double kLeastRuledOut = 0.25;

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
  const auto add = [&traits](const auto&... text) {
    traits.emplace(absl::StrCat(text...), TraitKind::kProperty);
  };
  add(key, " of rank ", shape.size());
  for (size_t rank = kImageRank + 1; rank <= shape.size(); ++rank) add("rank ", rank, " or more");
  if (shape.empty()) return add("a scalar operand");
  if (absl::c_linear_search(shape, 0)) add("an empty operand");
  if (key != "in") return;
  if (shape.size() == kImageRank && shape.front() > 1) add("a batch above 1");
  if (shape.back() % kLanes != 0) add("a last dimension that ", kLanes, " does not divide");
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
    if (absl::StrContains(words[1], '-')) traits.emplace("negative " + key, TraitKind::kProperty);
  }
  for (size_t i = 2; i < words.size(); ++i) {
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
  constexpr double kWeights[] = {1.05, 1, 0.95, 0.8};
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
Traits TellingTraits(const Traits& common, std::vector<const Traits*> passing) {
  Traits telling;
  while (telling.size() < kMostTellingTraits && !passing.empty()) {
    const Traits::value_type* best = nullptr;
    double best_score = kLeastRuledOut * static_cast<double>(passing.size());
    for (const auto& trait : common) {
      const auto lacks = [&trait](const Traits* other) { return other->count(trait.first) == 0; };
      const double score =
          WeightOf(trait.second) * static_cast<double>(absl::c_count_if(passing, lacks));
      if (score <= best_score) continue;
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

}  // namespace

CaseTraits TraitsOf(const CaseLabel& label) {
  CaseTraits parsed{label.id, ScopeOf(label.id)};
  const std::vector<std::string> parts = PartsOf(label.id);
  if (parts.size() == kPartCount) {
    parsed.traits.emplace("type " + parts[kType], TraitKind::kType);
    if (parts[kType] == "int8" || parts[kType] == "uint8" || parts[kType] == "int16") {
      parsed.traits.emplace("an 8-bit or 16-bit integer type", TraitKind::kType);
    }
    if (parsed.scope == parts[kSuite]) {
      parsed.traits.emplace("the scenario " + parts[kSubject], TraitKind::kSetting);
    }
    std::map<std::string, Shape> shapes;
    for (const absl::string_view text : absl::StrSplit(parts[kFields], ',')) {
      const std::string field(text);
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

std::string TraitsText(const Traits& traits) {
  return absl::StrJoin(traits, " and ",
                       [](std::string* out, const auto& trait) { out->append(trait.first); });
}

Evidence::Evidence(const std::vector<CaseResult>& results) {
  for (const CaseResult& result : results) {
    if (result.outcome == Outcome::kPassed && result.findings.empty()) {
      labels_[ScopeOf(result.label.id)].push_back(&result.label);
    }
  }
}

Explanation Evidence::Explain(const std::vector<const CaseTraits*>& failing) {
  std::set<std::string> scopes;
  for (const CaseTraits* each : failing) scopes.insert(each->scope);
  Explanation explanation{CommonTraits(failing)};
  std::vector<const Traits*> passing;
  for (const std::string& scope : scopes) {
    for (const CaseTraits& each : PassingIn(scope)) {
      passing.push_back(&each.traits);
      explanation.exceptions += HasAll(each.traits, explanation.common);
    }
  }
  explanation.telling = TellingTraits(explanation.common, std::move(passing));
  return explanation;
}

std::string Evidence::Nearest(const CaseTraits& failing) {
  std::string nearest;
  double best = 0;
  for (const CaseTraits& each : PassingIn(failing.scope)) {
    const auto is_shared = [&](const auto& trait) { return failing.traits.count(trait.first) > 0; };
    const auto shared = static_cast<double>(absl::c_count_if(each.traits, is_shared));
    const double likeness =
        shared / static_cast<double>(1 + each.traits.size() + failing.traits.size());
    if (likeness <= best) continue;
    best = likeness;
    nearest = each.id;
  }
  return nearest;
}

const std::vector<CaseTraits>& Evidence::PassingIn(const std::string& scope) {
  const auto [entry, is_new] = parsed_.try_emplace(scope);
  if (is_new) {
    for (const CaseLabel* label : labels_[scope]) entry->second.push_back(TraitsOf(*label));
  }
  return entry->second;
}

}  // namespace delcheck
