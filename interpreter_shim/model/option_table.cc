#include "interpreter_shim/model/option_table.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "interpreter_shim/abi/builtin_params.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

template <typename Params, typename Member>
size_t OffsetOf(Member Params::* member) {
  static const Params params = {};
  return reinterpret_cast<const char*>(&(params.*member)) - reinterpret_cast<const char*>(&params);
}

// One maker for each kind of field. The member's type is checked by the signature.

template <typename Params>
OptionField Flag(const char* name, int slot, bool Params::* member) {
  return {name, slot, OptionKind::kFlag, OffsetOf(member)};
}

template <typename Params>
OptionField Int(const char* name, int slot, int Params::* member) {
  return {name, slot, OptionKind::kInt, OffsetOf(member)};
}

template <typename Params>
OptionField Seed(const char* name, int slot, int Params::* member) {
  return {name, slot, OptionKind::kSeed, OffsetOf(member)};
}

template <typename Params>
OptionField Float(const char* name, int slot, float Params::* member) {
  return {name, slot, OptionKind::kFloat, OffsetOf(member)};
}

template <typename Params, typename Enum>
OptionField Choice(const char* name, int slot, Enum Params::* member, const Choices& choices) {
  static_assert(sizeof(Enum) == sizeof(int));
  OptionField field = {name, slot, OptionKind::kChoice, OffsetOf(member)};
  field.choices = choices;
  return field.FileDefault(choices.front().value);
}

template <typename Params>
OptionField IntList(const char* name, int slot, int32_t (Params::*items)[kMaxOptionListLength],
                    int Params::* length) {
  return {name, slot, OptionKind::kIntList, OffsetOf(items), OffsetOf(length)};
}

template <typename Params>
OptionField FloatList(const char* name, int slot, const float* Params::* items,
                      int Params::* length) {
  return {name, slot, OptionKind::kFloatList, OffsetOf(items), OffsetOf(length)};
}

template <typename Params>
OptionField String(const char* name, int slot, const char* Params::* member) {
  return {name, slot, OptionKind::kString, OffsetOf(member)};
}

// Fields that many operators share. Choices are in the order of the file's codes.

template <typename Params>
OptionField Act(int slot, TfLiteFusedActivation Params::* member) {
  return Choice("act", slot, member,
                {{kTfLiteActNone, "none"},
                 {kTfLiteActRelu, "relu"},
                 {kTfLiteActReluN1To1, "relu_n1_to_1"},
                 {kTfLiteActRelu6, "relu6"},
                 {kTfLiteActTanh, "tanh"},
                 {kTfLiteActSignBit, "sign_bit"}});
}

template <typename Params>
OptionField Pad(int slot, TfLitePadding Params::* member) {
  return Choice("pad", slot, member, {{kTfLitePaddingSame, "same"}, {kTfLitePaddingValid, "valid"}})
      .Plain(kTfLitePaddingValid);
}

template <typename Params>
OptionField Stride(const char* name, int slot, int Params::* member) {
  return Int(name, slot, member).Plain(1);
}

template <typename Params>
OptionField Dilation(const char* name, int slot, int Params::* member) {
  return Int(name, slot, member).Plain(1).FileDefault(1);
}

template <typename Params>
OptionField Asymmetric(int slot, bool Params::* member) {
  return Flag("asymmetric", slot, member);
}

template <typename Params>
OptionField Type(const char* name, int slot, TfLiteType Params::* member) {
  return Choice(name, slot, member, FileTypes());
}

template <typename Params>
OptionField IndexType(int slot, TfLiteType Params::* member) {
  return Type("index", slot, member).Plain(kTfLiteInt32);
}

// A file that does not say gives float32 here, whatever the bias really is.
template <typename Params>
OptionField BiasType(int slot, TfLiteType Params::* member) {
  return Type("bias_type", slot, member).Plain(kTfLiteFloat32);
}

