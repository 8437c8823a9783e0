#include "graphs/linear/table.h"

namespace delcheck {

std::vector<CaseSource> LinearCases() { return {}; }

}  // namespace delcheck
