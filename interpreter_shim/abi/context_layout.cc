// A field at offset 0 needs no pin: the other fields and the size leave it nowhere else.
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/layout_pin.h"

DELCHECK_PIN_SIZE(TfLiteIntArray, 4);
DELCHECK_PIN_FIELD(TfLiteIntArray, data, 4);

DELCHECK_PIN_SIZE(TfLiteFloatArray, 4);
DELCHECK_PIN_FIELD(TfLiteFloatArray, data, 4);

DELCHECK_PIN_SIZE(TfLiteComplex64, 8);
DELCHECK_PIN_FIELD(TfLiteComplex64, im, 4);

DELCHECK_PIN_SIZE(TfLiteComplex128, 16);
DELCHECK_PIN_FIELD(TfLiteComplex128, im, 8);

DELCHECK_PIN_SIZE(TfLiteFloat16, 2);

DELCHECK_PIN_SIZE(TfLiteBFloat16, 2);

DELCHECK_PIN_SIZE(TfLitePtrUnion, 8);

DELCHECK_PIN_SIZE(TfLiteQuantizationParams, 8);
DELCHECK_PIN_FIELD(TfLiteQuantizationParams, zero_point, 4);

DELCHECK_PIN_SIZE(TfLiteQuantization, 16);
DELCHECK_PIN_FIELD(TfLiteQuantization, params, 8);

DELCHECK_PIN_SIZE(TfLiteAffineQuantization, 24);
DELCHECK_PIN_FIELD(TfLiteAffineQuantization, zero_point, 8);
DELCHECK_PIN_FIELD(TfLiteAffineQuantization, quantized_dimension, 16);

DELCHECK_PIN_SIZE(TfLiteBlockwiseQuantization, 16);
DELCHECK_PIN_FIELD(TfLiteBlockwiseQuantization, zero_point, 4);
DELCHECK_PIN_FIELD(TfLiteBlockwiseQuantization, blocksize, 8);
DELCHECK_PIN_FIELD(TfLiteBlockwiseQuantization, quantized_dimension, 12);

DELCHECK_PIN_SIZE(TfLiteMultiAxisQuantization, 24);
DELCHECK_PIN_FIELD(TfLiteMultiAxisQuantization, zero_points, 4);
DELCHECK_PIN_FIELD(TfLiteMultiAxisQuantization, blocksize, 8);
DELCHECK_PIN_FIELD(TfLiteMultiAxisQuantization, quantized_dimensions, 16);

DELCHECK_PIN_SIZE(TfLiteDimensionMetadata, 24);
DELCHECK_PIN_FIELD(TfLiteDimensionMetadata, dense_size, 4);
DELCHECK_PIN_FIELD(TfLiteDimensionMetadata, array_segments, 8);
DELCHECK_PIN_FIELD(TfLiteDimensionMetadata, array_indices, 16);

DELCHECK_PIN_SIZE(TfLiteSparsity, 32);
DELCHECK_PIN_FIELD(TfLiteSparsity, block_map, 8);
DELCHECK_PIN_FIELD(TfLiteSparsity, dim_metadata, 16);
DELCHECK_PIN_FIELD(TfLiteSparsity, dim_metadata_size, 24);

DELCHECK_PIN_SIZE(TfLiteCustomAllocation, 16);
DELCHECK_PIN_FIELD(TfLiteCustomAllocation, bytes, 8);

DELCHECK_PIN_SIZE(TfLiteTensor, 112);
DELCHECK_PIN_FIELD(TfLiteTensor, data, 8);
DELCHECK_PIN_FIELD(TfLiteTensor, dims, 16);
DELCHECK_PIN_FIELD(TfLiteTensor, params, 24);
DELCHECK_PIN_FIELD(TfLiteTensor, allocation_type, 32);
DELCHECK_PIN_FIELD(TfLiteTensor, bytes, 40);
DELCHECK_PIN_FIELD(TfLiteTensor, allocation, 48);
DELCHECK_PIN_FIELD(TfLiteTensor, name, 56);
DELCHECK_PIN_FIELD(TfLiteTensor, delegate, 64);
DELCHECK_PIN_FIELD(TfLiteTensor, buffer_handle, 72);
DELCHECK_PIN_FIELD(TfLiteTensor, data_is_stale, 76);
DELCHECK_PIN_FIELD(TfLiteTensor, is_variable, 77);
DELCHECK_PIN_FIELD(TfLiteTensor, quantization, 80);
DELCHECK_PIN_FIELD(TfLiteTensor, sparsity, 96);
DELCHECK_PIN_FIELD(TfLiteTensor, dims_signature, 104);

DELCHECK_PIN_SIZE(TfLiteEvalTensor, 24);
DELCHECK_PIN_FIELD(TfLiteEvalTensor, dims, 8);
DELCHECK_PIN_FIELD(TfLiteEvalTensor, type, 16);

DELCHECK_PIN_SIZE(TfLiteExternalContext, 16);
DELCHECK_PIN_FIELD(TfLiteExternalContext, Refresh, 8);

