#include "graphs/blocks/library.h"

namespace delcheck {

namespace {

constexpr NetworkBlock kBlocks[] = {
    // Normalizations.
    {"layer-norm", 3,
     "m=MEAN; SQUARED_DIFFERENCE x m; MEAN; ADD 1e-05; r=RSQRT; d=SUB x m; MUL r; MUL c.channel;"
     "ADD c.channel"},
    {"layer-norm-by-division", 3,
     "m=MEAN; d=SUB x m; MUL d d; MEAN; ADD 0.1; s=SQRT; DIV d s; MUL c.channel; ADD c.channel"},
    {"layer-norm-folded", 3,
     "m=MEAN; SQUARED_DIFFERENCE x m; MEAN; ADD 1e-05; RSQRT; g=MUL c.channel; p=MUL x g; MUL m "
     "g;"
     "SUB c.channel _; ADD p _"},
    {"instance-norm", 4,
     "m=MEAN axes=1_2; d=SUB x m; MUL d d; MEAN axes=1_2; ADD 0.01; RSQRT; MUL d _"},
    {"group-norm", 4,
     "g=RESHAPE to=0_12_n2_r; m=MEAN axes=1_3; d=SUB g m; SQUARE; MEAN axes=1_3; ADD 0.01; RSQRT;"
     "MUL d _; RESHAPE like=x"},
    {"rms-norm", 3, "MUL x x; MEAN; ADD 1e-06; RSQRT; MUL x _; MUL c.channel"},
    {"l2-norm", 3, "SQUARE; SUM; MAXIMUM 0.01; RSQRT; MUL x _"},
    {"batch-norm", 4, "CONV_2D; MUL c.channel; ADD c.channel; RELU"},
    {"depthwise-batch-norm", 4, "DEPTHWISE_CONV_2D; MUL c.channel; ADD c.channel act=relu6"},
    {"standardized-input", 4, "SUB c.channel; MUL c.positive; CONV_2D"},
    {"sum-as-mean", 3, "SUM; MUL 0.1666666667"},
    {"sum-by-count", 3, "MUL i.sample; SUM; DIV 6"},
    {"scaled-sum-of-products", 3, "MUL i.sample x; SUM axes=1_2; MUL 0.1666666667"},
    {"scaled-weighted-sum", 3,
     "RESHAPE like=x; MUL c.ranked; SUM axes=1_2 keep=0; MUL 0.1666666667"},
    {"number-by-sum", 3, "SUM; DIV 6 _", "positive"},

    // Attention and heads.
    {"attention", 4, "BATCH_MATMUL x y adjy=1; MUL 0.5; ADD c.mask; SOFTMAX; BATCH_MATMUL i.full",
     "small"},
    {"attention-of-rank-3", 3,
     "TRANSPOSE y perm=0_2_1; BATCH_MATMUL x _; DIV 2; SOFTMAX; BATCH_MATMUL i.full", "small"},
    {"heads", 3,
     "FULLY_CONNECTED; RESHAPE to=0_1_n2_r; q=TRANSPOSE; TRANSPOSE perm=0_1_3_2; BATCH_MATMUL q "
     "_;"
     "SOFTMAX; BATCH_MATMUL q; TRANSPOSE; RESHAPE like=x",
     "small"},
    {"projections", 3, "q=FULLY_CONNECTED x; k=FULLY_CONNECTED x; FULLY_CONNECTED x; MUL q k"},
    {"rotary", 4,
     "a=SLICE from=0 to=half; SLICE x from=half; NEG; CONCATENATION a; r=MUL c.full; MUL x "
     "c.full;"
     "ADD r"},
    {"soft-cap", 3, "DIV 4; TANH; MUL 4; SOFTMAX"},
    {"written-softmax", 3, "REDUCE_MAX; SUB x _; e=EXP; SUM; DIV e _"},
    {"log-of-softmax", 2, "SOFTMAX; LOG", "small"},
    {"classifier", 4, "MEAN axes=1_2 keep=0; FULLY_CONNECTED; SOFTMAX"},
    {"pooled-classifier", 4, "AVERAGE_POOL_2D k=0 pad=valid; CONV_2D k=1; RESHAPE to=0_r"},
    {"masked-scores", 3, "GREATER y 0; SELECT_V2; ADD x; SOFTMAX"},
    {"cached-keys", 4, "DYNAMIC_UPDATE_SLICE axis=2; BATCH_MATMUL y adjy=1; SOFTMAX", "small"},
    {"best-class", 2, "FULLY_CONNECTED output=1; SOFTMAX; ARG_MAX"},
    {"keypoint", 3, "a=ARG_MAX; r=FLOOR_DIV 2; MUL 2; SUB a _; CAST; CAST r"},
    {"flatten", 4, "CONV_2D k=1; RESHAPE to=0_r; FULLY_CONNECTED n=5 weights=dense"},
    {"channels-first-flatten", 4, "TRANSPOSE perm=0_3_1_2; RESHAPE to=0_r; FULLY_CONNECTED n=9"},
    {"detection-head", 4,
     "CONV_2D k=1; a=RESHAPE to=0_r_n2; CONV_2D x s=2; RESHAPE to=0_r_n2; CONCATENATION a _ "
     "axis=1;"
     "LOGISTIC"},

    // Activations and gates.
    {"swish", 4, "c=CONV_2D k=1; LOGISTIC; MUL c _"},
    {"quick-gelu", 3, "MUL 1.702; LOGISTIC; MUL x _"},
    {"written-hard-swish", 4, "ADD 3; RELU6; MUL x _; MUL 0.1666666667"},
    {"hard-sigmoid-gate", 4, "ADD 3 act=relu6; MUL 0.1666666667; MUL x _"},
    {"tanh-gelu", 3,
     "MUL x x; MUL x; MUL 0.044715; ADD x; MUL 0.7978845608; TANH; t=ADD 1; MUL x 0.5; MUL t",
     "small"},
    {"written-leaky-relu", 4, "MUL 0.25; MAXIMUM x"},
    {"written-prelu", 4, "p=RELU; NEG x; RELU; MUL c.channel; ADD p"},
    {"clamp", 4, "CONV_2D k=1; MAXIMUM 0; MINIMUM 6"},
    {"two-clamps", 4, "ADD y act=relu6; RELU; RELU_N1_TO_1"},
    {"mish", 3, "EXP; ADD 1; LOG; TANH; MUL x"},
    {"gated-unit", 3, "FULLY_CONNECTED; s=SPLIT; LOGISTIC s.1; MUL s.0 _"},
    {"gated-feed-forward", 3, "FULLY_CONNECTED; g=GELU; FULLY_CONNECTED x; MUL g; FULLY_CONNECTED"},
    {"squeeze-excite", 4,
     "MEAN axes=1_2; CONV_2D k=1 n=2 act=relu; CONV_2D k=1 n=6; LOGISTIC; MUL x _"},
    {"lstm-cell", 2,
     "CONCATENATION x y; FULLY_CONNECTED n=24; g=SPLIT n=4; f=LOGISTIC g.0; k=MUL f i.full;"
     "n=LOGISTIC g.1; TANH g.2; MUL n; s=ADD k output=1; t=TANH; LOGISTIC g.3; MUL t"},
    {"gru-update", 2, "z=LOGISTIC y; k=MUL z x; n=SUB 1 z; TANH i.full; MUL n; ADD k"},
    {"unrolled-steps", 3,
     "u=UNPACK axis=1; FULLY_CONNECTED u.0 w=cell; ADD u.1; a=TANH; FULLY_CONNECTED w=cell; ADD "
     "u.2;"
     "TANH; PACK a _ axis=1"},

    // Convolutional networks.
    {"residual", 4, "CONV_2D act=relu; CONV_2D; ADD x; RELU"},
    {"inverted-residual", 4,
     "CONV_2D k=1 n=12 act=relu6; DEPTHWISE_CONV_2D; CONV_2D k=1 n=6; ADD x"},
    {"projected-shortcut", 4, "a=CONV_2D s=2; CONV_2D x k=1 s=2; ADD a act=relu"},
    {"pooled-shortcut", 4,
     "a=CONV_2D s=2 n=8; MAX_POOL_2D x s=2; PAD pads=0_0_0_0_0_0_0_2; ADD a; PRELU"},
    {"separable", 4, "DEPTHWISE_CONV_2D; CONV_2D k=1"},
    {"two-pointwise", 4, "CONV_2D k=1; CONV_2D k=1"},
    {"inception", 4, "a=CONV_2D k=1; b=CONV_2D x; MAX_POOL_2D x k=3; CONCATENATION a b _"},
    {"fire", 4, "a=CONV_2D k=1 act=relu; CONV_2D x k=1 act=relu; CONCATENATION a _; CONV_2D k=1"},
    {"dense-block", 4, "CONV_2D; a=CONCATENATION x _; CONV_2D n=2; CONCATENATION a _; RELU"},
    {"channel-shuffle", 4, "RESHAPE to=0_1_2_n2_r; TRANSPOSE perm=0_1_2_4_3; RESHAPE like=x"},
    {"split-and-join", 4, "s=SPLIT; CONV_2D s.1 k=1; CONCATENATION s.0 _"},
    {"pyramid", 4, "CONV_2D s=2; RESIZE_NEAREST_NEIGHBOR; ADD x; CONV_2D"},
    {"u-net", 4, "MAX_POOL_2D s=2; RESIZE_BILINEAR; CONCATENATION x; CONV_2D n=4"},
    {"upsample", 4, "TRANSPOSE_CONV s=2 bias=none; ADD c.channel; RELU"},
    {"pixel-shuffle", 4, "CONV_2D n=8; DEPTH_TO_SPACE; SPACE_TO_DEPTH"},
    {"focus", 4,
     "a=STRIDED_SLICE axis=1 from=0 step=2; STRIDED_SLICE x axis=1 step=2; CONCATENATION a _"},
    {"written-dilation", 4,
     "SPACE_TO_BATCH_ND; DEPTHWISE_CONV_2D pad=valid k=2; BATCH_TO_SPACE_ND; ADD c.channel"},
    {"sparse-layer", 4, "CONV_2D k=1 weights=sparse; RELU"},
    {"streaming", 4,
     "j=CONCATENATION x y axis=1; STRIDED_SLICE axis=1 from=3 to=-3; CONV_2D j pad=valid kw=1"},
    {"shared-head", 4, "CONV_2D w=head; MUL c.channel; CONV_2D y w=head; ADD c.channel"},
    {"tied-weights", 2, "FULLY_CONNECTED w=tied; MUL c.channel; FULLY_CONNECTED w=tied"},
    {"repeated-partitions", 4,
     "CONV_2D k=1 w=all; REVERSE_V2; CONV_2D k=1 w=all weights=altered; REVERSE_V2; CONV_2D k=1"},
    {"repeated-dense-partitions", 2,
     "FULLY_CONNECTED w=all; REVERSE_V2; FULLY_CONNECTED w=all weights=doubled"},

    // What compilers fold into their neighbours.
    {"pad-convolution", 4, "PAD; CONV_2D pad=valid"},
    {"pad-strided-convolution", 4, "PAD pads=0_0_0_1_0_1_0_0; CONV_2D pad=valid s=2"},
    {"pad-depthwise", 4, "PAD; DEPTHWISE_CONV_2D pad=valid s=2"},
    {"pad-max-pool", 4, "PAD; MAX_POOL_2D k=3 s=2 pad=valid"},
    {"pad-average-pool", 4, "PAD; AVERAGE_POOL_2D k=3 pad=valid"},
    {"pad-mean", 4, "PAD; MEAN axes=1_2"},
    {"pad-and-crop", 4, "PAD; SLICE axis=1 to=-1; PAD"},
    {"pad-and-crop-back", 4, "PAD; SLICE axis=1_2 from=0 to=-2"},
    {"pointwise-head", 4, "CONV_2D k=1 act=relu6; MEAN axes=1_2"},
    {"shift-then-convolution", 4, "ADD c.channel; CONV_2D"},
    {"scale-then-convolution", 4, "MUL c.channel; DEPTHWISE_CONV_2D"},
    {"convolution-shifted", 4, "CONV_2D; ADD c.channel"},
    {"convolution-scaled", 4, "CONV_2D; MUL c.channel"},
    {"convolution-less", 4, "CONV_2D k=1; SUB c.channel"},
    {"convolution-activated", 4, "CONV_2D; RELU6"},
    {"convolution-leaky", 4, "CONV_2D; LEAKY_RELU; MAX_POOL_2D s=2"},
    {"convolution-pooled", 4, "CONV_2D k=1; AVERAGE_POOL_2D s=2"},
    {"convolution-cropped", 4, "CONV_2D; STRIDED_SLICE axis=1"},
    {"subsampled-convolution", 4, "STRIDED_SLICE axis=1_2 step=2; CONV_2D k=1"},
    {"dense-biased", 3, "FULLY_CONNECTED bias=none; ADD c.channel; RELU"},
    {"dense-scaled", 3, "FULLY_CONNECTED; MUL c.channel"},
    {"scale-then-dense", 3, "MUL c.channel; ADD c.channel; FULLY_CONNECTED"},
    {"two-dense", 2, "FULLY_CONNECTED; FULLY_CONNECTED"},
    {"product-biased", 3, "BATCH_MATMUL c.full; ADD c.channel"},
    {"transposed-product", 4, "TRANSPOSE perm=0_1_3_2; BATCH_MATMUL y"},
    {"product-by-transposed", 4, "TRANSPOSE y perm=0_1_3_2; BATCH_MATMUL x _"},
    {"product-of-one-transpose", 3, "t=TRANSPOSE perm=0_2_1; BATCH_MATMUL t t"},
    {"product-transposed", 4, "BATCH_MATMUL x y; TRANSPOSE perm=0_1_3_2"},
    {"scaled-softmax", 3, "MUL 0.5; SOFTMAX"},
    {"multiply-add", 4, "MUL y; ADD i.full"},
    {"scaled-pool", 4, "MUL c.channel; MAX_POOL_2D; RELU"},
    {"activated-average", 4, "RELU; AVERAGE_POOL_2D; RELU"},
    {"activated-join", 4, "CONV_2D k=1; CONCATENATION y; RELU"},

    // What they cancel, merge or compute beforehand.
    {"two-transposes", 4, "TRANSPOSE perm=0_3_1_2; TRANSPOSE perm=0_2_3_1; ADD y"},
    {"channels-first-scale", 4, "TRANSPOSE perm=0_3_1_2; MUL c.row; TRANSPOSE perm=0_2_3_1"},
    {"channels-first-mean", 4, "TRANSPOSE perm=0_3_1_2; MEAN axes=2_3"},
    {"channels-first-softmax", 4, "TRANSPOSE perm=0_3_1_2; SOFTMAX; TRANSPOSE perm=0_2_3_1"},
    {"channels-first-join", 4,
     "a=TRANSPOSE perm=0_3_1_2; TRANSPOSE y perm=0_3_1_2; CONCATENATION a _ axis=1;"
     "TRANSPOSE perm=0_2_3_1"},
    {"channels-first-sum", 4, "a=TRANSPOSE perm=0_3_1_2; TRANSPOSE y perm=0_3_1_2; ADD a"},
    {"channels-first-pad", 4, "TRANSPOSE perm=0_3_1_2; PAD; TRANSPOSE perm=0_2_3_1"},
    {"thin-transpose", 4, "MEAN axes=1; TRANSPOSE; RESHAPE to=0_r"},
    {"two-reshapes", 4, "RESHAPE to=0_12_3; RESHAPE like=x; SUB y"},
    {"reshape-around", 4, "RESHAPE to=0_12_3; ADD c.channel; RESHAPE like=x"},
    {"view-beside-reader", 4, "a=ADD y; RESHAPE to=0_r; RELU; SUB a y"},
    {"two-slices", 4, "STRIDED_SLICE axis=1; STRIDED_SLICE axis=1"},
    {"slice-of-join", 4, "CONCATENATION x y; SLICE from=half"},
    {"join-of-slices", 4, "a=SLICE from=0 to=half; SLICE x from=half; CONCATENATION a _"},
    {"rejoined", 4, "s=SPLIT; CONCATENATION s.0 s.1"},
    {"nested-joins", 4, "CONCATENATION x y; CONCATENATION i.full"},
    {"join-of-results", 4, "a=ADD c.channel; MUL x c.channel; CONCATENATION a _; RELU"},
    {"two-means", 4, "MEAN axes=1; MEAN axes=2"},
    {"two-pools", 4, "MAX_POOL_2D; MAX_POOL_2D"},
    {"two-resizes", 4, "RESIZE_BILINEAR; RESIZE_BILINEAR by=-2"},
    {"two-shifts", 4, "ADD c.channel; SUB c.channel; ADD 1"},
    {"two-masks", 3, "ADD c.full; MUL c.altered"},
    {"two-factors", 4, "MUL c.channel; MUL 2; DIV c.channel"},
    {"shift-and-back", 4, "ADD y; SUB y"},
    {"root-of-square", 3, "MUL x x; ADD 0.01; SQRT; DIV 1 _"},
    {"negated", 4, "NEG; ABS; NEG; ADD y"},
    {"in-place", 4, "a=ADD y; b=MUL a a; RELU a; SUB b _; ADD a"},
    {"broadcast-sum", 3, "ADD i.sample; MUL y"},
    {"constant-island", 3, "ADD c.full c.full; RELU x"},
    {"constant-partition", 3, "ADD c.full c.full; REVERSE_V2 x"},
    {"folded-operand", 3, "SUB c.channel c.channel; RELU; MUL x _"},
    {"saturating-scale", 4, "QUANTIZE; CONV_2D k=1 scale=minute; DEQUANTIZE"},
    {"fake-quantized", 4, "QUANTIZE; DEQUANTIZE; ADD y"},
    {"requantized", 4, "QUANTIZE; QUANTIZE; CONV_2D k=1; DEQUANTIZE"},
    {"float-island", 4, "QUANTIZE; DEQUANTIZE; QUANTIZE; MAX_POOL_2D"},
};

}  // namespace

absl::Span<const NetworkBlock> AllBlocks() { return kBlocks; }

std::vector<Shape> ShapesOfRank(int rank) {
  if (rank == 2) return {{6, 6}, {1, 10}, {3, 32}};
  if (rank == 3) return {{2, 6, 6}, {1, 5, 10}, {1, 8, 32}};
  return {{1, 6, 6, 6}, {2, 5, 7, 6}, {1, 8, 8, 16}};
}

}  // namespace delcheck
