#include "harness/triage/causes.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "harness/cases/clues.h"

namespace delcheck {
namespace {

// A condition's precision is the share of the cases that meet it which fail. Below the first, it
// explains too little to be the whole story; from the second on, it is believed.
constexpr double kPoorPrecision = 0.25;
constexpr double kGoodPrecision = 0.6;
// So many operators are not each wrong in the same way for a reason of their own.
constexpr size_t kLeastWidespread = 3;
// A cause that reaches so many lies below the operators, and accounts for the stragglers too.
constexpr size_t kLeastPervasive = 8;
// Beyond this many groups, only those stay apart whose condition rests on enough cases.
constexpr size_t kMostCausesOfOneSymptom = 4;
constexpr size_t kEnoughCases = 4;
constexpr size_t kMostSingleComplaints = 12;
// Two conditions must leave this many times fewer exceptions than one does.
constexpr int kLeastGainOfSplit = 5;

struct Member {
  Failure failure;
  CaseTraits parsed;
  std::string op;  // The one that it is about, or empty.

  const Finding& finding() const { return *failure.finding; }
};

using Members = std::vector<const Member*>;

// Whether an error is out of bounds by much or by little depends on the case, not on the defect.
Rule FamilyOf(Rule rule) { return IsOf(rule, kAboutValues) ? Rule::kWrongValue : rule; }

bool IsStop(Rule rule) { return IsOf(rule, kRefusal) || IsOf(rule, kDeath); }

// The family of the rule, and for a stop, where it came and what the delegate said first.
using Symptom = std::pair<Rule, std::string>;

Symptom SymptomOf(const Finding& finding) {
  if (!IsStop(finding.rule)) return {FamilyOf(finding.rule), ""};
  return {finding.rule, Gist(finding.message) + Gist(FirstComplaint(finding))};
}

struct Group {
  Members core;  // What the explanation is drawn from.
  Explanation explanation;
  Members attached;

  double precision() const {
    const auto size = static_cast<double>(core.size());
    return size / (size + explanation.exceptions);
  }
  // Something other than the type sets its cases apart.
  bool has_condition() const {
    return absl::c_any_of(explanation.telling,
                          [](const auto& trait) { return trait.second != TraitKind::kType; });
  }
  // As when an operator was never written for that type.
  bool is_explained_by_type() const {
    return !has_condition() && !explanation.telling.empty() && precision() >= kGoodPrecision;
  }
  bool Meets(const Group& other) const {
    return other.has_condition() && HasAll(explanation.common, other.explanation.telling);
  }
  bool is_pervasive() const {
    std::set<std::string> operators;
    for (const Member* member : core) operators.insert(member->op);
    return !has_condition() && operators.size() >= kLeastPervasive;
  }
};

class Grouping {
 public:
  explicit Grouping(Evidence& evidence) : evidence_(evidence) {}

  // A member that fits a group of an earlier call joins it, and the rest form new groups.
  void Add(const Members& members) {
    std::map<Symptom, size_t> counts;
    for (const Member* member : members) ++counts[SymptomOf(member->finding())];
    std::map<Rule, size_t> singles;
    for (const auto& [symptom, count] : counts) singles[symptom.first] += count == 1;
    std::map<Symptom, std::map<std::string, Members>> rest;
    for (const Member* member : members) {
      if (Group* group = GroupFor(*member)) {
        group->attached.push_back(member);
      } else {
        Symptom symptom = SymptomOf(member->finding());
        // Where nearly each failure has words of its own, they hold a name that varies by itself.
        if (counts[symptom] == 1 && singles[symptom.first] > kMostSingleComplaints)
          symptom.second.clear();
        rest[symptom][IsOf(symptom.first, kOnlyASymptom) ? member->op : ""].push_back(member);
      }
    }
    for (const auto& [symptom, by_operator] : rest) {
      std::vector<Group> groups;
      for (const auto& [op, of_operator] : by_operator) Split(of_operator, groups);
      for (Group& group : Merged(std::move(groups))) groups_.push_back(std::move(group));
    }
  }

