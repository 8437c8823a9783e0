#include "graphs/linear/table.h"

namespace delcheck {

std::vector<CaseSource> LinearCases() {
  return {
      {kTfLiteBuiltinConv2d, linear::AddConv2dCases},
      {kTfLiteBuiltinDepthwiseConv2d, linear::AddDepthwiseConv2dCases},
      {kTfLiteBuiltinTransposeConv, linear::AddTransposeConvCases},
      {kTfLiteBuiltinConv3d, linear::AddConv3dCases},
      {kTfLiteBuiltinConv3dTranspose, linear::AddConv3dCases},
      {kTfLiteBuiltinFullyConnected, linear::AddFullyConnectedCases},
      {kTfLiteBuiltinBatchMatmul, linear::AddBatchMatMulCases},
      {kTfLiteBuiltinRnn, linear::AddRnnCases},
      {kTfLiteBuiltinUnidirectionalSequenceRnn, linear::AddRnnCases},
      {kTfLiteBuiltinLstm, linear::AddLstmCases},
      {kTfLiteBuiltinUnidirectionalSequenceLstm, linear::AddLstmCases},
  };
}

}  // namespace delcheck
