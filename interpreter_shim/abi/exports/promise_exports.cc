// The C functions that say what an allocation type promises, for classic and opaque delegates.
#include "interpreter_shim/abi/tensor.h"

namespace {

// The interface's TfLiteAllocationStrategy, TfLiteRunStability and TfLiteRunStep.
enum Strategy : int { kUnknownStrategy, kNone, kMmap, kArena, kMalloc, kNew };
enum Stability : int { kUnknownStability, kUnstable, kOneRun, kAllRuns };
enum Step : int { kUnknownStep, kAtInit, kAtPrepare, kAtInvoke };

struct Promises {
  Strategy strategy;
  Stability address;
  Stability data;
  Step data_known;
  Step shape_known;
};

Promises PromisesOf(const TfLiteTensor* tensor) {
  switch (tensor->allocation_type) {
    case kTfLiteMemNone:
      return {kNone, kAllRuns, kAllRuns, kAtInit, kAtInit};
    case kTfLiteMmapRo:
      return {kMmap, kAllRuns, kAllRuns, kAtInit, kAtInit};
    case kTfLiteArenaRw:
      return {kArena, kUnstable, kOneRun, kAtInvoke, kAtPrepare};
    case kTfLiteArenaRwPersistent:
      return {kArena, kUnstable, kAllRuns, kAtInvoke, kAtPrepare};
    case kTfLiteDynamic:
      return {kMalloc, kOneRun, kOneRun, kAtInvoke, kAtInvoke};
    case kTfLitePersistentRo:
      return {kMalloc, kOneRun, kOneRun, kAtPrepare, kAtPrepare};
    case kTfLiteVariantObject:
      return {kNew, kAllRuns, kOneRun, kAtInvoke, kAtInvoke};
    default:
      return {};
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int TfLiteTensorGetAllocationStrategy(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).strategy;
}

int TfLiteTensorGetBufferAddressStability(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).address;
}

int TfLiteTensorGetDataStability(const TfLiteTensor* tensor) { return PromisesOf(tensor).data; }

int TfLiteTensorGetDataKnownStep(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).data_known;
}

int TfLiteTensorGetShapeKnownStep(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).shape_known;
}

int TfLiteOpaqueTensorGetAllocationStrategy(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).strategy;
}

int TfLiteOpaqueTensorGetBufferAddressStability(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).address;
}

int TfLiteOpaqueTensorGetDataStability(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).data;
}

int TfLiteOpaqueTensorGetDataKnownStep(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).data_known;
}

int TfLiteOpaqueTensorGetShapeKnownStep(const TfLiteTensor* tensor) {
  return PromisesOf(tensor).shape_known;
}

}  // extern "C"
#pragma GCC visibility pop
