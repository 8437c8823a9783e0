// Spares a run the cases that would only kill the worker again, and no others.
//
// The dead cases of an operator, and all dead cases together, each have some traits in common. Once
// there are enough of them, a case with all of those traits is skipped, but only for as long as no
// case with them has survived. So that one can, a few such cases run all the same.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/clock.h"
#include "harness/cases/gap.h"
#include "harness/cases/traits.h"

namespace delcheck {

class CircuitBreaker {
 public:
  void Record(const CaseResult& result);

  // Why the case would be skipped, if so.
  std::optional<Gap> WhySkip(const CaseLabel& label);
  // The same, but lets the few through.
  std::optional<Gap> Admit(const CaseLabel& label);

  // Short once cases like it have hung, since each more would cost a whole timeout.
  Patience PatienceFor(const CaseLabel& label);

 private:
  struct Deaths {
    int count = 0;
    Traits common;
    bool is_refuted = false;
    size_t survivors_seen = 0;
    int skipped = 0;
    bool owes_trial = false;
  };

  // The deaths that the case would add to, or null.
  Deaths* Covering(const CaseLabel& label, std::string* scope = nullptr);

  std::map<std::string, Deaths> deaths_;  // By scope, and under "" all of them.
  std::vector<CaseLabel> survivors_;
  std::map<std::string, int> hangs_;  // By operator, and by scope.
};

}  // namespace delcheck
