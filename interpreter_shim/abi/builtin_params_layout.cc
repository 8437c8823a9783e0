#include "interpreter_shim/abi/builtin_params.h"
#include "interpreter_shim/abi/layout_pin.h"

DELCHECK_PIN_SIZE(TfLitePaddingValues, 16);
DELCHECK_PIN_FIELD(TfLitePaddingValues, height, 4);
DELCHECK_PIN_FIELD(TfLitePaddingValues, width_offset, 8);
DELCHECK_PIN_FIELD(TfLitePaddingValues, height_offset, 12);

DELCHECK_PIN_SIZE(TfLiteMirrorPaddingParams, 4);

DELCHECK_PIN_SIZE(TfLiteConvParams, 28);
DELCHECK_PIN_FIELD(TfLiteConvParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLiteConvParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLiteConvParams, activation, 12);
DELCHECK_PIN_FIELD(TfLiteConvParams, dilation_width_factor, 16);
DELCHECK_PIN_FIELD(TfLiteConvParams, dilation_height_factor, 20);
DELCHECK_PIN_FIELD(TfLiteConvParams, quantized_bias_type, 24);

DELCHECK_PIN_SIZE(TfLiteConv3DParams, 32);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, stride_depth, 12);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, dilation_width_factor, 16);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, dilation_height_factor, 20);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, dilation_depth_factor, 24);
DELCHECK_PIN_FIELD(TfLiteConv3DParams, activation, 28);

DELCHECK_PIN_SIZE(TfLiteConv3DTransposeParams, 32);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, stride_depth, 12);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, dilation_width_factor, 16);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, dilation_height_factor, 20);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, dilation_depth_factor, 24);
DELCHECK_PIN_FIELD(TfLiteConv3DTransposeParams, activation, 28);

DELCHECK_PIN_SIZE(TfLitePoolParams, 40);
DELCHECK_PIN_FIELD(TfLitePoolParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLitePoolParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLitePoolParams, filter_width, 12);
DELCHECK_PIN_FIELD(TfLitePoolParams, filter_height, 16);
DELCHECK_PIN_FIELD(TfLitePoolParams, activation, 20);
DELCHECK_PIN_FIELD(TfLitePoolParams, computed.padding, 24);

DELCHECK_PIN_SIZE(TfLiteDepthwiseConvParams, 28);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, depth_multiplier, 12);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, activation, 16);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, dilation_width_factor, 20);
DELCHECK_PIN_FIELD(TfLiteDepthwiseConvParams, dilation_height_factor, 24);

DELCHECK_PIN_SIZE(TfLiteSVDFParams, 12);
DELCHECK_PIN_FIELD(TfLiteSVDFParams, activation, 4);
DELCHECK_PIN_FIELD(TfLiteSVDFParams, asymmetric_quantize_inputs, 8);

DELCHECK_PIN_SIZE(TfLiteRNNParams, 8);
DELCHECK_PIN_FIELD(TfLiteRNNParams, asymmetric_quantize_inputs, 4);

DELCHECK_PIN_SIZE(TfLiteSequenceRNNParams, 12);
DELCHECK_PIN_FIELD(TfLiteSequenceRNNParams, activation, 4);
DELCHECK_PIN_FIELD(TfLiteSequenceRNNParams, asymmetric_quantize_inputs, 8);

DELCHECK_PIN_SIZE(TfLiteBidirectionalSequenceRNNParams, 12);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceRNNParams, activation, 4);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceRNNParams, merge_outputs, 8);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceRNNParams, asymmetric_quantize_inputs, 9);

DELCHECK_PIN_SIZE(TfLiteFullyConnectedParams, 16);
DELCHECK_PIN_FIELD(TfLiteFullyConnectedParams, weights_format, 4);
DELCHECK_PIN_FIELD(TfLiteFullyConnectedParams, keep_num_dims, 8);
DELCHECK_PIN_FIELD(TfLiteFullyConnectedParams, asymmetric_quantize_inputs, 9);
DELCHECK_PIN_FIELD(TfLiteFullyConnectedParams, quantized_bias_type, 12);

DELCHECK_PIN_SIZE(TfLiteLSHProjectionParams, 4);

DELCHECK_PIN_SIZE(TfLiteSoftmaxParams, 4);

DELCHECK_PIN_SIZE(TfLiteConcatenationParams, 8);
DELCHECK_PIN_FIELD(TfLiteConcatenationParams, activation, 4);

DELCHECK_PIN_SIZE(TfLiteAddParams, 8);
DELCHECK_PIN_FIELD(TfLiteAddParams, pot_scale_int16, 4);

