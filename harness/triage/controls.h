// Tells a defect that lies below the operators from several that each belong to one. The other
// operators are the controls: under a condition of the first kind, they fail too.
#pragma once

#include <string>
#include <vector>

#include "harness/cases/traits.h"

namespace delcheck {

// Failing cases that are about one operator, or about one set of them.
struct Suspect {
  std::string operators;
  std::vector<const CaseTraits*> cases;
};

// The positions of the most suspects that one condition accounts for. Empty if that is no two.
// With `each_operator`, a passing graph speaks for every operator in it, and not for their set.
std::vector<size_t> WidestCause(const std::vector<Suspect>& suspects, bool each_operator,
                                Evidence& evidence);

// "ADD+CONV_2D".
std::string OperatorsOf(const CaseTraits& parsed);

}  // namespace delcheck
