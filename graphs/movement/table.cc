#include "graphs/movement/table.h"

namespace delcheck {

std::vector<CaseSource> MovementCases() {
  std::vector<CaseSource> sources;
  for (const auto file : {movement::GatherCases, movement::GenerateCases, movement::JoinCases,
                          movement::PadCases, movement::PermuteCases, movement::ReshapeCases,
                          movement::SearchCases, movement::SliceCases}) {
    for (const CaseSource& source : file()) sources.push_back(source);
  }
  return sources;
}

}  // namespace delcheck
