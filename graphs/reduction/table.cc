#include "graphs/reduction/table.h"

namespace delcheck {

std::vector<CaseSource> ReductionCases() { return {}; }

}  // namespace delcheck