template <typename Params>
OptionLayout Layout(std::vector<TfLiteBuiltinOperator> ops, uint8_t tag,
                    std::vector<OptionField> fields) {
  return {std::move(ops), tag, sizeof(Params), std::move(fields)};
}

// The table: Layout<struct>(operators, tag in the file, {Kind(name, slot in the file, member)}).

std::vector<OptionLayout> PointwiseLayouts() {
  return {
      Layout<TfLiteAddParams>(
          {kTfLiteBuiltinAdd}, 11,
          {Act(0, &TfLiteAddParams::activation),
           Flag("pot_scale", 1, &TfLiteAddParams::pot_scale_int16).FileDefault(1)}),
      Layout<TfLiteSubParams>(
          {kTfLiteBuiltinSub}, 28,
          {Act(0, &TfLiteSubParams::activation),
           Flag("pot_scale", 1, &TfLiteSubParams::pot_scale_int16).FileDefault(1)}),
      Layout<TfLiteMulParams>({kTfLiteBuiltinMul}, 21, {Act(0, &TfLiteMulParams::activation)}),
      Layout<TfLiteDivParams>({kTfLiteBuiltinDiv}, 29, {Act(0, &TfLiteDivParams::activation)}),
      Layout<TfLiteLeakyReluParams>({kTfLiteBuiltinLeakyRelu}, 75,
                                    {Float("alpha", 0, &TfLiteLeakyReluParams::alpha)}),
      Layout<TfLiteGeluParams>({kTfLiteBuiltinGelu}, 116,
                               {Flag("approximate", 0, &TfLiteGeluParams::approximate)}),
      Layout<TfLiteCastParams>({kTfLiteBuiltinCast}, 37,
                               {Type("from", 0, &TfLiteCastParams::in_data_type),
                                Type("to", 1, &TfLiteCastParams::out_data_type)}),
      Layout<TfLiteFakeQuantParams>({kTfLiteBuiltinFakeQuant}, 58,
                                    {Float("min", 0, &TfLiteFakeQuantParams::min),
                                     Float("max", 1, &TfLiteFakeQuantParams::max),
                                     Int("bits", 2, &TfLiteFakeQuantParams::num_bits),
                                     Flag("narrow", 3, &TfLiteFakeQuantParams::narrow_range)}),
      Layout<TfLiteBucketizeParams>({kTfLiteBuiltinBucketize}, 115,
                                    {FloatList("boundaries", 0, &TfLiteBucketizeParams::boundaries,
                                               &TfLiteBucketizeParams::num_boundaries)}),
  };
}

