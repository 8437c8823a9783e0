// Stands in for TFLite's header of this name; see c/common.h.
#ifndef TENSORFLOW_LITE_BUILTIN_OPS_H_
#define TENSORFLOW_LITE_BUILTIN_OPS_H_

typedef enum { kTfLiteBuiltinAdd = 0, kTfLiteBuiltinLeakyRelu = 98 } TfLiteBuiltinOperator;

#endif  // TENSORFLOW_LITE_BUILTIN_OPS_H_