  std::vector<Cause> Causes() const {
    std::vector<Cause> causes;
    causes.reserve(groups_.size());
    for (const Group& group : groups_) causes.push_back(Conclude(group));
    return causes;
  }

 private:
  Group MakeGroup(Members members) {
    std::vector<const CaseTraits*> cases;
    for (const Member* member : members) cases.push_back(&member->parsed);
    return {std::move(members), evidence_.Explain(cases)};
  }

  Group Join(const std::vector<Group>& groups) {
    Members members;
    for (const Group& group : groups) absl::c_copy(group.core, std::back_inserter(members));
    return MakeGroup(std::move(members));
  }

  static bool Fits(const Member& member, const Group& group) {
    const Finding& typical = group.core.front()->finding();
    const Rule family = FamilyOf(member.finding().rule);
    if (family != FamilyOf(typical.rule)) return false;
    if (!IsOf(family, kOnlyASymptom)) return true;
    const bool same_stop = IsStop(family) && SymptomOf(member.finding()) == SymptomOf(typical);
    const bool same_operator = absl::c_any_of(group.core, [&member](const Member* other) {
      return member.parsed.operators.count(other->op) > 0;
    });
    // A graph's id does not give its operands, so it cannot be held to the condition.
    if (!member.parsed.is_one_operator())
      return same_operator || same_stop || (!IsStop(family) && group.is_pervasive());
    const bool is_widespread = group.core.front()->op != group.core.back()->op;
    return (same_operator || is_widespread) && (same_stop || !IsStop(family)) &&
           HasAll(member.parsed.traits, group.explanation.telling);
  }

  Group* GroupFor(const Member& member) {
    Group* largest = nullptr;
    for (Group& group : groups_) {
      if (largest != nullptr && largest->core.size() >= group.core.size()) continue;
      if (Fits(member, group)) largest = &group;
    }
    return largest;
  }

  // Appends the members as one group, or as two.
  void Split(const Members& members, std::vector<Group>& groups) {
    std::vector<Group> best = {MakeGroup(members)};
    const Member& first = *members.front();
    const bool may_split = first.parsed.is_one_operator() &&
                           best.front().precision() < kPoorPrecision &&
                           IsOf(FamilyOf(first.finding().rule), kOnlyASymptom);
    Traits candidates;
    for (const Member* member : may_split ? members : Members()) {
      candidates.insert(member->parsed.traits.begin(), member->parsed.traits.end());
    }
    int fewest = best.front().explanation.exceptions / kLeastGainOfSplit + 1;
    for (const auto& trait : candidates) {
      Members with;
      Members without;
      for (const Member* member : members) {
        (member->parsed.traits.count(trait.first) > 0 ? with : without).push_back(member);
      }
      if (without.empty()) continue;
      std::vector<Group> halves = {MakeGroup(std::move(with)), MakeGroup(std::move(without))};
      const int exceptions = halves[0].explanation.exceptions + halves[1].explanation.exceptions;
      if (exceptions >= fewest) continue;
      fewest = exceptions;
      best = std::move(halves);
    }
    absl::c_move(best, std::back_inserter(groups));
  }

  // Replaces the groups that `is_alike` picks by one, if there are at least `least` of them.
  template <typename Predicate>
  void JoinAll(std::vector<Group>& groups, size_t least, const Predicate& is_alike) {
    const auto rest = absl::c_stable_partition(groups, is_alike);
    if (static_cast<size_t>(rest - groups.begin()) < least) return;
    Group joined = Join({groups.begin(), rest});
    groups.erase(groups.begin(), rest);
    groups.insert(groups.begin(), std::move(joined));
  }

  bool ShareCondition(const Group& a, const Group& b) {
    if (a.Meets(b) && b.Meets(a)) return true;
    const Group both = Join({a, b});
    return both.has_condition() && both.precision() >= kGoodPrecision;
  }

