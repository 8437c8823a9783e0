// Stands in for TFLite's header of this name; see common.h.
#ifndef TENSORFLOW_LITE_C_BUILTIN_OP_DATA_H_
#define TENSORFLOW_LITE_C_BUILTIN_OP_DATA_H_

#include "tflite/c/common.h"

typedef enum { kTfLitePaddingValid = 2 } TfLitePadding;
typedef enum { kTfLiteActNone } TfLiteFusedActivation;

typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height;
  TfLiteFusedActivation activation;
  int dilation_width_factor, dilation_height_factor;
  TfLiteType quantized_bias_type;
} TfLiteConvParams;

typedef struct {
  float alpha;
} TfLiteLeakyReluParams;

typedef struct {
  const char* unused[2];
} TfLiteVarHandleParams;

#endif  // TENSORFLOW_LITE_C_BUILTIN_OP_DATA_H_
