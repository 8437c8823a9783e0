#include "graphs/catalog.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "graphs/linear/table.h"
#include "graphs/movement/table.h"
#include "graphs/pointwise/table.h"
#include "graphs/reduction/table.h"

namespace delcheck {
namespace {

std::vector<CaseSource> AllSources() {
  std::vector<CaseSource> sources;
  for (const auto family : {LinearCases, MovementCases, PointwiseCases, ReductionCases}) {
    for (const CaseSource& source : family()) sources.push_back(source);
  }
  return sources;
}

}  // namespace

std::vector<TfLiteBuiltinOperator> OperatorsWithCases() {
  std::set<TfLiteBuiltinOperator> operators;
  for (const CaseSource& source : AllSources()) operators.insert(source.op);
  return {operators.begin(), operators.end()};
}

std::vector<NamedCase> CasesOf(TfLiteBuiltinOperator op, Level level) {
  CaseList list(op, level);
  for (const CaseSource& source : AllSources()) {
    if (source.op == op) source.add_cases(list);
  }
  std::vector<NamedCase> cases;
  std::unordered_map<std::string, size_t> positions;
  for (OperatorCase& definition : std::move(list).Take()) {
    std::string name = CaseName(definition);
    const auto [entry, is_new] = positions.emplace(name, cases.size());
    if (is_new) {
      cases.push_back({std::move(name), std::move(definition)});
    } else {
      Level& kept = cases[entry->second].definition.level;
      kept = std::min(kept, definition.level);
    }
  }
  return cases;
}

}  // namespace delcheck