DELCHECK_PIN_SIZE(TfLiteBatchMatMulParams, 3);
DELCHECK_PIN_FIELD(TfLiteBatchMatMulParams, adj_y, 1);
DELCHECK_PIN_FIELD(TfLiteBatchMatMulParams, asymmetric_quantize_inputs, 2);

DELCHECK_PIN_SIZE(TfLiteMulParams, 4);

DELCHECK_PIN_SIZE(TfLiteSubParams, 8);
DELCHECK_PIN_FIELD(TfLiteSubParams, pot_scale_int16, 4);

DELCHECK_PIN_SIZE(TfLiteDivParams, 4);

DELCHECK_PIN_SIZE(TfLiteL2NormParams, 4);

DELCHECK_PIN_SIZE(TfLiteLocalResponseNormParams, 16);
DELCHECK_PIN_FIELD(TfLiteLocalResponseNormParams, bias, 4);
DELCHECK_PIN_FIELD(TfLiteLocalResponseNormParams, alpha, 8);
DELCHECK_PIN_FIELD(TfLiteLocalResponseNormParams, beta, 12);

DELCHECK_PIN_SIZE(TfLiteLSTMParams, 20);
DELCHECK_PIN_FIELD(TfLiteLSTMParams, cell_clip, 4);
DELCHECK_PIN_FIELD(TfLiteLSTMParams, proj_clip, 8);
DELCHECK_PIN_FIELD(TfLiteLSTMParams, kernel_type, 12);
DELCHECK_PIN_FIELD(TfLiteLSTMParams, asymmetric_quantize_inputs, 16);

DELCHECK_PIN_SIZE(TfLiteUnidirectionalSequenceLSTMParams, 16);
DELCHECK_PIN_FIELD(TfLiteUnidirectionalSequenceLSTMParams, cell_clip, 4);
DELCHECK_PIN_FIELD(TfLiteUnidirectionalSequenceLSTMParams, proj_clip, 8);
DELCHECK_PIN_FIELD(TfLiteUnidirectionalSequenceLSTMParams, time_major, 12);
DELCHECK_PIN_FIELD(TfLiteUnidirectionalSequenceLSTMParams, asymmetric_quantize_inputs, 13);
DELCHECK_PIN_FIELD(TfLiteUnidirectionalSequenceLSTMParams, diagonal_recurrent_tensors, 14);

DELCHECK_PIN_SIZE(TfLiteBidirectionalSequenceLSTMParams, 16);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceLSTMParams, cell_clip, 4);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceLSTMParams, proj_clip, 8);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceLSTMParams, merge_outputs, 12);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceLSTMParams, time_major, 13);
DELCHECK_PIN_FIELD(TfLiteBidirectionalSequenceLSTMParams, asymmetric_quantize_inputs, 14);

DELCHECK_PIN_SIZE(TfLiteResizeBilinearParams, 2);
DELCHECK_PIN_FIELD(TfLiteResizeBilinearParams, half_pixel_centers, 1);

DELCHECK_PIN_SIZE(TfLiteResizeNearestNeighborParams, 2);
DELCHECK_PIN_FIELD(TfLiteResizeNearestNeighborParams, half_pixel_centers, 1);

DELCHECK_PIN_SIZE(TfLiteReshapeParams, 36);
DELCHECK_PIN_FIELD(TfLiteReshapeParams, num_dimensions, 32);

DELCHECK_PIN_SIZE(TfLiteSkipGramParams, 12);
DELCHECK_PIN_FIELD(TfLiteSkipGramParams, max_skip_size, 4);
DELCHECK_PIN_FIELD(TfLiteSkipGramParams, include_all_ngrams, 8);

DELCHECK_PIN_SIZE(TfLiteSpaceToDepthParams, 4);

DELCHECK_PIN_SIZE(TfLiteDepthToSpaceParams, 4);

DELCHECK_PIN_SIZE(TfLiteCastParams, 8);
DELCHECK_PIN_FIELD(TfLiteCastParams, out_data_type, 4);

DELCHECK_PIN_SIZE(TfLiteEmbeddingLookupSparseParams, 4);

DELCHECK_PIN_SIZE(TfLiteGatherParams, 8);
DELCHECK_PIN_FIELD(TfLiteGatherParams, batch_dims, 4);

DELCHECK_PIN_SIZE(TfLiteReducerParams, 1);

DELCHECK_PIN_SIZE(TfLiteSplitParams, 4);

DELCHECK_PIN_SIZE(TfLiteSplitVParams, 4);

DELCHECK_PIN_SIZE(TfLiteSqueezeParams, 36);
DELCHECK_PIN_FIELD(TfLiteSqueezeParams, num_squeeze_dims, 32);

