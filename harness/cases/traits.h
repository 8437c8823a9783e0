// What a case's id says about it, and what failing cases have that passing ones lack.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/cases/case_result.h"

namespace delcheck {

// From the least to the most particular. Of two traits that tell as much, the first is named.
enum class TraitKind { kType, kRank, kSize, kProperty, kSetting, kExactShape };

// By their text, which follows "only with": "stride_w=2", "rank 5 or more", "type int8".
using Traits = std::map<std::string, TraitKind>;

struct CaseTraits {
  std::string id;
  // Cases are compared within a scope: one operator in the numeric suite, or else a whole suite.
  std::string scope;
  std::set<std::string> operators;  // Empty if they are not known.
  Traits traits;

  bool is_one_operator() const { return scope.find('/') != std::string::npos; }
};

CaseTraits TraitsOf(const CaseLabel& label);

// "stride_w=2 and pad=same".
std::string TraitsText(const Traits& traits);

// Whether `traits` has each of `wanted`.
bool HasAll(const Traits& traits, const Traits& wanted);

struct Explanation {
  Traits common;       // All that the failing cases share.
  Traits telling;      // The few of these that rule out the most passing cases.
  int exceptions = 0;  // Passing cases that have all of `common`.
};

// The passing cases of a run. It refers to the results, which must outlive it.
class Evidence {
 public:
  explicit Evidence(const std::vector<CaseResult>& results);

  Explanation Explain(const std::vector<const CaseTraits*>& failing);

  // What the failure depends on. `reduced` is what the first failing case was reduced to, or null,
  // and `passed` are the variants of it that passed on the way. A few cases share much by chance,
  // so a trait counts only if a case of the same operator passed that had all the others.
  Traits Condition(const std::vector<CaseTraits>& failing, const Graph* reduced,
                   const std::vector<Graph>& passed);

  // The id of the passing case that is most like this one but for the condition, or empty.
  std::string Nearest(const CaseTraits& failing, const Traits& condition);

  const std::vector<CaseTraits>& PassingIn(const std::string& scope);
  std::set<std::string> OperatorScopes() const;

 private:
  std::vector<const Traits*> PassingBeside(const std::vector<const CaseTraits*>& failing);

  std::map<std::string, std::vector<const CaseLabel*>> labels_;
  std::map<std::string, std::vector<CaseTraits>> parsed_;  // Only the scopes that were asked for.
};

}  // namespace delcheck
