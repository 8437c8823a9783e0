#include "harness/triage/causes.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "harness/cases/clues.h"
#include "harness/triage/controls.h"

namespace delcheck {
namespace {

// A condition's precision is the share of the cases that meet it which fail. Below this, it
// explains too little to be the whole story.
constexpr double kPoorPrecision = 0.25;
// A cause that so many operators or graphs share accounts for the stragglers too.
constexpr size_t kLeastWidespread = 8;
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

Suspect SuspectOf(const Members& members) {
  Suspect suspect{OperatorsOf(members.front()->parsed)};
  for (const Member* member : members) suspect.cases.push_back(&member->parsed);
  return suspect;
}

// "networks/state", of "networks/state/float32/ADD,stored".
std::string ScenarioOf(const CaseTraits& parsed) {
  return parsed.id.substr(0, parsed.id.find('/', parsed.id.find('/') + 1));
}

void NameOperators(const std::vector<const CaseTraits*>& cases, Cause& cause) {
  std::map<std::string, size_t> counts;
  size_t known = 0;
  for (const CaseTraits* each : cases) {
    known += !each->operators.empty();
    for (const std::string& op : each->operators) ++counts[op];
  }
  cause.spans_operators =
      known > 0 && absl::c_none_of(counts, [known](auto& op) { return op.second == known; });
  for (const auto& [op, count] : counts) {
    if (cause.spans_operators || count == known) cause.operators.insert(op);
  }
}

struct Group {
  Members core;  // What the explanation is drawn from.
  Explanation explanation;
  Members attached;
  bool may_be_several = false;
  bool is_widespread = false;  // Its cause lies below the operators.

  double precision() const {
    const auto size = static_cast<double>(core.size());
    return size / (size + explanation.exceptions);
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
      std::vector<Members> lone;
      for (const auto& [op, of_operator] : by_operator) {
        if (!op.empty()) Split(of_operator, lone);
      }
      AddWidespread(lone);
      for (Members& each : lone) groups_.push_back(MakeGroup(std::move(each)));
      if (by_operator.count("") > 0) AddGraphs(by_operator.at(""), symptom.first);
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
    Explanation explanation = evidence_.Explain(SuspectOf(members).cases);
    return {std::move(members), std::move(explanation)};
  }

  // Takes out of `parts` those that share a cause, and makes a group of each such cause.
  void AddWidespread(std::vector<Members>& parts) {
    for (;;) {
      std::vector<Suspect> suspects;
      absl::c_transform(parts, std::back_inserter(suspects), SuspectOf);
      const std::vector<size_t> found = WidestCause(suspects, /*each_operator=*/true, evidence_);
      if (found.empty()) return;
      Members joined;
      for (auto index = found.rbegin(); index != found.rend(); ++index) {
        absl::c_copy(parts[*index], std::back_inserter(joined));
        parts.erase(parts.begin() + static_cast<ptrdiff_t>(*index));
      }
      groups_.emplace_back(MakeGroup(std::move(joined))).is_widespread =
          found.size() >= kLeastWidespread;
    }
  }

  // Graphs are too many to take apart by their ids, but those may show that all is one.
  void AddGraphs(const Members& members, Rule rule) {
    std::map<std::string, Members> by_operators;
    for (const Member* member : members)
      by_operators[OperatorsOf(member->parsed)].push_back(member);
    std::vector<Suspect> suspects;
    suspects.reserve(by_operators.size());
    for (const auto& [operators, part] : by_operators) suspects.push_back(SuspectOf(part));
    const bool is_symptom = IsOf(rule, kOnlyASymptom);
    const std::vector<size_t> found =
        is_symptom ? WidestCause(suspects, /*each_operator=*/false, evidence_)
                   : std::vector<size_t>();
    if (found.size() < kLeastWidespread) {
      groups_.emplace_back(MakeGroup(members)).may_be_several = is_symptom;
      return;
    }
    // Where nearly all are of one scenario, it cannot account for the few others.
    std::map<std::string, Members> by_scenario;
    for (const Member* member : members) by_scenario[ScenarioOf(member->parsed)].push_back(member);
    const auto most = absl::c_max_element(
        by_scenario, [](auto& a, auto& b) { return a.second.size() < b.second.size(); });
    const bool is_confined = 10 * most->second.size() >= 9 * members.size();
    groups_.push_back(MakeGroup(is_confined ? most->second : members));
    Members rest;
    absl::c_copy_if(members, std::back_inserter(rest), [&](const Member* member) {
      return is_confined && ScenarioOf(member->parsed) != most->first;
    });
    if (!rest.empty()) groups_.emplace_back(MakeGroup(std::move(rest))).may_be_several = true;
  }

