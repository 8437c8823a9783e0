// Lets one file use both our headers and TFLite's, in either order. Their types have the same names
// and layouts, so where TFLite's header is to be had it is included, and ours steps aside.
//
// With DELCHECK_OWN_ABI, as in delcheck's own build, none is looked for. One that the file has
// included already still counts.
#pragma once

#ifndef DELCHECK_OWN_ABI

#if __has_include("tflite/c/common.h")
#include "tflite/c/common.h"
#elif __has_include("tensorflow/lite/c/common.h")
#include "tensorflow/lite/c/common.h"
#endif

#if __has_include("tflite/c/builtin_op_data.h")
#include "tflite/c/builtin_op_data.h"
#elif __has_include("tensorflow/lite/c/builtin_op_data.h")
#include "tensorflow/lite/c/builtin_op_data.h"
#endif

#if __has_include("tflite/builtin_ops.h")
#include "tflite/builtin_ops.h"
#elif __has_include("tensorflow/lite/builtin_ops.h")
#include "tensorflow/lite/builtin_ops.h"
#endif

#endif  // DELCHECK_OWN_ABI

// TensorFlow and LiteRT use the same include guards.
#if defined(TENSORFLOW_LITE_CORE_C_COMMON_H_) || defined(TENSORFLOW_LITE_C_COMMON_H_)
#define DELCHECK_HAS_TFLITE_COMMON
// Our libraries copy and index these. A struct that is only pointed to may be an older, shorter
// one.
static_assert(sizeof(TfLiteTensor) == 112 && sizeof(TfLiteNode) == 80 &&
                  sizeof(TfLiteRegistration) == 88 && sizeof(TfLiteDelegate) == 56,
              "delcheck needs the structs of TFLite 2.14 or later, without TF_LITE_STATIC_MEMORY. "
              "Define DELCHECK_OWN_ABI if this file does not need TFLite's headers.");
#endif

#if defined(TENSORFLOW_LITE_CORE_C_BUILTIN_OP_DATA_H_) || \
    defined(TENSORFLOW_LITE_C_BUILTIN_OP_DATA_H_)
#define DELCHECK_HAS_TFLITE_BUILTIN_OP_DATA
#endif

#ifdef TENSORFLOW_LITE_BUILTIN_OPS_H_
#define DELCHECK_HAS_TFLITE_BUILTIN_OPS
#endif
