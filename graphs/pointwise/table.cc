#include "graphs/pointwise/table.h"

namespace delcheck {

std::vector<CaseSource> PointwiseCases() { return {}; }

}  // namespace delcheck
