#include "interpreter_shim/model/other_options.h"

#include <utility>

#include "absl/strings/ascii.h"

namespace delcheck {

OtherOptionsLayout OtherOptionsOf(TfLiteBuiltinOperator op) {
  static constexpr std::pair<TfLiteBuiltinOperator, OtherOptionsLayout> kLayouts[] = {
      {kTfLiteBuiltinStablehloConcatenate, {1, "l"}},
      {kTfLiteBuiltinStablehloBroadcastInDim, {2, "L"}},
      {kTfLiteBuiltinStablehloSlice, {3, "LLL"}},
      {kTfLiteBuiltinStablehloConvolution, {4, "LLLLBllLllLllLllI"}},
      {kTfLiteBuiltinStablehloCustomCall, {5, "SbSiGB"}},
      {kTfLiteBuiltinStablehloReduce, {6, "Lg"}},
      {kTfLiteBuiltinStablehloScatter, {7, "bLLLlbg"}},
      {kTfLiteBuiltinStablehloCompare, {8, "ii"}},
      {kTfLiteBuiltinStablehloDynamicSlice, {9, "L"}},
      {kTfLiteBuiltinStablehloPad, {10, "LLL"}},
      {kTfLiteBuiltinStablehloIota, {11, "l"}},
      {kTfLiteBuiltinStablehloDotGeneral, {12, "LLLLI"}},
      {kTfLiteBuiltinStablehloReduceWindow, {13, "LLLLLg"}},
      {kTfLiteBuiltinStablehloSort, {14, "lbg"}},
      {kTfLiteBuiltinStablehloWhile, {15, "gg"}},
      {kTfLiteBuiltinStablehloGather, {16, "LLLlLb"}},
      {kTfLiteBuiltinStablehloTranspose, {17, "L"}},
      {kTfLiteBuiltinStablehloRngBitGenerator, {19, "b"}},
      {kTfLiteBuiltinReduceWindow, {20, "i"}},
      {kTfLiteBuiltinStablehloCase, {23, "G"}},
  };
  for (const auto& [code, layout] : kLayouts) {
    if (code == op) return layout;
  }
  return {};
}

int FieldWidth(char letter) {
  const char kind = absl::ascii_tolower(letter);
  return kind == 'l' ? 8 : kind == 'i' || kind == 'g' ? 4 : 1;
}

}  // namespace delcheck