std::vector<OptionLayout> LinearLayouts() {
  return {
      Layout<TfLiteConvParams>(
          {kTfLiteBuiltinConv2d}, 1,
          {Pad(0, &TfLiteConvParams::padding),
           Stride("stride_h", 2, &TfLiteConvParams::stride_height),
           Stride("stride_w", 1, &TfLiteConvParams::stride_width),
           Dilation("dilation_h", 5, &TfLiteConvParams::dilation_height_factor),
           Dilation("dilation_w", 4, &TfLiteConvParams::dilation_width_factor),
           Act(3, &TfLiteConvParams::activation),
           BiasType(6, &TfLiteConvParams::quantized_bias_type)}),
      Layout<TfLiteDepthwiseConvParams>(
          {kTfLiteBuiltinDepthwiseConv2d}, 2,
          {Pad(0, &TfLiteDepthwiseConvParams::padding),
           Stride("stride_h", 2, &TfLiteDepthwiseConvParams::stride_height),
           Stride("stride_w", 1, &TfLiteDepthwiseConvParams::stride_width),
           Dilation("dilation_h", 6, &TfLiteDepthwiseConvParams::dilation_height_factor),
           Dilation("dilation_w", 5, &TfLiteDepthwiseConvParams::dilation_width_factor),
           Int("multiplier", 3, &TfLiteDepthwiseConvParams::depth_multiplier).Plain(1),
           Act(4, &TfLiteDepthwiseConvParams::activation)}),
      Layout<TfLiteTransposeConvParams>(
          {kTfLiteBuiltinTransposeConv}, 49,
          {Pad(0, &TfLiteTransposeConvParams::padding),
           Stride("stride_h", 2, &TfLiteTransposeConvParams::stride_height),
           Stride("stride_w", 1, &TfLiteTransposeConvParams::stride_width),
           Act(3, &TfLiteTransposeConvParams::activation),
           BiasType(4, &TfLiteTransposeConvParams::quantized_bias_type)}),
      Layout<TfLiteConv3DParams>(
          {kTfLiteBuiltinConv3d, kTfLiteBuiltinConv3dTranspose}, 106,
          {Pad(0, &TfLiteConv3DParams::padding),
           Stride("stride_d", 1, &TfLiteConv3DParams::stride_depth),
           Stride("stride_h", 3, &TfLiteConv3DParams::stride_height),
           Stride("stride_w", 2, &TfLiteConv3DParams::stride_width),
           Dilation("dilation_d", 5, &TfLiteConv3DParams::dilation_depth_factor),
           Dilation("dilation_h", 7, &TfLiteConv3DParams::dilation_height_factor),
           Dilation("dilation_w", 6, &TfLiteConv3DParams::dilation_width_factor),
           Act(4, &TfLiteConv3DParams::activation)}),
      Layout<TfLiteFullyConnectedParams>(
          {kTfLiteBuiltinFullyConnected}, 8,
          {Choice("weights", 1, &TfLiteFullyConnectedParams::weights_format,
                  {{kTfLiteFullyConnectedWeightsFormatDefault, "default"},
                   {kTfLiteFullyConnectedWeightsFormatShuffled4x16Int8, "shuffled"}}),
           Flag("keep_dims", 2, &TfLiteFullyConnectedParams::keep_num_dims),
           Asymmetric(3, &TfLiteFullyConnectedParams::asymmetric_quantize_inputs),
           Act(0, &TfLiteFullyConnectedParams::activation),
           BiasType(4, &TfLiteFullyConnectedParams::quantized_bias_type)}),
      Layout<TfLiteBatchMatMulParams>(
          {kTfLiteBuiltinBatchMatmul}, 101,
          {Flag("adj_x", 0, &TfLiteBatchMatMulParams::adj_x),
           Flag("adj_y", 1, &TfLiteBatchMatMulParams::adj_y),
           Asymmetric(2, &TfLiteBatchMatMulParams::asymmetric_quantize_inputs)}),
  };
}

std::vector<OptionLayout> ReductionLayouts() {
  return {
      Layout<TfLitePoolParams>(
          {kTfLiteBuiltinAveragePool2d, kTfLiteBuiltinMaxPool2d, kTfLiteBuiltinL2Pool2d}, 5,
          {Int("filter_h", 4, &TfLitePoolParams::filter_height).Plain(1),
           Int("filter_w", 3, &TfLitePoolParams::filter_width).Plain(1),
           Pad(0, &TfLitePoolParams::padding),
           Stride("stride_h", 2, &TfLitePoolParams::stride_height),
           Stride("stride_w", 1, &TfLitePoolParams::stride_width),
           Act(5, &TfLitePoolParams::activation)}),
      Layout<TfLiteReducerParams>(
          {kTfLiteBuiltinMean, kTfLiteBuiltinSum, kTfLiteBuiltinReduceProd, kTfLiteBuiltinReduceMax,
           kTfLiteBuiltinReduceMin, kTfLiteBuiltinReduceAny, kTfLiteBuiltinReduceAll},
          27, {Flag("keep_dims", 0, &TfLiteReducerParams::keep_dims)}),
      Layout<TfLiteArgMaxParams>({kTfLiteBuiltinArgMax}, 40,
                                 {IndexType(0, &TfLiteArgMaxParams::output_type)}),
      Layout<TfLiteArgMinParams>({kTfLiteBuiltinArgMin}, 57,
                                 {IndexType(0, &TfLiteArgMinParams::output_type)}),
      Layout<TfLiteCumsumParams>({kTfLiteBuiltinCumsum}, 102,
                                 {Flag("exclusive", 0, &TfLiteCumsumParams::exclusive),
                                  Flag("reverse", 1, &TfLiteCumsumParams::reverse)}),
      Layout<TfLiteSoftmaxParams>({kTfLiteBuiltinSoftmax}, 9,
                                  {Float("beta", 0, &TfLiteSoftmaxParams::beta).Plain(1)}),
      Layout<TfLiteL2NormParams>({kTfLiteBuiltinL2Normalization}, 12,
                                 {Act(0, &TfLiteL2NormParams::activation)}),
      Layout<TfLiteLocalResponseNormParams>(
          {kTfLiteBuiltinLocalResponseNormalization}, 13,
          {Int("radius", 0, &TfLiteLocalResponseNormParams::radius),
           Float("bias", 1, &TfLiteLocalResponseNormParams::bias).Plain(1),
           Float("alpha", 2, &TfLiteLocalResponseNormParams::alpha).Plain(1),
           Float("beta", 3, &TfLiteLocalResponseNormParams::beta).Plain(1)}),
  };
}

