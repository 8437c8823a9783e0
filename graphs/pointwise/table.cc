#include "graphs/pointwise/table.h"

#include <vector>

namespace delcheck {

std::vector<CaseSource> PointwiseCases() {
  std::vector<CaseSource> sources;
  for (const auto& part :
       {pointwise::AlgebraCases(), pointwise::ConversionCases(), pointwise::CurveCases(),
        pointwise::DivisionCases(), pointwise::LogicCases(), pointwise::PiecewiseCases()}) {
    sources.insert(sources.end(), part.begin(), part.end());
  }
  return sources;
}

}  // namespace delcheck
