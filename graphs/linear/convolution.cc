// CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV, CONV_3D and CONV_3D_TRANSPOSE.
#include <algorithm>
#include <vector>

#include "graphs/families.h"
#include "graphs/linear/layer.h"

namespace delcheck::linear {
namespace {

constexpr TfLitePadding kSame = kTfLitePaddingSame;
constexpr TfLitePadding kValid = kTfLitePaddingValid;

// Spatial shapes are [height, width] or [depth, height, width].
struct Convolution {
  int batch = 1;
  Shape image;  // The input's, or the output's if the convolution is transposed.
  int inputs = 1;
  int outputs = 1;  // For each input channel, if the convolution is depthwise.
  Shape filter;
  TfLitePadding padding = kValid;
  Shape strides = Shape(filter.size(), 1);
  Shape dilations = Shape(filter.size(), 1);
  int groups = 1;

  int taps() const { return static_cast<int>(ElementCount(filter)); }
  int Overhang(size_t axis) const { return (filter[axis] - 1) * dilations[axis]; }

  Shape TensorShape(Shape pixels, int channels) const {
    pixels.insert(pixels.begin(), batch);
    pixels.push_back(channels);
    return pixels;
  }

  // The input of the transposed convolution.
  Shape StridedImage() const {
    Shape strided = image;
    for (size_t axis = 0; axis < image.size(); ++axis) {
      const int positions = image[axis] - (padding == kValid ? Overhang(axis) : 0);
      strided[axis] = (positions - 1) / strides[axis] + 1;
    }
    return strided;
  }
};

// --- From a Convolution to each operator's shapes and options ---

Layer Conv2dLayer(const Convolution& c, const Variant& variant) {
  // The real kernel takes groups of dynamic-range weights only with a scale for each channel.
  const bool one_scale = variant.form.scales != WeightScales::kPerChannel;
  const int groups = variant.form.is_dynamic_range() && one_scale ? 1 : c.groups;
  const TfLiteConvParams params = {c.padding,
                                   c.strides[1],
                                   c.strides[0],
                                   variant.activation,
                                   c.dilations[1],
                                   c.dilations[0],
                                   variant.quantized_bias_type()};
  return {params, c.TensorShape(c.image, c.inputs * groups),
          Shape{c.outputs * groups, c.filter[0], c.filter[1], c.inputs}, 0, c.taps() * c.inputs};
}

Layer DepthwiseLayer(const Convolution& c, const Variant& variant) {
  const TfLiteDepthwiseConvParams params = {c.padding,     c.strides[1],       c.strides[0],
                                            c.outputs,     variant.activation, c.dilations[1],
                                            c.dilations[0]};
  return {params, c.TensorShape(c.image, c.inputs),
          Shape{1, c.filter[0], c.filter[1], c.inputs * c.outputs}, 3, c.taps()};
}

Layer TransposedLayer(const Convolution& c, const Options& options, const Shape& filter,
                      int channel_dimension) {
  const int taps_per_output = (c.taps() - 1) / static_cast<int>(ElementCount(c.strides)) + 1;
  return {options,
          c.TensorShape(c.StridedImage(), c.inputs),
          filter,
          channel_dimension,
          taps_per_output * c.inputs,
          c.TensorShape(c.image, c.outputs)};
}

Layer TransposeConvLayer(const Convolution& c, const Variant& variant) {
  const TfLiteTransposeConvParams params = {c.padding, c.strides[1], c.strides[0],
                                            variant.activation, variant.quantized_bias_type()};
  return TransposedLayer(c, params, {c.outputs, c.filter[0], c.filter[1], c.inputs}, 0);
}

template <typename Params>
Params VolumeParams(const Convolution& c, const Variant& variant) {
  return {c.padding,      c.strides[2],   c.strides[1],   c.strides[0],
          c.dilations[2], c.dilations[1], c.dilations[0], variant.activation};
}

Layer Conv3dLayer(const Convolution& c, const Variant& variant) {
  return {VolumeParams<TfLiteConv3DParams>(c, variant), c.TensorShape(c.image, c.inputs),
          Shape{c.filter[0], c.filter[1], c.filter[2], c.inputs, c.outputs}, 4,
          c.taps() * c.inputs};
}

Layer Conv3dTransposeLayer(const Convolution& c, const Variant& variant) {
  return TransposedLayer(c, VolumeParams<TfLiteConv3DTransposeParams>(c, variant),
                         {c.filter[0], c.filter[1], c.filter[2], c.outputs, c.inputs}, 3);
}

// --- Crossed shapes. What trained models use most is listed more than once. ---

Convolution ChoosePlane(Choice& choose) {
  Convolution c;
  c.batch = choose.Of({1, 2, 1, 1, 3});
  c.image = choose.Of<Shape>({{5, 7}, {6, 4}, {4, 9}, {6, 6}, {7, 2}, {3, 5}, {1, 8}, {8, 1}});
  c.inputs = choose.Of({3, 1, 5, 8, 7, 2, 4, 16, 17});
  c.outputs = choose.Of({4, 1, 3, 5, 8, 7, 9, 16, 2});
  c.filter = choose.Of<Shape>(
      {{3, 3}, {1, 1}, {3, 3}, {1, 1}, {3, 3}, {5, 5}, {2, 2}, {1, 3}, {3, 1}, {2, 3}, {4, 3}});
  c.padding = choose.Of({kSame, kValid});
  c.strides =
      choose.Of<Shape>({{1, 1}, {2, 2}, {1, 1}, {2, 2}, {1, 1}, {2, 1}, {1, 2}, {3, 3}, {3, 2}});
  c.dilations = {1, 1};
  return c;
}

Convolution ChooseDilated(Choice& choose) {
  Convolution c = ChoosePlane(choose);
  const auto dilations = choose.Of<Shape>({{2, 2}, {1, 2}, {2, 1}, {3, 2}});
  if (choose.Index(4) == 3) c.dilations = dilations;
  return c;
}

Convolution ChooseGrouped(Choice& choose) {
  Convolution c = ChooseDilated(choose);
  c.groups = choose.Of({1, 1, 1, 2, 1, 1, 1, 1, 1, 3});
  return c;
}

Convolution ChooseDepthwise(Choice& choose) {
  Convolution c = ChooseDilated(choose);
  c.inputs = choose.Of({3, 8, 1, 5, 16, 7, 2, 4, 17, 32, 12});
  c.outputs = choose.Of({1, 2, 1, 1, 3, 1, 1, 4, 1});
  return c;
}

// An output that is smaller than the stride is a case of its own.
Convolution ChooseTransposed(Choice& choose) {
  Convolution c = ChoosePlane(choose);
  for (size_t axis = 0; axis < c.image.size(); ++axis) {
    if (c.image[axis] < c.strides[axis]) c.image[axis] += c.strides[axis];
  }
  return c;
}

Convolution ChooseVolume(Choice& choose) {
  Convolution c;
  c.batch = choose.Of({1, 2, 1});
  c.image = choose.Of<Shape>({{3, 4, 5}, {4, 2, 3}, {1, 5, 2}, {5, 3, 1}});
  c.inputs = choose.Of({3, 1, 5, 4});
  c.outputs = choose.Of({2, 1, 3, 7});
  c.filter = choose.Of<Shape>({{2, 3, 2}, {1, 1, 1}, {3, 3, 3}, {3, 1, 2}, {1, 2, 3}});
  c.padding = choose.Of({kSame, kValid});
  c.strides = choose.Of<Shape>({{1, 1, 1}, {2, 2, 2}, {2, 1, 1}, {1, 2, 1}, {1, 1, 2}, {3, 1, 2}});
  c.dilations = choose.Of<Shape>({{1, 1, 1}, {2, 1, 1}, {1, 1, 1}, {1, 2, 1}, {1, 1, 2}});
  return c;
}

// Without padding, the image must hold the whole window. With it, the image ends within the last
// window: one that goes on past it is a special shape, so that its failures stand apart.
Convolution FitImage(Convolution c) {
  for (size_t axis = 0; axis < c.image.size(); ++axis) {
    const int past_last_start = (c.image[axis] - 1) % c.strides[axis];
    if (c.padding == kValid) {
      c.image[axis] += c.Overhang(axis);
    } else if (c.taps() > 1) {
      c.image[axis] -= std::max(past_last_start - c.Overhang(axis), 0);
    }
  }
  return c;
}

// --- The operators ---

struct Plan {
  Menu menu;
  Layer (*layer)(const Convolution&, const Variant&);
  Convolution (*choose)(Choice&);
  std::vector<Convolution> special;  // The first is ordinary.
  std::vector<Convolution> large;    // Each has at least 1,000 outputs.
};

void AddPlan(CaseList& cases, const Plan& plan) {
  for (auto [variant, choose] : CrossedVariants(cases, plan.menu)) {
    AddLayer(cases, variant, plan.layer(FitImage(plan.choose(choose)), variant));
  }
  const auto add_each = [&](const std::vector<Convolution>& shapes,
                            const std::vector<Variant>& variants) {
    for (const Convolution& shape : shapes) {
      for (const Variant& variant : variants) AddLayer(cases, variant, plan.layer(shape, variant));
    }
  };
  add_each(plan.special, SpecialShapeVariants(plan.menu));
  add_each(plan.large, LargeShapeVariants(plan.menu));
  add_each({plan.special.front()}, RareVariants(plan.menu));
}

}  // namespace

void AddConv2dCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 420},
                      {kInt8Form.PerChannel(), 280},
                      {kInt8Form, 110},
                      {kUInt8Form, 240},
                      {kInt16Form.PerChannel(), 60},
                      {kInt16Bias32Form.PerChannel(), 40},
                      {kInt16Form, 20},
                      {kDynamicRangeForm.PerChannel(), 60},
                      {kDynamicRangeForm, 30},
                      {kInt8Form.WithWeights(kTfLiteInt4).PerChannel(), 40},
                      {kDynamicRangeForm.WithWeights(kTfLiteInt4).PerChannel(), 15}}};
  const std::vector<Convolution> special = {
      {1, {6, 5}, 4, 3, {3, 3}, kSame},
      {1, {1, 1}, 7, 5, {1, 1}},                             // A FULLY_CONNECTED in disguise.
      {2, {1, 1}, 3, 2, {1, 1}, kValid, {1, 1}, {1, 1}, 3},  // Not one, for its groups.
      {1, {3, 4}, 5, 6, {3, 4}},                             // One window covers the image.
      {1, {1, 1}, 5, 3, {3, 3}, kSame},                      // All but one tap is padding.
      {1, {7, 9}, 3, 4, {2, 2}, kSame, {3, 4}},              // Strides skip pixels.
      {1, {12, 11}, 3, 4, {2, 2}, kSame, {3, 4}},  // The image goes on past the last window.
      {1, {12, 11}, 5, 3, {1, 3}, kSame, {2, 2}},  // Likewise, along one axis.
      {1, {5, 4}, 1, 2, {3, 3}, kSame, {1, 1}, {1, 1}, 4},  // A depthwise one in disguise.
      {1, {4, 5}, 2, 3, {3, 3}, kSame, {1, 1}, {6, 6}},     // Dilated past the image.
      {1, {12, 10}, 3, 8, {7, 7}, kSame, {2, 2}},           // The stem of an image model.
      {1, {8, 12}, 3, 5, {4, 4}, kValid, {4, 4}},           // Patches.
      {1, {1, 19}, 6, 4, {1, 5}, kSame},                    // One-dimensional.
  };
  const std::vector<Convolution> large = {
      {1, {8, 8}, 64, 16, {3, 3}, kSame},
      {1, {7, 7}, 515, 21, {1, 1}},
      {2, {33, 31}, 3, 8, {3, 3}, kSame, {2, 2}},
  };
  AddPlan(cases, {menu, Conv2dLayer, ChooseGrouped, special, large});
}

