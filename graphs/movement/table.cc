#include "graphs/movement/table.h"

namespace delcheck {

std::vector<CaseSource> MovementCases() { return {}; }

}  // namespace delcheck
