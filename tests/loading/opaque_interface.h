// The part of TFLite's opaque interface that these tests use, as a delegate imports it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/opaque.h"

struct TfLiteOpaqueTensorBuilder;

#pragma GCC visibility push(default)
extern "C" {

// What the test plugins need, under the names of 2023. own_tflite_plugin.cc has a copy of each.
TfLiteDelegate* TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder*);
void TfLiteOpaqueDelegateDelete(TfLiteDelegate*);
TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteContext*, TfLiteIntArray**);
TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteContext*, int, TfLiteNode**,
                                                       TfLiteOperator**);
TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(TfLiteContext*,
                                                                      TfLiteOperator*,
                                                                      const TfLiteIntArray*,
                                                                      TfLiteDelegate*);
size_t TfLiteOpaqueContextGetNumTensors(const TfLiteContext*);
TfLiteOperator* TfLiteRegistrationExternalCreate(TfLiteBuiltinOperator, const char*, int);
int32_t TfLiteRegistrationExternalGetBuiltInCode(const TfLiteOperator*);
void TfLiteRegistrationExternalSetInvoke(TfLiteOperator*, decltype(TfLiteOperator::invoke));

// The rest.
void* TfLiteOpaqueDelegateGetData(const TfLiteDelegate*);

TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator, const char*, int, void*);
int32_t TfLiteOperatorGetBuiltInCode(const TfLiteOperator*);
const char* TfLiteOperatorGetCustomName(const TfLiteOperator*);
int TfLiteOperatorGetVersion(const TfLiteOperator*);
void TfLiteOperatorSetInit(TfLiteOperator*, decltype(TfLiteOperator::init));
TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator*,
                                           decltype(TfLiteOperator::init_with_data));
TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator*,
                                           decltype(TfLiteOperator::free_with_data));
TfLiteStatus TfLiteOperatorSetPrepareWithData(TfLiteOperator*,
                                              decltype(TfLiteOperator::prepare_with_data));
TfLiteStatus TfLiteOperatorSetInvokeWithData(TfLiteOperator*,
                                             decltype(TfLiteOperator::invoke_with_data));

const char* TfLiteOpaqueContextGetName(const TfLiteContext*);
size_t TfLiteOpaqueContextGetNumNodes(const TfLiteContext*);
TfLiteStatus TfLiteOpaqueContextGetInputs(const TfLiteContext*, const int**, int*);
TfLiteStatus TfLiteOpaqueContextGetOutputs(const TfLiteContext*, const int**, int*);
TfLiteStatus TfLiteOpaqueContextGetVariables(const TfLiteContext*, const int**, int*);
TfLiteStatus TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(TfLiteContext*, int);
TfLiteStatus TfLiteOpaqueContextGetNodeInitDataMmapInfo(const TfLiteContext*, const TfLiteNode*,
                                                        int*, int64_t*, int64_t*);
TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteContext*, TfLiteType, size_t*);
TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteContext*, TfLiteOpaqueTensorBuilder*, int*);
TfLiteTensor* TfLiteOpaqueContextGetOpaqueTensor(const TfLiteContext*, int);
void TfLiteOpaqueContextReportError(TfLiteContext*, const char*, ...);

TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderCreate();
void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder*);
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetType(TfLiteOpaqueTensorBuilder*, TfLiteType);
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetAllocationType(TfLiteOpaqueTensorBuilder*,
                                                                      TfLiteAllocationType);

TfLiteTensor* TfLiteOpaqueNodeGetInput(const TfLiteContext*, const TfLiteNode*, int);
TfLiteTensor* TfLiteOpaqueNodeGetOutput(const TfLiteContext*, const TfLiteNode*, int);
TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteNode*, const int*, int);
TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteNode*, const int**, int*);

size_t TfLiteOpaqueTensorByteSize(const TfLiteTensor*);
int TfLiteOpaqueTensorGetDataKnownStep(const TfLiteTensor*);
TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteTensor*, const void*, size_t);
TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteTensor*, void*, size_t);
void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteTensor*);
int TfLiteOpaqueTensorGetStringCount(const TfLiteTensor*);
TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteTensor*, int, const char**, int*);
TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteTensor*, const char* const*, int, const int*);

}  // extern "C"
#pragma GCC visibility pop
