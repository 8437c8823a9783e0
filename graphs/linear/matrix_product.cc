// FULLY_CONNECTED and BATCH_MATMUL.
#include <algorithm>
#include <utility>
#include <vector>

#include "graphs/families.h"
#include "graphs/linear/layer.h"

namespace delcheck::linear {
namespace {

struct Dense {
  Shape input;
  int depth = 1;
  int units = 1;
  bool keep_num_dims = false;
  bool asymmetric = false;
};

void AddDense(CaseList& cases, const Variant& variant, const Dense& dense) {
  const TfLiteFullyConnectedParams params = {
      variant.activation, kTfLiteFullyConnectedWeightsFormatDefault, dense.keep_num_dims,
      dense.asymmetric && variant.form.is_dynamic_range(), variant.quantized_bias_type()};
  AddLayer(cases, variant, {params, dense.input, {dense.units, dense.depth}, 0, dense.depth});
}

Dense ChooseDense(Choice& choose) {
  Dense dense;
  dense.input = choose.Of<Shape>(
      {{2}, {1}, {3}, {1}, {5}, {8}, {1, 4}, {2, 3}, {1, 1, 1}, {2, 1, 3}, {}, {1, 2, 3, 2}});
  dense.depth = choose.Of({8, 3, 1, 5, 7, 16, 17, 32, 33, 64, 100});
  dense.input.push_back(dense.depth);
  dense.units = choose.Of({5, 1, 3, 4, 7, 8, 16, 17, 2, 33});
  dense.keep_num_dims = choose.Of({false, true, false});
  dense.asymmetric = choose.Flag();
  return dense;
}

// Compressed weights that the node reads itself, in the block shapes that the real kernel has.
void AddSparseDenseCases(CaseList& cases) {
  const std::vector<std::pair<Form, Shape>> layouts = {
      {kFloatForm, {}}, {kFloatForm, {1, 4}}, {kInt8Form, {1, 16}}};
  for (Choice choose : Combinations(cases, 1, 24, 72)) {
    const auto [form, block] = choose.Of(layouts);
    Variant variant = {choose.level(), form, choose.Of({Fill::kMixed, Fill::kExact})};
    variant.activation = choose.Of({kTfLiteActNone, kTfLiteActRelu, kTfLiteActRelu6});
    variant.sources.weights = Source::kSparseDirect;
    variant.sparse_block = block;
    const int rows = choose.Of({2, 1, 5});
    const int depth = choose.Of({32, 48, 64});
    AddDense(cases, variant, {{rows, depth}, depth, choose.Of({8, 5, 12})});
  }
}

// The weights of language models: int4 with a scale for each block, and int2.
void AddNarrowDenseCases(CaseList& cases) {
  for (const TfLiteType type : {kTfLiteInt4, kTfLiteInt2}) {
    for (Choice choose : Combinations(cases, 1, 40, 120)) {
      const int block = choose.Of({32, 64, 32, 128, 16});
      // The real runtime refuses blocks in a matrix of less than 4x32.
      const bool in_blocks = type == kTfLiteInt4;
      const int depth = std::max(block * choose.Of({2, 1, 3, 8}), in_blocks ? 32 : 1);
      const int units = choose.Of({8, in_blocks ? 4 : 1, 5, 17, 64});
      Shape shape = choose.Of<Shape>({{1}, {1, 8}, {3}, {1, 1}, {2, 5}});
      shape.push_back(depth);
      const TfLiteFullyConnectedParams params = {
          choose.Of({kTfLiteActNone, kTfLiteActRelu, kTfLiteActNone}),
          kTfLiteFullyConnectedWeightsFormatDefault, choose.Flag(), choose.Flag(), kTfLiteFloat32};
      cases.Add(choose.level(), params,
                {Input("in", kTfLiteFloat32, shape),
                 Constant("w", type, {units, depth})
                     .Holding(WeightsFor(depth, 4))
                     .Scaled(in_blocks ? Scaling::Blocks(block) : Scaling::PerChannel(0)),
                 Constant("bias", kTfLiteFloat32, {units})
                     .From(choose.Of({Source::kOmitted, Source::kConstant}))},
                {{}});
    }
  }
}

struct MatMul {
  Shape left_batch;
  Shape right_batch;
  int rows = 1;
  int depth = 1;
  int columns = 1;
  TfLiteBatchMatMulParams params = {};
};

Shape Stack(Shape batch, int rows, int columns, bool adjoint) {
  batch.push_back(adjoint ? columns : rows);
  batch.push_back(adjoint ? rows : columns);
  return batch;
}

void AddMatMul(CaseList& cases, Variant variant, MatMul m) {
  variant.activation = kTfLiteActNone;
  variant.sources.bias = Source::kAbsent;
  m.params.asymmetric_quantize_inputs &= variant.form.is_dynamic_range();
  const Shape left = Stack(m.left_batch, m.rows, m.depth, m.params.adj_x);
  const Shape right = Stack(m.right_batch, m.depth, m.columns, m.params.adj_y);
  const int channel_dimension = static_cast<int>(right.size()) - (m.params.adj_y ? 2 : 1);
  AddLayer(cases, variant, {m.params, left, right, channel_dimension, m.depth});
}

MatMul ChooseMatMul(Choice& choose) {
  // Either side and both sides broadcast, at equal and unequal ranks up to the limit of 5.
  const std::vector<std::pair<Shape, Shape>> batches = {
      {{2}, {2}},       {{}, {}},         {{1}, {1}},       {{3}, {}},
      {{}, {2}},        {{2}, {1}},       {{1}, {3}},       {{2, 3}, {2, 3}},
      {{1, 2}, {1, 2}}, {{2, 1}, {1, 3}}, {{2, 3}, {3}},    {{3}, {2, 1}},
      {{2, 3}, {2, 1}}, {{1, 3}, {2, 3}}, {{2, 1, 2}, {2}}, {{2, 1, 2}, {1, 3, 2}}};
  const auto [left, right] = choose.Of(batches);
  return {left,
          right,
          choose.Of({3, 1, 4, 5, 8}),
          choose.Of({5, 1, 3, 8, 16, 17, 32}),
          choose.Of({4, 1, 3, 7, 8, 9}),
          {choose.Flag(), choose.Flag(), choose.Flag()}};
}

// Several batch dimensions, and an adjoint with more rows than depth, upset the table of row scales
// in real kernels. They have cases of their own, so that their failures stand apart.
MatMul ForDynamicRange(MatMul m) {
  if (m.params.adj_x && m.rows > m.depth) std::swap(m.rows, m.depth);
  for (Shape* batch : {&m.left_batch, &m.right_batch}) {
    if (batch->size() > 1) *batch = {batch->back()};
  }
  return m;
}

}  // namespace

void AddFullyConnectedCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 280},
                      {kInt8Form, 170},
                      {kInt8Form.PerChannel(), 110},

                      {kUInt8Form, 160},
                      {kInt16Form, 40},
                      {kInt16Form.PerChannel(), 20},
                      {kInt16Bias32Form.PerChannel(), 25},
                      {kDynamicRangeForm, 50},
                      {kDynamicRangeForm.PerChannel(), 50},
                      {kInt8Form.WithWeights(kTfLiteInt4).PerChannel(), 25},
                      {kInt8Form.WithWeights(kTfLiteInt4), 10},
                      {kInt16Form.WithWeights(kTfLiteInt4).PerChannel(), 10},
                      {kDynamicRangeForm.WithWeights(kTfLiteInt4).PerChannel(), 35}},
                     {Source::kOmitted, Source::kAbsent}};
  for (auto [variant, choose] : CrossedVariants(cases, menu)) {
    AddDense(cases, variant, ChooseDense(choose));
  }
  const std::vector<Dense> special = {
      {{2, 3, 2, 4}, 24, 5},                   // An image is flattened.
      {{2, 12}, 4, 3},                         // A row is split.
      {{1, 8}, 8, 1},                          // A single channel has a single scale.
      {{2, 1, 2, 1, 3, 6}, 6, 4, true},        // Ranks go past the limits of backends.
      {{1, 2, 1, 2, 1, 3, 6}, 6, 4, true},     //
      {{2, 1, 1, 2, 1, 1, 2, 6}, 6, 4, true},  //
      {{2, 1, 1, 2, 1, 1, 2, 6}, 6, 4},        //
  };
  for (const Variant& variant : SpecialShapeVariants(menu)) {
    for (const Dense& dense : special) AddDense(cases, variant, dense);
  }
  for (const Variant& variant : LargeShapeVariants(menu)) {
    AddDense(cases, variant, {{32, 576}, 576, 32});
    AddDense(cases, variant, {{1, 64}, 64, 1001});
    AddDense(cases, variant, {{3, 4608}, 4608, 7});
  }
  for (const Variant& variant : RareVariants(menu)) AddDense(cases, variant, {{3, 12}, 12, 5});
  // The real kernel subtracts a zero point from int8 weights too, though converters write none.
  const Menu zero_point = {{{kInt8Form.With(WeightScales::kAsymmetric), 12}}, menu.without_bias};
  for (auto [variant, choose] : CrossedVariants(cases, zero_point)) {
    AddDense(cases, variant, {{3, 11}, 11, choose.Of({5, 8, 2})});
  }
  AddSparseDenseCases(cases);
  AddNarrowDenseCases(cases);
}

void AddBatchMatMulCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 190},
                      {kInt8Form, 50},
                      {kInt8Form.With(WeightScales::kAsymmetric), 60},
                      {kInt16Form.WithWeights(kTfLiteInt16), 30},
                      {kInt16Form, 15},
                      {kDynamicRangeForm, 40}}};
  for (auto [variant, choose] : CrossedVariants(cases, menu)) {
    // In attention, both operands are computed.
    if (!choose.Flag() && !variant.form.is_dynamic_range()) {
      variant.sources.weights = Source::kRuntime;
    }
    MatMul m = ChooseMatMul(choose);
    if (variant.form.is_dynamic_range()) m = ForDynamicRange(m);
    AddMatMul(cases, variant, m);
  }
  for (const bool asymmetric : {false, true}) {
    const Variant variant = {Level::kStandard, kDynamicRangeForm};
    AddMatMul(cases, variant, {{2, 3}, {2, 3}, 4, 6, 5, {false, false, asymmetric}});
    AddMatMul(cases, variant, {{2, 3}, {}, 4, 10, 5, {false, false, asymmetric}});
  }
  AddMatMul(cases, {Level::kStandard, kDynamicRangeForm}, {{3}, {1}, 8, 3, 4, {true, true, true}});
  for (const Variant& variant : LargeShapeVariants(menu)) {
    AddMatMul(cases, variant, {{2}, {2}, 23, 400, 22});
    AddMatMul(cases, variant, {{1, 4}, {1, 4}, 17, 32, 17, {false, true}});
  }
  for (const Variant& variant : RareVariants(menu)) AddMatMul(cases, variant, {{2}, {}, 3, 12, 5});
  // A Gram matrix reads one tensor twice.
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8}) {
    const TensorRecipe input = Input("in", type, {2, 3, 5});
    cases.Add(Level::kStandard, TfLiteBatchMatMulParams{false, true},
              {input, Input("w", type, input.shape).From(Source::kRepeat)}, {{type}});
  }
}

}  // namespace delcheck::linear
