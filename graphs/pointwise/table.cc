#include "graphs/pointwise/table.h"

#include <vector>

namespace delcheck {

std::vector<CaseSource> PointwiseCases() {
  std::vector<CaseSource> sources;
  for (const auto& part : {AlgebraCases(), ConversionCases(), CurveCases(), DivisionCases(),
                           LogicCases(), PiecewiseCases()}) {
    sources.insert(sources.end(), part.begin(), part.end());
  }
  return sources;
}

}  // namespace delcheck