  // Joins the groups that have no condition. A few that each have a type of their own stay apart.
  void JoinWidespread(std::vector<Group>& groups) {
    std::vector<Group> plain;
    absl::c_copy_if(groups, std::back_inserter(plain),
                    [](const Group& group) { return !group.has_condition(); });
    if (plain.size() < kLeastWidespread) return;
    const bool types_differ =
        plain.size() < kLeastPervasive && Join(plain).explanation.telling.empty();
    JoinAll(groups, kLeastWidespread, [types_differ](const Group& group) {
      return !group.has_condition() && !(types_differ && group.is_explained_by_type());
    });
  }

  std::vector<Group> Merged(std::vector<Group> groups) {
    absl::c_stable_sort(groups, [](auto& a, auto& b) { return a.core.size() > b.core.size(); });
    std::vector<Group> merged;
    while (!groups.empty()) {
      const Group leader = groups.front();
      JoinAll(groups, 2, [&](const Group& group) {
        return group.core == leader.core || ShareCondition(leader, group);
      });
      merged.push_back(std::move(groups.front()));
      groups.erase(groups.begin());
    }
    JoinWidespread(merged);
    if (absl::c_any_of(merged, [](const Group& group) { return group.is_pervasive(); })) {
      return {Join(merged)};
    }
    if (merged.size() > kMostCausesOfOneSymptom) {
      JoinAll(merged, 2, [](const Group& group) {
        return group.explanation.telling.empty() || group.precision() < kGoodPrecision ||
               group.core.size() < kEnoughCases;
      });
    }
    return merged;
  }

  static void NameOperators(const Members& members, Cause& cause) {
    std::map<std::string, size_t> counts;
    size_t known = 0;
    for (const Member* member : members) {
      known += !member->parsed.operators.empty();
      for (const std::string& op : member->parsed.operators) ++counts[op];
    }
    cause.spans_operators =
        known > 0 && absl::c_none_of(counts, [known](auto& op) { return op.second == known; });
    for (const auto& [op, count] : counts) {
      if (cause.spans_operators || count == known) cause.operators.insert(op);
    }
  }

  static Cause Conclude(const Group& group) {
    std::map<Rule, int> counts;
    for (const Member* member : group.core) ++counts[member->finding().rule];
    Members members = group.core;
    // The most frequent rule, in the case that the suites rate the most ordinary.
    absl::c_sort(members, [&counts](const Member* a, const Member* b) {
      return std::pair(-counts[a->finding().rule], a->failure.result) <
             std::pair(-counts[b->finding().rule], b->failure.result);
    });
    absl::c_copy(group.attached, std::back_inserter(members));

    Cause cause;
    for (const Member* member : members) cause.failures.push_back(member->failure);
    NameOperators(members, cause);
    const bool names_cause = !IsOf(FamilyOf(members.front()->finding().rule), kOnlyASymptom);
    members.resize(names_cause ? members.size() : group.core.size());
    for (const Member* member : members) cause.examples.push_back(member->parsed);
    return cause;
  }

  Evidence& evidence_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Cause> GroupByCause(const std::vector<Failure>& failures,
                                const std::vector<CaseResult>& results, Evidence& evidence) {
  // The clearest evidence goes first: errors before warnings, and lone operators before graphs.
  std::map<std::pair<bool, bool>, Members> rounds;
  std::deque<Member> members;
  for (const Failure& failure : failures) {
    const CaseLabel& label = results[failure.result].label;
    const Member& member = members.emplace_back(Member{failure, TraitsOf(label), label.op});
    rounds[{!IsError(member.finding()), !member.parsed.is_one_operator()}].push_back(&member);
  }
  Grouping grouping(evidence);
  for (const auto& [order, round] : rounds) grouping.Add(round);

  std::vector<Cause> causes = grouping.Causes();
  absl::c_stable_sort(causes, [](const Cause& a, const Cause& b) {
    return std::pair(a.failures.front().finding->severity, a.failures.size()) >
           std::pair(b.failures.front().finding->severity, b.failures.size());
  });
  return causes;
}

}  // namespace delcheck
