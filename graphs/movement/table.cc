#include "graphs/movement/table.h"

namespace delcheck {

std::vector<CaseSource> MovementCases() {
  std::vector<CaseSource> sources;
  for (const auto file : {GatherCases, GenerateCases, JoinCases, PadCases, PermuteCases,
                          ReshapeCases, SearchCases, SliceCases}) {
    for (const CaseSource& source : file()) sources.push_back(source);
  }
  return sources;
}

}  // namespace delcheck