DELCHECK_PIN_SIZE(TfLiteStridedSliceParams, 24);
DELCHECK_PIN_FIELD(TfLiteStridedSliceParams, end_mask, 4);
DELCHECK_PIN_FIELD(TfLiteStridedSliceParams, ellipsis_mask, 8);
DELCHECK_PIN_FIELD(TfLiteStridedSliceParams, new_axis_mask, 12);
DELCHECK_PIN_FIELD(TfLiteStridedSliceParams, shrink_axis_mask, 16);
DELCHECK_PIN_FIELD(TfLiteStridedSliceParams, offset, 20);

DELCHECK_PIN_SIZE(TfLiteArgMaxParams, 4);

DELCHECK_PIN_SIZE(TfLiteArgMinParams, 4);

DELCHECK_PIN_SIZE(TfLiteTransposeConvParams, 20);
DELCHECK_PIN_FIELD(TfLiteTransposeConvParams, stride_width, 4);
DELCHECK_PIN_FIELD(TfLiteTransposeConvParams, stride_height, 8);
DELCHECK_PIN_FIELD(TfLiteTransposeConvParams, activation, 12);
DELCHECK_PIN_FIELD(TfLiteTransposeConvParams, quantized_bias_type, 16);

DELCHECK_PIN_SIZE(TfLiteSparseToDenseParams, 1);

DELCHECK_PIN_SIZE(TfLiteShapeParams, 4);

DELCHECK_PIN_SIZE(TfLiteFakeQuantParams, 16);
DELCHECK_PIN_FIELD(TfLiteFakeQuantParams, max, 4);
DELCHECK_PIN_FIELD(TfLiteFakeQuantParams, num_bits, 8);
DELCHECK_PIN_FIELD(TfLiteFakeQuantParams, narrow_range, 12);

DELCHECK_PIN_SIZE(TfLitePackParams, 8);
DELCHECK_PIN_FIELD(TfLitePackParams, axis, 4);

DELCHECK_PIN_SIZE(TfLiteOneHotParams, 4);

DELCHECK_PIN_SIZE(TfLiteUnpackParams, 8);
DELCHECK_PIN_FIELD(TfLiteUnpackParams, axis, 4);

DELCHECK_PIN_SIZE(TfLiteLeakyReluParams, 4);

DELCHECK_PIN_SIZE(TfLiteUniqueParams, 4);

DELCHECK_PIN_SIZE(TfLiteReverseSequenceParams, 8);
DELCHECK_PIN_FIELD(TfLiteReverseSequenceParams, batch_dim, 4);

DELCHECK_PIN_SIZE(TfLiteIfParams, 8);
DELCHECK_PIN_FIELD(TfLiteIfParams, else_subgraph_index, 4);

DELCHECK_PIN_SIZE(TfLiteWhileParams, 8);
DELCHECK_PIN_FIELD(TfLiteWhileParams, body_subgraph_index, 4);

DELCHECK_PIN_SIZE(TfLiteCumsumParams, 2);
DELCHECK_PIN_FIELD(TfLiteCumsumParams, reverse, 1);

DELCHECK_PIN_SIZE(TfLiteCallOnceParams, 4);

DELCHECK_PIN_SIZE(TfLiteHashtableParams, 12);
DELCHECK_PIN_FIELD(TfLiteHashtableParams, key_dtype, 4);
DELCHECK_PIN_FIELD(TfLiteHashtableParams, value_dtype, 8);

DELCHECK_PIN_SIZE(TfLiteVarHandleParams, 16);
DELCHECK_PIN_FIELD(TfLiteVarHandleParams, shared_name, 8);

DELCHECK_PIN_SIZE(TfLiteRandomParams, 8);
DELCHECK_PIN_FIELD(TfLiteRandomParams, seed2, 4);

DELCHECK_PIN_SIZE(TfLiteBucketizeParams, 16);
DELCHECK_PIN_FIELD(TfLiteBucketizeParams, boundaries, 8);

DELCHECK_PIN_SIZE(TfLiteGeluParams, 1);

DELCHECK_PIN_SIZE(TfLiteStablehloCompositeParams, 32);
DELCHECK_PIN_FIELD(TfLiteStablehloCompositeParams, subgraph_index, 8);
DELCHECK_PIN_FIELD(TfLiteStablehloCompositeParams, version, 12);
DELCHECK_PIN_FIELD(TfLiteStablehloCompositeParams, attributes, 16);
DELCHECK_PIN_FIELD(TfLiteStablehloCompositeParams, attributes_size, 24);