void AddDepthwiseConv2dCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 360},
                      {kInt8Form.PerChannel(), 260},
                      {kInt8Form, 90},
                      {kUInt8Form, 220},
                      {kInt16Form.PerChannel(), 60},
                      {kInt16Form, 20},
                      {kDynamicRangeForm.PerChannel(), 60},
                      {kInt8Form.WithWeights(kTfLiteInt4).PerChannel(), 40}}};
  const std::vector<Convolution> special = {
      {1, {6, 5}, 4, 1, {3, 3}, kSame},
      {1, {1, 1}, 7, 1, {1, 1}},                         // A multiply in disguise.
      {1, {5, 6}, 1, 8, {3, 3}, kSame},                  // A CONV_2D in disguise.
      {2, {3, 4}, 5, 2, {3, 4}},                         // One window covers the image.
      {1, {1, 1}, 8, 1, {3, 3}, kSame},                  // All but one tap is padding.
      {1, {7, 9}, 3, 1, {2, 2}, kSame, {3, 4}},          // Strides skip pixels.
      {1, {12, 11}, 3, 1, {2, 2}, kSame, {3, 4}},        // The image goes on past the last window.
      {1, {12, 11}, 5, 1, {1, 3}, kSame, {2, 2}},        // Likewise, along one axis.
      {1, {4, 5}, 8, 1, {3, 3}, kSame, {1, 1}, {6, 6}},  // Dilated past the image.
      {1, {8, 8}, 16, 1, {3, 3}, kSame, {2, 2}},         // Padded at the far edges only.
      {1, {7, 8}, 6, 1, {7, 7}, kSame},
      {1, {1, 40}, 4, 1, {1, 31}, kSame},  // One-dimensional, as in speech models.
  };
  const std::vector<Convolution> large = {
      {1, {14, 13}, 40, 1, {3, 3}, kSame},
      {2, {9, 7}, 67, 1, {5, 5}, kSame, {2, 2}},
      {1, {30, 31}, 9, 2, {23, 23}},
  };
  AddPlan(cases, {menu, DepthwiseLayer, ChooseDepthwise, special, large});

  // Converters always write a bias, but the reference kernel does not need one.
  for (const Form& form : {kFloatForm, kInt8Form}) {
    Variant variant = {Level::kStandard, form};
    variant.sources.bias = Source::kAbsent;
    AddLayer(cases, variant, DepthwiseLayer({1, {4, 13}, 3, 1, {2, 3}}, variant));
  }
}

void AddTransposeConvCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 250},
                      {kInt8Form.PerChannel(), 140},
                      {kInt8Form, 90},
                      {kUInt8Form, 140},
                      {kInt16Form.PerChannel(), 40},
                      {kInt16Bias32Form.PerChannel(), 25},
                      {kDynamicRangeForm.PerChannel(), 30},
                      {kDynamicRangeForm, 15}},
                     {Source::kAbsent, Source::kOmitted}};
  const std::vector<Convolution> special = {
      {1, {6, 8}, 4, 3, {3, 3}, kSame, {2, 2}},
      {1, {1, 1}, 7, 5, {1, 1}},
      {2, {4, 3}, 5, 2, {4, 3}},                   // From a single pixel.
      {1, {6, 8}, 5, 3, {2, 2}, kValid, {2, 2}},   // Windows do not overlap.
      {1, {8, 6}, 3, 4, {4, 4}, kSame, {2, 2}},    // As in bilinear upsampling.
      {1, {9, 8}, 3, 2, {2, 2}, kSame, {3, 4}},    // Some outputs get the bias alone.
      {1, {8, 10}, 2, 3, {3, 3}, kValid, {2, 2}},  // So do the last row and column.
  };
  const std::vector<Convolution> large = {
      {1, {10, 12}, 130, 9, {4, 4}, kSame, {2, 2}},
      {2, {23, 21}, 8, 3, {3, 3}, kSame},
  };
  AddPlan(cases, {menu, TransposeConvLayer, ChooseTransposed, special, large});

  const Convolution flat = {1, {1, 13}, 2, 3, {5, 5}, kSame, {3, 2}};
  AddLayer(cases, {}, TransposeConvLayer(flat, {}));

  // The output's shape as a graph input, which makes the output dynamic.
  const Layer layer = TransposeConvLayer(special.front(), {});
  cases.Add(
      Level::kStandard, layer.options,
      {Ints("shape", layer.requested_output).From(Source::kRuntime),
       Constant("w", kTfLiteFloat32, layer.weights), Input("in", kTfLiteFloat32, layer.input)},
      {{kTfLiteFloat32}});
}

void AddConv3dCases(CaseList& cases) {
  const Menu menu = {{{kFloatForm, 70}}, {Source::kAbsent, Source::kOmitted}};
  const std::vector<Convolution> special = {
      {1, {3, 4, 5}, 2, 3, {3, 3, 3}, kSame},
      {2, {1, 1, 1}, 7, 5, {1, 1, 1}},
      {1, {4, 5, 7}, 3, 2, {1, 2, 2}, kSame, {2, 3, 4}},  // Strides skip pixels.
  };
  const std::vector<Convolution> large = {{1, {5, 6, 7}, 16, 5, {3, 3, 3}, kSame}};
  const bool transposed = cases.op() == kTfLiteBuiltinConv3dTranspose;
  AddPlan(cases,
          {menu, transposed ? Conv3dTransposeLayer : Conv3dLayer, ChooseVolume, special, large});
}

}  // namespace delcheck::linear
