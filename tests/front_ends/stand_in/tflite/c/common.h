// Stands in for TFLite's header of this name. Like it, it has C's typedefs, enums with no fixed
// type and a macro for a constant. It holds only what the tests need; `unused` keeps the layout.
#ifndef TENSORFLOW_LITE_C_COMMON_H_
#define TENSORFLOW_LITE_C_COMMON_H_

#include <stddef.h>
#include <stdint.h>

#define kTfLiteOptionalTensor (-1)

extern "C" {

typedef enum TfLiteStatus { kTfLiteOk, kTfLiteError } TfLiteStatus;
typedef enum { kTfLiteNoType, kTfLiteFloat32, kTfLiteBFloat16 = 19 } TfLiteType;
typedef enum TfLiteDelegateFlags { kTfLiteDelegateFlagsNone } TfLiteDelegateFlags;
enum { kTfLiteCustomAllocationFlagsNone };

typedef int TfLiteBufferHandle;
typedef struct TfLiteCustomAllocation TfLiteCustomAllocation;

typedef struct TfLiteIntArray {
  int size;
  int data[];
} TfLiteIntArray;

typedef struct TfLiteQuantizationParams {
  float scale;
  int32_t zero_point;
} TfLiteQuantizationParams;

typedef struct TfLiteTensor {
  TfLiteType type;
  union {
    float* f;
  } data;
  void* unused[3];
  size_t bytes;
  void* unused_too[8];
} TfLiteTensor;

typedef struct TfLiteEvalTensor {
  void* unused[3];
} TfLiteEvalTensor;

typedef struct TfLiteNode {
  TfLiteIntArray* inputs;
  TfLiteIntArray* outputs;
  void* unused[3];
  void* builtin_data;
  void* unused_too[4];
} TfLiteNode;

typedef struct TfLiteContext {
  void* unused[2];
  TfLiteTensor* tensors;
} TfLiteContext;

typedef struct TfLiteRegistration {
  void* unused[3];
  TfLiteStatus (*invoke)(TfLiteContext*, TfLiteNode*);
  void* unused_too[7];
} TfLiteRegistration;

typedef struct TfLiteDelegate {
  void* unused[7];
} TfLiteDelegate;
}

#endif  // TENSORFLOW_LITE_C_COMMON_H_
