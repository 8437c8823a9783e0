#include "harness/schedule/breaker.h"

#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

constexpr int kDeathsInOneScope = 3;
constexpr int kDeathsInAll = 10;
constexpr int kFullWaitsPerSuspect = 2;
constexpr size_t kMostSurvivors = 100'000;  // The fuzzer has no end.

// An operator in one suite, or else a kind of case, which is the id's second part.
std::string ScopeOf(const CaseLabel& label) {
  if (!label.op.empty()) return absl::StrCat(SuiteOf(label.id), "/", label.op);
  return label.id.substr(0, label.id.find('/', SuiteOf(label.id).size() + 1));
}

// With its operators, so that deaths in one say nothing of another.
Traits AllTraitsOf(const CaseLabel& label) {
  CaseTraits parsed = TraitsOf(label);
  for (const std::string& op : parsed.operators) parsed.traits.emplace(op, TraitKind::kProperty);
  return std::move(parsed.traits);
}

// What a hang may be due to: one of the case's operators, or its kind.
std::set<std::string> SuspectsOf(const CaseLabel& label) {
  std::set<std::string> suspects = TraitsOf(label).operators;
  if (suspects.empty() || label.origin == Origin::kSuite) suspects.insert(ScopeOf(label));
  return suspects;
}

}  // namespace

void CircuitBreaker::Record(const CaseResult& result) {
  const CaseLabel& label = result.label;
  if (result.outcome == Outcome::kKnown && result.worker_died) return;
  // It died of its size, which says nothing of smaller cases like it.
  if (result.worker_died && result.gap && result.gap->cause == GapCause::kCannotApply) return;
  if (!result.worker_died) {
    if (result.outcome == Outcome::kDeclined) {
      // It shows nothing about the delegate's health, so another is tried.
      if (Deaths* deaths = Covering(label)) deaths->owes_trial = true;
    } else if (result.outcome != Outcome::kNotRun && survivors_.size() < kMostSurvivors) {
      survivors_.push_back(label);
    }
    return;
  }
  if (!result.findings.empty() && result.findings.front().rule == Rule::kHang) {
    for (const std::string& suspect : SuspectsOf(label)) ++hangs_[suspect];
  }
  const Traits traits = AllTraitsOf(label);
  for (const std::string& scope : {ScopeOf(label), std::string()}) {
    Deaths& deaths = deaths_[scope];
    if (deaths.count++ == 0) deaths.common = traits;
    if (HasAll(traits, deaths.common)) continue;
    Traits common;
    absl::c_set_intersection(deaths.common, traits, std::inserter(common, common.end()));
    deaths.common = std::move(common);
    deaths.survivors_seen = 0;
  }
}

CircuitBreaker::Deaths* CircuitBreaker::Covering(const CaseLabel& label, std::string* found_in) {
  // Ids tell nothing of a user's own cases, each of which must run.
  if (deaths_.empty() || label.origin != Origin::kSuite) return nullptr;
  for (const std::string& scope : {ScopeOf(label), std::string()}) {
    const auto found = deaths_.find(scope);
    if (found == deaths_.end()) continue;
    Deaths& deaths = found->second;
    if (deaths.count < (scope.empty() ? kDeathsInAll : kDeathsInOneScope)) continue;
    for (size_t& i = deaths.survivors_seen; i < survivors_.size() && !deaths.is_refuted; ++i) {
      deaths.is_refuted = (scope.empty() || ScopeOf(survivors_[i]) == scope) &&
                          HasAll(AllTraitsOf(survivors_[i]), deaths.common);
    }
    if (deaths.is_refuted || !HasAll(AllTraitsOf(label), deaths.common)) continue;
    if (found_in != nullptr) *found_in = scope;
    return &deaths;
  }
  return nullptr;
}

std::optional<Gap> CircuitBreaker::WhySkip(const CaseLabel& label) {
  std::string scope;
  if (Covering(label, &scope) == nullptr) return std::nullopt;
  return Gap{GapCause::kAfterDeaths,
             absl::StrCat("every case like them", scope.empty() ? "" : " in ", scope,
                          " has killed the worker"),
             label.id};
}

std::optional<Gap> CircuitBreaker::Admit(const CaseLabel& label) {
  Deaths* deaths = Covering(label);
  if (deaths == nullptr || std::exchange(deaths->owes_trial, false)) return std::nullopt;
  // The second, the fourth, the eighth and so on.
  const int turn = ++deaths->skipped;
  return turn > 1 && (turn & (turn - 1)) == 0 ? std::nullopt : WhySkip(label);
}

Patience CircuitBreaker::PatienceFor(const CaseLabel& label) {
  if (hangs_.empty()) return Patience::kFull;
  const auto has_hung = [this](const std::string& suspect) {
    return hangs_.count(suspect) > 0 && hangs_.at(suspect) >= kFullWaitsPerSuspect;
  };
  return absl::c_any_of(SuspectsOf(label), has_hung) || Covering(label) != nullptr
             ? Patience::kShort
             : Patience::kFull;
}

}  // namespace delcheck