std::vector<OptionLayout> MovementLayouts() {
  return {
      Layout<TfLiteResizeBilinearParams>(
          {kTfLiteBuiltinResizeBilinear}, 15,
          {Flag("align_corners", 2, &TfLiteResizeBilinearParams::align_corners),
           Flag("half_pixel", 3, &TfLiteResizeBilinearParams::half_pixel_centers)}),
      Layout<TfLiteResizeNearestNeighborParams>(
          {kTfLiteBuiltinResizeNearestNeighbor}, 74,
          {Flag("align_corners", 0, &TfLiteResizeNearestNeighborParams::align_corners),
           Flag("half_pixel", 1, &TfLiteResizeNearestNeighborParams::half_pixel_centers)}),
      Layout<TfLiteConcatenationParams>({kTfLiteBuiltinConcatenation}, 10,
                                        {Int("axis", 0, &TfLiteConcatenationParams::axis),
                                         Act(1, &TfLiteConcatenationParams::activation)}),
      Layout<TfLiteReshapeParams>({kTfLiteBuiltinReshape}, 17,
                                  {IntList("new_shape", 0, &TfLiteReshapeParams::shape,
                                           &TfLiteReshapeParams::num_dimensions)}),
      Layout<TfLiteSqueezeParams>({kTfLiteBuiltinSqueeze}, 30,
                                  {IntList("axes", 0, &TfLiteSqueezeParams::squeeze_dims,
                                           &TfLiteSqueezeParams::num_squeeze_dims)}),
      Layout<TfLiteStridedSliceParams>(
          {kTfLiteBuiltinStridedSlice}, 32,
          {Int("begin_mask", 0, &TfLiteStridedSliceParams::begin_mask),
           Int("end_mask", 1, &TfLiteStridedSliceParams::end_mask),
           Int("ellipsis_mask", 2, &TfLiteStridedSliceParams::ellipsis_mask),
           Int("new_axis_mask", 3, &TfLiteStridedSliceParams::new_axis_mask),
           Int("shrink_mask", 4, &TfLiteStridedSliceParams::shrink_axis_mask),
           Flag("offset", 5, &TfLiteStridedSliceParams::offset)}),
      Layout<TfLiteSplitParams>({kTfLiteBuiltinSplit}, 35,
                                {Int("splits", 0, &TfLiteSplitParams::num_splits).Plain(1)}),
      Layout<TfLiteSplitVParams>({kTfLiteBuiltinSplitV}, 79,
                                 {Int("splits", 0, &TfLiteSplitVParams::num_splits).Plain(1)}),
      Layout<TfLitePackParams>({kTfLiteBuiltinPack}, 59,
                               {Int("count", 0, &TfLitePackParams::values_count).Plain(1),
                                Int("axis", 1, &TfLitePackParams::axis)}),
      Layout<TfLiteUnpackParams>({kTfLiteBuiltinUnpack}, 64,
                                 {Int("count", 0, &TfLiteUnpackParams::num).Plain(1),
                                  Int("axis", 1, &TfLiteUnpackParams::axis)}),
      Layout<TfLiteGatherParams>({kTfLiteBuiltinGather}, 23,
                                 {Int("axis", 0, &TfLiteGatherParams::axis),
                                  Int("batch_dims", 1, &TfLiteGatherParams::batch_dims)}),
      Layout<TfLiteSpaceToDepthParams>(
          {kTfLiteBuiltinSpaceToDepth}, 19,
          {Int("block", 0, &TfLiteSpaceToDepthParams::block_size).Plain(1)}),
      Layout<TfLiteDepthToSpaceParams>(
          {kTfLiteBuiltinDepthToSpace}, 94,
          {Int("block", 0, &TfLiteDepthToSpaceParams::block_size).Plain(1)}),
      Layout<TfLiteMirrorPaddingParams>({kTfLiteBuiltinMirrorPad}, 77,
                                        {Choice("mode", 0, &TfLiteMirrorPaddingParams::mode,
                                                {{kTfLiteMirrorPaddingReflect, "reflect"},
                                                 {kTfLiteMirrorPaddingSymmetric, "symmetric"}})
                                             .Plain(kTfLiteMirrorPaddingReflect)}),
      Layout<TfLiteReverseSequenceParams>(
          {kTfLiteBuiltinReverseSequence}, 87,
          {Int("seq_axis", 0, &TfLiteReverseSequenceParams::seq_dim),
           Int("batch_axis", 1, &TfLiteReverseSequenceParams::batch_dim)}),
      Layout<TfLiteOneHotParams>({kTfLiteBuiltinOneHot}, 61,
                                 {Int("axis", 0, &TfLiteOneHotParams::axis)}),
      Layout<TfLiteSparseToDenseParams>(
          {kTfLiteBuiltinSparseToDense}, 50,
          {Flag("validate", 0, &TfLiteSparseToDenseParams::validate_indices)}),
      Layout<TfLiteShapeParams>({kTfLiteBuiltinShape}, 55,
                                {IndexType(0, &TfLiteShapeParams::out_type)}),
      Layout<TfLiteUniqueParams>(
          {kTfLiteBuiltinUnique}, 80,
          {IndexType(0, &TfLiteUniqueParams::index_out_type).FileDefault(kTfLiteInt32)}),
  };
}

