#include "graphs/reduction/table.h"

namespace delcheck {

std::vector<CaseSource> ReductionCases() {
  return {
      {kTfLiteBuiltinAveragePool2d, reduction::AddPoolCases},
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
      {kTfLiteBuiltinCumsum, reduction::AddCumsumCases},
  };
}

}  // namespace delcheck
