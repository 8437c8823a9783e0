#include "graphs/linear/table.h"

namespace delcheck {

std::vector<CaseSource> LinearCases() {
  return {
      {kTfLiteBuiltinConv2d, AddConv2dCases},
      {kTfLiteBuiltinDepthwiseConv2d, AddDepthwiseConv2dCases},
      {kTfLiteBuiltinTransposeConv, AddTransposeConvCases},
      {kTfLiteBuiltinConv3d, AddConv3dCases},
      {kTfLiteBuiltinConv3dTranspose, AddConv3dCases},
      {kTfLiteBuiltinFullyConnected, AddFullyConnectedCases},
      {kTfLiteBuiltinBatchMatmul, AddBatchMatMulCases},
      {kTfLiteBuiltinRnn, AddRnnCases},
      {kTfLiteBuiltinUnidirectionalSequenceRnn, AddRnnCases},
      {kTfLiteBuiltinLstm, AddLstmCases},
      {kTfLiteBuiltinUnidirectionalSequenceLstm, AddLstmCases},
  };
}

}  // namespace delcheck
