#include "harness/triage/controls.h"

#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"

namespace delcheck {
namespace {

// More operators than this are not each wrong for a reason of their own, if they are the majority.
constexpr size_t kMostIndependent = 16;
// Where no operator is spared, so many show a common cause in a whole type, and under any trait.
constexpr size_t kLeastInType = 3;
constexpr size_t kLeastUnderTrait = 8;

// A type and another trait. Either may be empty.
using Condition = std::pair<absl::string_view, absl::string_view>;
using Counts = std::map<std::string, size_t>;  // Of cases, by their operators.

std::vector<Condition> ConditionsOf(const CaseTraits& parsed, bool with_traits) {
  std::vector<absl::string_view> types = {""};
  std::vector<absl::string_view> others = {""};
  for (const auto& [text, kind] : parsed.traits) {
    if (kind == TraitKind::kType || with_traits)
      (kind == TraitKind::kType ? types : others).emplace_back(text);
  }
  std::vector<Condition> conditions;
  for (const absl::string_view type : types) {
    for (const absl::string_view other : others) conditions.emplace_back(type, other);
  }
  return conditions;
}

class Search {
 public:
  Search(const std::vector<Suspect>& suspects, bool each_operator, Evidence& evidence,
         bool with_traits)
      : suspects_(suspects) {
    std::set<std::string> scopes;
    for (size_t i = 0; i < suspects.size(); ++i) {
      for (const CaseTraits* each : suspects[i].cases) {
        scopes.insert(each->scope);
        for (const Condition& condition : ConditionsOf(*each, with_traits))
          ++outcomes_[condition].failing[i];
      }
    }
    if (each_operator) scopes.merge(evidence.OperatorScopes());
    for (const std::string& scope : scopes) {
      for (const CaseTraits& each : evidence.PassingIn(scope))
        AddPassing(each, each_operator ? each.operators : std::set{OperatorsOf(each)}, with_traits);
    }
  }

  std::vector<size_t> Widest() const {
    std::vector<size_t> widest;
    for (const auto& [condition, outcomes] : outcomes_) {
      std::vector<size_t> found = AccountedFor(condition, outcomes);
      if (found.size() > widest.size()) widest = std::move(found);
    }
    return widest;
  }

 private:
  struct Outcomes {
    std::map<size_t, size_t> failing;  // Cases, by suspect.
    Counts passing;
  };

  void AddPassing(const CaseTraits& parsed, const std::set<std::string>& names, bool with_traits) {
    for (const Condition& condition : ConditionsOf(parsed, with_traits)) {
      const auto found = outcomes_.find(condition);
      if (found == outcomes_.end() || found->second.failing.size() < 2) continue;
      for (const std::string& name : names) ++found->second.passing[name];
    }
  }

  static size_t CountOf(const Counts& counts, const std::string& name) {
    return counts.count(name) > 0 ? counts.at(name) : 0;
  }

  std::vector<size_t> AccountedFor(const Condition& condition, const Outcomes& outcomes) const {
    if (outcomes.failing.size() < 2) return {};
    std::set<std::string> failing;
    std::set<std::string> mostly;  // Fail under the condition.
    std::vector<size_t> all;
    std::vector<size_t> only;  // Fail mostly under it, never without it, and pass without it.
    for (const auto& [index, count] : outcomes.failing) {
      const Suspect& suspect = suspects_[index];
      const size_t passed = CountOf(outcomes.passing, suspect.operators);
      all.push_back(index);
      failing.insert(suspect.operators);
      if (2 * count < 3 * passed) continue;
      mostly.insert(suspect.operators);
      if (count == suspect.cases.size() &&
          CountOf(outcomes_.at({}).passing, suspect.operators) > passed)
        only.push_back(index);
    }
    size_t tried = failing.size();
    for (const auto& [name, count] : outcomes.passing) tried += 1 - failing.count(name);
    const size_t least = condition.second.empty() ? kLeastInType : kLeastUnderTrait;
    if ((failing.size() > kMostIndependent && 2 * failing.size() > tried) ||
        (mostly.size() >= least && mostly.size() == tried))
      return all;
    return only.size() > 1 && 3 * only.size() >= 2 * tried ? only : std::vector<size_t>();
  }

  const std::vector<Suspect>& suspects_;
  std::map<Condition, Outcomes> outcomes_;
};

}  // namespace

std::vector<size_t> WidestCause(const std::vector<Suspect>& suspects, bool each_operator,
                                Evidence& evidence) {
  if (suspects.size() < 2) return {};
  // Where nearly all fails, the types settle it at far less cost.
  std::vector<size_t> widest = Search(suspects, each_operator, evidence, false).Widest();
  if (widest.size() > kMostIndependent) return widest;
  return Search(suspects, each_operator, evidence, true).Widest();
}

std::string OperatorsOf(const CaseTraits& parsed) { return absl::StrJoin(parsed.operators, "+"); }

}  // namespace delcheck