std::vector<OptionLayout> RecurrentLayouts() {
  return {
      Layout<TfLiteSVDFParams>(
          {kTfLiteBuiltinSvdf}, 6,
          {Int("rank", 0, &TfLiteSVDFParams::rank).Plain(1), Act(1, &TfLiteSVDFParams::activation),
           Asymmetric(2, &TfLiteSVDFParams::asymmetric_quantize_inputs)}),
      Layout<TfLiteRNNParams>({kTfLiteBuiltinRnn}, 7,
                              {Act(0, &TfLiteRNNParams::activation),
                               Asymmetric(1, &TfLiteRNNParams::asymmetric_quantize_inputs)}),
      Layout<TfLiteSequenceRNNParams>(
          {kTfLiteBuiltinUnidirectionalSequenceRnn}, 31,
          {Flag("time_major", 0, &TfLiteSequenceRNNParams::time_major),
           Act(1, &TfLiteSequenceRNNParams::activation),
           Asymmetric(2, &TfLiteSequenceRNNParams::asymmetric_quantize_inputs)}),
      Layout<TfLiteBidirectionalSequenceRNNParams>(
          {kTfLiteBuiltinBidirectionalSequenceRnn}, 70,
          {Flag("time_major", 0, &TfLiteBidirectionalSequenceRNNParams::time_major),
           Act(1, &TfLiteBidirectionalSequenceRNNParams::activation),
           Flag("merge", 2, &TfLiteBidirectionalSequenceRNNParams::merge_outputs),
           Asymmetric(3, &TfLiteBidirectionalSequenceRNNParams::asymmetric_quantize_inputs)}),
      Layout<TfLiteLSTMParams>(
          {kTfLiteBuiltinLstm}, 14,
          {Act(0, &TfLiteLSTMParams::activation),
           Float("cell_clip", 1, &TfLiteLSTMParams::cell_clip),
           Float("proj_clip", 2, &TfLiteLSTMParams::proj_clip),
           Choice("kernel", 3, &TfLiteLSTMParams::kernel_type,
                  {{kTfLiteLSTMFullKernel, "full"}, {kTfLiteLSTMBasicKernel, "basic"}}),
           Asymmetric(4, &TfLiteLSTMParams::asymmetric_quantize_inputs)}),
      Layout<TfLiteUnidirectionalSequenceLSTMParams>(
          {kTfLiteBuiltinUnidirectionalSequenceLstm}, 71,
          {Act(0, &TfLiteUnidirectionalSequenceLSTMParams::activation),
           Float("cell_clip", 1, &TfLiteUnidirectionalSequenceLSTMParams::cell_clip),
           Float("proj_clip", 2, &TfLiteUnidirectionalSequenceLSTMParams::proj_clip),
           Flag("time_major", 3, &TfLiteUnidirectionalSequenceLSTMParams::time_major),
           Asymmetric(4, &TfLiteUnidirectionalSequenceLSTMParams::asymmetric_quantize_inputs),
           Flag("diagonal", 5,
                &TfLiteUnidirectionalSequenceLSTMParams::diagonal_recurrent_tensors)}),
      Layout<TfLiteBidirectionalSequenceLSTMParams>(
          {kTfLiteBuiltinBidirectionalSequenceLstm}, 69,
          {Act(0, &TfLiteBidirectionalSequenceLSTMParams::activation),
           Float("cell_clip", 1, &TfLiteBidirectionalSequenceLSTMParams::cell_clip),
           Float("proj_clip", 2, &TfLiteBidirectionalSequenceLSTMParams::proj_clip),
           Flag("merge", 3, &TfLiteBidirectionalSequenceLSTMParams::merge_outputs),
           Flag("time_major", 4, &TfLiteBidirectionalSequenceLSTMParams::time_major).FileDefault(1),
           Asymmetric(5, &TfLiteBidirectionalSequenceLSTMParams::asymmetric_quantize_inputs)}),
  };
}