  static bool Fits(const Member& member, const Group& group) {
    const Finding& typical = group.core.front()->finding();
    const Rule family = FamilyOf(member.finding().rule);
    // In a graph whose nodes are right, an error that happens to be small has the same causes.
    const bool both_are_graphs = member.op.empty() && group.core.front()->op.empty();
    if (both_are_graphs && family == Rule::kWrongValue &&
        typical.rule == Rule::kPartitionWrongValue)
      return true;
    if (family != FamilyOf(typical.rule)) return false;
    if (!IsOf(family, kOnlyASymptom)) return true;
    const bool same_stop = IsStop(family) && SymptomOf(member.finding()) == SymptomOf(typical);
    const bool same_operator = absl::c_any_of(group.core, [&member](const Member* other) {
      return member.parsed.operators.count(other->op) > 0;
    });
    // A graph's id does not give its operands, so it cannot be held to the condition. If it stops,
    // only its reduction can tell at which node.
    if (!member.parsed.is_one_operator())
      return (same_operator && !(IsStop(family) && member.op.empty())) ||
             (group.is_widespread &&
              (IsStop(family) ? same_stop : group.precision() > kPoorPrecision));
    return (same_operator || group.is_widespread) && (same_stop || !IsStop(family)) &&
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
  void Split(const Members& members, std::vector<Members>& parts) {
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
    for (Group& group : best) parts.push_back(std::move(group.core));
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
    NameOperators(SuspectOf(members).cases, cause);
    const bool names_cause = !IsOf(FamilyOf(members.front()->finding().rule), kOnlyASymptom);
    members.resize(names_cause ? members.size() : group.core.size());
    for (const Member* member : members) cause.examples.push_back(member->parsed);
    cause.may_be_several = group.may_be_several;
    return cause;
  }

  Evidence& evidence_;
  std::vector<Group> groups_;
};

}  // namespace

Symptom SymptomOf(const Finding& finding) {
  if (!IsStop(finding.rule)) return {FamilyOf(finding.rule), ""};
  return {finding.rule, Gist(finding.message) + Gist(FirstComplaint(finding.log))};
}

Cause CauseOf(std::vector<Failure> failures, const std::vector<CaseResult>& results) {
  Cause cause{std::move(failures)};
  for (const Failure& failure : cause.failures)
    cause.examples.push_back(TraitsOf(results[failure.result].label));
  std::vector<const CaseTraits*> cases;
  cases.reserve(cause.examples.size());
  for (const CaseTraits& each : cause.examples) cases.push_back(&each);
  NameOperators(cases, cause);
  return cause;
}

std::vector<Cause> GroupByCause(const std::vector<Failure>& failures,
                                const std::vector<CaseResult>& results, Evidence& evidence) {
  // The clearest evidence goes first: errors before warnings, and lone operators before graphs.
  std::map<std::tuple<bool, bool, bool>, Members> rounds;
  std::deque<Member> members;
  for (const Failure& failure : failures) {
    const CaseLabel& label = results[failure.result].label;
    const Member& member = members.emplace_back(Member{failure, TraitsOf(label), label.op});
    rounds[{!IsError(member.finding()), !member.parsed.is_one_operator(),
            member.op.empty() && member.finding().rule == Rule::kPrecisionLoss}]
        .push_back(&member);
  }
  Grouping grouping(evidence);
  for (const auto& [order, round] : rounds) grouping.Add(round);

  std::vector<Cause> causes = grouping.Causes();
  const auto rank = [&results](const Cause& cause) {
    const Failure& first = cause.failures.front();
    const bool is_stopped_graph =
        IsStop(first.finding->rule) && results[first.result].label.op.empty();
    return std::tuple(first.finding->severity, !is_stopped_graph, cause.failures.size());
  };
  absl::c_stable_sort(causes,
                      [&rank](const Cause& a, const Cause& b) { return rank(a) > rank(b); });
  return causes;
}

}  // namespace delcheck
