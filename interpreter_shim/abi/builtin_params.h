// What TfLiteNode::builtin_data points at, for each builtin operator that has options.
#pragma once

#include <cstdint>

#include "interpreter_shim/abi/tensor.h"

#ifndef DELCHECK_HAS_TFLITE_BUILTIN_OP_DATA

enum TfLitePadding : int {
  kTfLitePaddingUnknown = 0,
  kTfLitePaddingSame = 1,
  kTfLitePaddingValid = 2,
};

enum TfLiteMirrorPaddingMode : int {
  kTfLiteMirrorPaddingUnknown = 0,
  kTfLiteMirrorPaddingReflect = 1,
  kTfLiteMirrorPaddingSymmetric = 2,
};

enum TfLiteFusedActivation : int {
  kTfLiteActNone = 0,
  kTfLiteActRelu = 1,
  kTfLiteActReluN1To1 = 2,
  kTfLiteActRelu6 = 3,
  kTfLiteActTanh = 4,
  kTfLiteActSignBit = 5,
  kTfLiteActSigmoid = 6,
};

enum TfLiteFullyConnectedWeightsFormat : int {
  kTfLiteFullyConnectedWeightsFormatDefault = 0,
  kTfLiteFullyConnectedWeightsFormatShuffled4x16Int8 = 1,
};

enum TfLiteLSHProjectionType : int {
  kTfLiteLshProjectionUnknown = 0,
  kTfLiteLshProjectionSparse = 1,
  kTfLiteLshProjectionDense = 2,
};

enum TfLiteLSTMKernelType : int {
  kTfLiteLSTMFullKernel = 0,
  kTfLiteLSTMBasicKernel = 1,
};

enum TfLiteCombinerType : int {
  kTfLiteCombinerTypeSum = 0,
  kTfLiteCombinerTypeMean = 1,
  kTfLiteCombinerTypeSqrtn = 2,
};

struct TfLitePaddingValues {
  int width;
  int height;
  int width_offset;
  int height_offset;
};

struct TfLiteMirrorPaddingParams {
  TfLiteMirrorPaddingMode mode;
};

struct TfLiteConvParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  TfLiteFusedActivation activation;
  int dilation_width_factor;
  int dilation_height_factor;
  TfLiteType quantized_bias_type;
};

struct TfLiteConv3DParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  int stride_depth;
  int dilation_width_factor;
  int dilation_height_factor;
  int dilation_depth_factor;
  TfLiteFusedActivation activation;
};

struct TfLiteConv3DTransposeParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  int stride_depth;
  int dilation_width_factor;
  int dilation_height_factor;
  int dilation_depth_factor;
  TfLiteFusedActivation activation;
};

struct TfLitePoolParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  int filter_width;
  int filter_height;
  TfLiteFusedActivation activation;
  struct {
    TfLitePaddingValues padding;
  } computed;
};

struct TfLiteDepthwiseConvParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  int depth_multiplier;
  TfLiteFusedActivation activation;
  int dilation_width_factor;
  int dilation_height_factor;
};

struct TfLiteSVDFParams {
  int rank;
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
};

struct TfLiteRNNParams {
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
};

struct TfLiteSequenceRNNParams {
  bool time_major;
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
};

struct TfLiteBidirectionalSequenceRNNParams {
  bool time_major;
  TfLiteFusedActivation activation;
  bool merge_outputs;
  bool asymmetric_quantize_inputs;
};

struct TfLiteFullyConnectedParams {
  TfLiteFusedActivation activation;
  TfLiteFullyConnectedWeightsFormat weights_format;
  bool keep_num_dims;
  bool asymmetric_quantize_inputs;
  TfLiteType quantized_bias_type;
};

struct TfLiteLSHProjectionParams {
  TfLiteLSHProjectionType type;
};

struct TfLiteSoftmaxParams {
  float beta;
};

struct TfLiteConcatenationParams {
  int axis;
  TfLiteFusedActivation activation;
};

struct TfLiteAddParams {
  TfLiteFusedActivation activation;
  bool pot_scale_int16;
};

struct TfLiteBatchMatMulParams {
  bool adj_x;
  bool adj_y;
  bool asymmetric_quantize_inputs;
};

struct TfLiteMulParams {
  TfLiteFusedActivation activation;
};

struct TfLiteSubParams {
  TfLiteFusedActivation activation;
  bool pot_scale_int16;
};

struct TfLiteDivParams {
  TfLiteFusedActivation activation;
};