std::vector<OptionLayout> OtherLayouts() {
  return {
      Layout<TfLiteIfParams>({kTfLiteBuiltinIf}, 92,
                             {Int("then", 0, &TfLiteIfParams::then_subgraph_index),
                              Int("else", 1, &TfLiteIfParams::else_subgraph_index)}),
      Layout<TfLiteWhileParams>({kTfLiteBuiltinWhile}, 93,
                                {Int("cond", 0, &TfLiteWhileParams::cond_subgraph_index),
                                 Int("body", 1, &TfLiteWhileParams::body_subgraph_index)}),
      Layout<TfLiteCallOnceParams>({kTfLiteBuiltinCallOnce}, 103,
                                   {Int("init", 0, &TfLiteCallOnceParams::init_subgraph_index)}),
      Layout<TfLiteStablehloCompositeParams>(
          {kTfLiteBuiltinStablehloComposite}, 21,
          {String("name", 0, &TfLiteStablehloCompositeParams::name),
           Int("decomposition", 1, &TfLiteStablehloCompositeParams::subgraph_index),
           {"attributes", 2, OptionKind::kBytes,
            OffsetOf(&TfLiteStablehloCompositeParams::attributes),
            OffsetOf(&TfLiteStablehloCompositeParams::attributes_size)},
           Int("version", 4, &TfLiteStablehloCompositeParams::version)}),
      Layout<TfLiteVarHandleParams>({kTfLiteBuiltinVarHandle}, 111,
                                    {String("container", 0, &TfLiteVarHandleParams::container),
                                     String("name", 1, &TfLiteVarHandleParams::shared_name)}),
      Layout<TfLiteHashtableParams>({kTfLiteBuiltinHashtable}, 107,
                                    {Int("table", 0, &TfLiteHashtableParams::table_id),
                                     Type("key", 1, &TfLiteHashtableParams::key_dtype),
                                     Type("value", 2, &TfLiteHashtableParams::value_dtype)}),
      Layout<TfLiteLSHProjectionParams>({kTfLiteBuiltinLshProjection}, 4,
                                        {Choice("projection", 0, &TfLiteLSHProjectionParams::type,
                                                {{kTfLiteLshProjectionUnknown, "unknown"},
                                                 {kTfLiteLshProjectionSparse, "sparse"},
                                                 {kTfLiteLshProjectionDense, "dense"}})}),
      Layout<TfLiteEmbeddingLookupSparseParams>(
          {kTfLiteBuiltinEmbeddingLookupSparse}, 20,
          {Choice("combiner", 0, &TfLiteEmbeddingLookupSparseParams::combiner,
                  {{kTfLiteCombinerTypeSum, "sum"},
                   {kTfLiteCombinerTypeMean, "mean"},
                   {kTfLiteCombinerTypeSqrtn, "sqrtn"}})}),
      Layout<TfLiteSkipGramParams>(
          {kTfLiteBuiltinSkipGram}, 18,
          {Int("ngram", 0, &TfLiteSkipGramParams::ngram_size),
           Int("max_skip", 1, &TfLiteSkipGramParams::max_skip_size),
           Flag("all_ngrams", 2, &TfLiteSkipGramParams::include_all_ngrams)}),
      Layout<TfLiteRandomParams>({kTfLiteBuiltinRandomUniform, kTfLiteBuiltinRandomStandardNormal,
                                  kTfLiteBuiltinMultinomial},
                                 114,
                                 {Seed("seed", 0, &TfLiteRandomParams::seed),
                                  Seed("seed2", 1, &TfLiteRandomParams::seed2)}),
  };
}

