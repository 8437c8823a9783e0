#include "graphs/catalog.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "graphs/families.h"

namespace delcheck {
namespace {

using Sources = std::vector<CaseSource>;

Sources Joined(std::initializer_list<Sources> parts) {
  Sources all;
  for (const Sources& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

const std::map<std::string, Sources>& CaseFamilies() {
  static const auto* const families = new std::map<std::string, Sources>{
      {"linear",
       {{kTfLiteBuiltinConv2d, linear::AddConv2dCases},
        {kTfLiteBuiltinDepthwiseConv2d, linear::AddDepthwiseConv2dCases},
        {kTfLiteBuiltinTransposeConv, linear::AddTransposeConvCases},
        {kTfLiteBuiltinConv3d, linear::AddConv3dCases},
        {kTfLiteBuiltinConv3dTranspose, linear::AddConv3dCases},
        {kTfLiteBuiltinFullyConnected, linear::AddFullyConnectedCases},
        {kTfLiteBuiltinBatchMatmul, linear::AddBatchMatMulCases},
        {kTfLiteBuiltinRnn, linear::AddRnnCases},
        {kTfLiteBuiltinUnidirectionalSequenceRnn, linear::AddRnnCases},
        {kTfLiteBuiltinSvdf, linear::AddSvdfCases},
        {kTfLiteBuiltinLstm, linear::AddLstmCases},
        {kTfLiteBuiltinUnidirectionalSequenceLstm, linear::AddLstmCases}}},
      {"movement",
       Joined({movement::GatherCases(), movement::GenerateCases(), movement::JoinCases(),
               movement::PadCases(), movement::PermuteCases(), movement::ReshapeCases(),
               movement::SearchCases(), movement::SliceCases()})},
      {"pointwise",
       Joined({pointwise::AlgebraCases(), pointwise::ConversionCases(), pointwise::CurveCases(),
               pointwise::DivisionCases(), pointwise::LogicCases(), pointwise::PiecewiseCases()})},
      {"reduction",
       {{kTfLiteBuiltinAveragePool2d, reduction::AddPoolCases},
        {kTfLiteBuiltinMaxPool2d, reduction::AddPoolCases},
        {kTfLiteBuiltinL2Pool2d, reduction::AddPoolCases},
        {kTfLiteBuiltinMean, reduction::AddReduceCases},
        {kTfLiteBuiltinSum, reduction::AddReduceCases},
        {kTfLiteBuiltinReduceProd, reduction::AddReduceCases},
        {kTfLiteBuiltinReduceMax, reduction::AddReduceCases},
        {kTfLiteBuiltinReduceMin, reduction::AddReduceCases},
        {kTfLiteBuiltinReduceAny, reduction::AddReduceCases},
        {kTfLiteBuiltinReduceAll, reduction::AddReduceCases},
        {kTfLiteBuiltinSoftmax, reduction::AddSoftmaxCases},
        {kTfLiteBuiltinLogSoftmax, reduction::AddSoftmaxCases},
        {kTfLiteBuiltinL2Normalization, reduction::AddL2NormalizationCases},
        {kTfLiteBuiltinLocalResponseNormalization, reduction::AddLocalResponseCases},
        {kTfLiteBuiltinResizeBilinear, reduction::AddResizeCases},
        {kTfLiteBuiltinResizeNearestNeighbor, reduction::AddResizeCases},
        {kTfLiteBuiltinArgMax, reduction::AddArgCases},
        {kTfLiteBuiltinArgMin, reduction::AddArgCases},
        {kTfLiteBuiltinCumsum, reduction::AddCumsumCases}}},
  };
  return *families;
}

std::vector<TfLiteBuiltinOperator> OperatorsWithCases() {
  std::set<TfLiteBuiltinOperator> operators;
  for (const auto& [name, sources] : CaseFamilies()) {
    for (const CaseSource& source : sources) operators.insert(source.op);
  }
  return {operators.begin(), operators.end()};
}

std::vector<NamedCase> CasesOf(TfLiteBuiltinOperator op, Level level) {
  CaseList list(op, level);
  for (const auto& [name, sources] : CaseFamilies()) {
    for (const CaseSource& source : sources) {
      if (source.op == op) source.add_cases(list);
    }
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