struct TfLiteL2NormParams {
  TfLiteFusedActivation activation;
};

struct TfLiteLocalResponseNormParams {
  int radius;
  float bias;
  float alpha;
  float beta;
};

struct TfLiteLSTMParams {
  TfLiteFusedActivation activation;
  float cell_clip;
  float proj_clip;
  TfLiteLSTMKernelType kernel_type;
  bool asymmetric_quantize_inputs;
};

struct TfLiteUnidirectionalSequenceLSTMParams {
  TfLiteFusedActivation activation;
  float cell_clip;
  float proj_clip;
  bool time_major;
  bool asymmetric_quantize_inputs;
  bool diagonal_recurrent_tensors;
};

struct TfLiteBidirectionalSequenceLSTMParams {
  TfLiteFusedActivation activation;
  float cell_clip;
  float proj_clip;
  bool merge_outputs;
  bool time_major;
  bool asymmetric_quantize_inputs;
};

struct TfLiteResizeBilinearParams {
  bool align_corners;
  bool half_pixel_centers;
};

struct TfLiteResizeNearestNeighborParams {
  bool align_corners;
  bool half_pixel_centers;
};

struct TfLiteReshapeParams {
  int32_t shape[8];
  int num_dimensions;
};

struct TfLiteSkipGramParams {
  int ngram_size;
  int max_skip_size;
  bool include_all_ngrams;
};

struct TfLiteSpaceToDepthParams {
  int block_size;
};

struct TfLiteDepthToSpaceParams {
  int block_size;
};

struct TfLiteCastParams {
  TfLiteType in_data_type;
  TfLiteType out_data_type;
};

struct TfLiteEmbeddingLookupSparseParams {
  TfLiteCombinerType combiner;
};

struct TfLiteGatherParams {
  int axis;
  int batch_dims;
};

struct TfLiteReducerParams {
  bool keep_dims;
};

struct TfLiteSplitParams {
  int num_splits;
};

struct TfLiteSplitVParams {
  int num_splits;
};

struct TfLiteSqueezeParams {
  int32_t squeeze_dims[8];
  int num_squeeze_dims;
};

struct TfLiteStridedSliceParams {
  int begin_mask;
  int end_mask;
  int ellipsis_mask;
  int new_axis_mask;
  int shrink_axis_mask;
  bool offset;
};

struct TfLiteArgMaxParams {
  TfLiteType output_type;
};

struct TfLiteArgMinParams {
  TfLiteType output_type;
};

struct TfLiteTransposeConvParams {
  TfLitePadding padding;
  int stride_width;
  int stride_height;
  TfLiteFusedActivation activation;
  TfLiteType quantized_bias_type;
};

struct TfLiteSparseToDenseParams {
  bool validate_indices;
};

struct TfLiteShapeParams {
  TfLiteType out_type;
};

struct TfLiteFakeQuantParams {
  float min;
  float max;
  int num_bits;
  bool narrow_range;
};

struct TfLitePackParams {
  int values_count;
  int axis;
};

struct TfLiteOneHotParams {
  int axis;
};

struct TfLiteUnpackParams {
  int num;
  int axis;
};

struct TfLiteLeakyReluParams {
  float alpha;
};

struct TfLiteUniqueParams {
  TfLiteType index_out_type;
};

struct TfLiteReverseSequenceParams {
  int seq_dim;
  int batch_dim;
};

struct TfLiteIfParams {
  int then_subgraph_index;
  int else_subgraph_index;
};

struct TfLiteWhileParams {
  int cond_subgraph_index;
  int body_subgraph_index;
};

struct TfLiteCumsumParams {
  bool exclusive;
  bool reverse;
};

struct TfLiteCallOnceParams {
  int init_subgraph_index;
};

struct TfLiteHashtableParams {
  int table_id;
  TfLiteType key_dtype;
  TfLiteType value_dtype;
};

struct TfLiteVarHandleParams {
  const char* container;
  const char* shared_name;
};

struct TfLiteRandomParams {
  int seed;
  int seed2;
};

struct TfLiteBucketizeParams {
  int num_boundaries;
  const float* boundaries;
};

struct TfLiteGeluParams {
  bool approximate;
};

struct TfLiteStablehloCompositeParams {
  const char* name;
  int32_t subgraph_index;
  int32_t version;
  const uint8_t* attributes;  // A FlexBuffers map.
  size_t attributes_size;
};

#endif  // DELCHECK_HAS_TFLITE_BUILTIN_OP_DATA