std::vector<OptionLayout> LayoutsByOperator() {
  std::vector<OptionLayout> by_operator(kTfLiteBuiltinStablehloCase + 1);
  for (const auto group : {PointwiseLayouts, LinearLayouts, ReductionLayouts, MovementLayouts,
                           RecurrentLayouts, OtherLayouts}) {
    for (const OptionLayout& layout : group()) {
      for (const TfLiteBuiltinOperator op : layout.ops) by_operator[op] = layout;
    }
  }
  return by_operator;
}

}  // namespace

const OptionLayout& LayoutOf(TfLiteBuiltinOperator op) {
  static const std::vector<OptionLayout> layouts = LayoutsByOperator();
  static const OptionLayout none;
  return static_cast<size_t>(op) < layouts.size() ? layouts[op] : none;
}

const Choices& FileTypes() {
  static const Choices choices = [] {
    Choices types;
    for (const TfLiteType type :
         {kTfLiteFloat32, kTfLiteFloat16,      kTfLiteInt32,     kTfLiteUInt8,     kTfLiteInt64,
          kTfLiteString,  kTfLiteBool,         kTfLiteInt16,     kTfLiteComplex64, kTfLiteInt8,
          kTfLiteFloat64, kTfLiteComplex128,   kTfLiteUInt64,    kTfLiteResource,  kTfLiteVariant,
          kTfLiteUInt32,  kTfLiteUInt16,       kTfLiteInt4,      kTfLiteBFloat16,  kTfLiteInt2,
          kTfLiteUInt4,   kTfLiteFloat8E4M3FN, kTfLiteFloat8E5M2}) {
      types.push_back({type, TypeName(type)});
    }
    return types;
  }();
  return choices;
}

std::optional<int8_t> FileCode(const Choices& choices, int value) {
  const auto found =
      absl::c_find_if(choices, [&](const OptionChoice& choice) { return choice.value == value; });
  if (found == choices.end()) return std::nullopt;
  return static_cast<int8_t>(found - choices.begin());
}

}  // namespace delcheck