DELCHECK_PIN_SIZE(TfLiteNode, 80);
DELCHECK_PIN_FIELD(TfLiteNode, outputs, 8);
DELCHECK_PIN_FIELD(TfLiteNode, intermediates, 16);
DELCHECK_PIN_FIELD(TfLiteNode, temporaries, 24);
DELCHECK_PIN_FIELD(TfLiteNode, user_data, 32);
DELCHECK_PIN_FIELD(TfLiteNode, builtin_data, 40);
DELCHECK_PIN_FIELD(TfLiteNode, custom_initial_data, 48);
DELCHECK_PIN_FIELD(TfLiteNode, custom_initial_data_size, 56);
DELCHECK_PIN_FIELD(TfLiteNode, delegate, 64);
DELCHECK_PIN_FIELD(TfLiteNode, might_have_side_effect, 72);

DELCHECK_PIN_SIZE(TfLiteRegistration, 88);
DELCHECK_PIN_FIELD(TfLiteRegistration, free, 8);
DELCHECK_PIN_FIELD(TfLiteRegistration, prepare, 16);
DELCHECK_PIN_FIELD(TfLiteRegistration, invoke, 24);
DELCHECK_PIN_FIELD(TfLiteRegistration, profiling_string, 32);
DELCHECK_PIN_FIELD(TfLiteRegistration, builtin_code, 40);
DELCHECK_PIN_FIELD(TfLiteRegistration, custom_name, 48);
DELCHECK_PIN_FIELD(TfLiteRegistration, version, 56);
DELCHECK_PIN_FIELD(TfLiteRegistration, registration_external, 64);
DELCHECK_PIN_FIELD(TfLiteRegistration, async_kernel, 72);
DELCHECK_PIN_FIELD(TfLiteRegistration, inplace_operator, 80);

DELCHECK_PIN_SIZE(TfLiteDelegateParams, 32);
DELCHECK_PIN_FIELD(TfLiteDelegateParams, nodes_to_replace, 8);
DELCHECK_PIN_FIELD(TfLiteDelegateParams, input_tensors, 16);
DELCHECK_PIN_FIELD(TfLiteDelegateParams, output_tensors, 24);

DELCHECK_PIN_SIZE(TfLiteContext, 200);
DELCHECK_PIN_FIELD(TfLiteContext, GetExecutionPlan, 8);
DELCHECK_PIN_FIELD(TfLiteContext, tensors, 16);
DELCHECK_PIN_FIELD(TfLiteContext, impl_, 24);
DELCHECK_PIN_FIELD(TfLiteContext, ResizeTensor, 32);
DELCHECK_PIN_FIELD(TfLiteContext, ReportError, 40);
DELCHECK_PIN_FIELD(TfLiteContext, AddTensors, 48);
DELCHECK_PIN_FIELD(TfLiteContext, GetNodeAndRegistration, 56);
DELCHECK_PIN_FIELD(TfLiteContext, ReplaceNodeSubsetsWithDelegateKernels, 64);
DELCHECK_PIN_FIELD(TfLiteContext, recommended_num_threads, 72);
DELCHECK_PIN_FIELD(TfLiteContext, GetExternalContext, 80);
DELCHECK_PIN_FIELD(TfLiteContext, SetExternalContext, 88);
DELCHECK_PIN_FIELD(TfLiteContext, allow_fp32_relax_to_fp16, 96);
DELCHECK_PIN_FIELD(TfLiteContext, profiler, 104);
DELCHECK_PIN_FIELD(TfLiteContext, AllocatePersistentBuffer, 112);
DELCHECK_PIN_FIELD(TfLiteContext, AllocateBufferForEval, 120);
DELCHECK_PIN_FIELD(TfLiteContext, RequestScratchBufferInArena, 128);
DELCHECK_PIN_FIELD(TfLiteContext, GetScratchBuffer, 136);
DELCHECK_PIN_FIELD(TfLiteContext, ResizeTensorExplicit, 144);
DELCHECK_PIN_FIELD(TfLiteContext, PreviewDelegatePartitioning, 152);
DELCHECK_PIN_FIELD(TfLiteContext, GetTensor, 160);
DELCHECK_PIN_FIELD(TfLiteContext, GetEvalTensor, 168);
DELCHECK_PIN_FIELD(TfLiteContext, GetModelMetadata, 176);
DELCHECK_PIN_FIELD(TfLiteContext, AcquireSubgraphContext, 184);
DELCHECK_PIN_FIELD(TfLiteContext, ReleaseSubgraphContext, 192);

DELCHECK_PIN_SIZE(TfLiteDelegate, 56);
DELCHECK_PIN_FIELD(TfLiteDelegate, Prepare, 8);
DELCHECK_PIN_FIELD(TfLiteDelegate, CopyFromBufferHandle, 16);
DELCHECK_PIN_FIELD(TfLiteDelegate, CopyToBufferHandle, 24);
DELCHECK_PIN_FIELD(TfLiteDelegate, FreeBufferHandle, 32);
DELCHECK_PIN_FIELD(TfLiteDelegate, flags, 40);
DELCHECK_PIN_FIELD(TfLiteDelegate, opaque_delegate_builder, 48);
