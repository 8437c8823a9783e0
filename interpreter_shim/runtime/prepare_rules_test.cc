// What a delegate finds on nodes and tensors, as tests/fidelity has seen it in the real runtime.
#include <malloc.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "interpreter_shim/model/sparsity.h"
#include "interpreter_shim/model/tflite_file.h"
#include "interpreter_shim/runtime/runtime_test_util.h"

namespace delcheck {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tensor Ints(const std::vector<double>& values) {
  return Filled({static_cast<int>(values.size())}, values, kTfLiteInt32);
}

Tensor Open(Tensor tensor) {
  tensor.shape_signature = tensor.shape;
  tensor.shape_signature[0] = -1;
  return tensor;
}

// The inputs come first. Those that are not constant are the graph's.
Model OneNode(TfLiteBuiltinOperator op, std::vector<Tensor> inputs,
              const std::vector<Tensor>& outputs, const Options& options = {}) {
  Graph graph = {"", std::move(inputs), {{op, {}, {}, options}}};
  for (int i = 0; i < graph.tensors.size(); ++i) {
    graph.nodes[0].inputs.push_back(i);
    if (!graph.tensors[i].is_constant()) graph.inputs.push_back(i);
  }
  for (const Tensor& output : outputs) {
    graph.outputs.push_back(static_cast<int>(graph.tensors.size()));
    graph.tensors.push_back(output);
  }
  graph.nodes[0].outputs = graph.outputs;
  return {{graph}};
}

std::unique_ptr<Interpreter> Prepared(const Model& model) {
  auto interpreter = Load(model);
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteOk) << interpreter->last_error();
  return interpreter;
}

TfLiteAllocationType OutputAllocation(const Model& model) {
  return Prepared(model)->tensor(model.graphs[0].outputs[0])->allocation_type;
}

Model Slice(const Tensor& input, const Tensor& begin, const Tensor& output, double size = 2) {
  return OneNode(kTfLiteBuiltinSlice, {input, begin, Ints({size})}, {output});
}

TEST(PrepareRulesTest, ASliceKeepsAFullyKnownShapeEvenWithARunTimeBegin) {
  const auto interpreter = Load(Slice(Open(Blank({4})), Blank({1}, kTfLiteInt32), Blank({2})));
  ScriptedDelegate claims_nothing({});
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&claims_nothing), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{5, 6, 7, 8}, {1}}), ElementsAre(6, 7));
  EXPECT_THAT(RunOn(*interpreter, {{5, 6, 7, 8}, {2}}), ElementsAre(7, 8));
  EXPECT_EQ(interpreter->tensor(3)->allocation_type, kTfLiteArenaRw);
}

TEST(PrepareRulesTest, ASliceThatOutgrowsItsKeptShapeIsAnError) {
  const auto interpreter = Load(Slice(Blank({4}), Ints({2}), Blank({2}), /*size=*/-1));
  ASSERT_EQ(interpreter->ResizeInputTensor(0, {6}), kTfLiteOk);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  Write(*interpreter, 0, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("not allocated for the shape 4"));
}

TEST(PrepareRulesTest, AnOpenInputMakesAnyOtherSliceAndATopKDynamic) {
  for (const Tensor& output : {Open(Blank({2})), Blank({})}) {
    EXPECT_EQ(OutputAllocation(Slice(Blank({4}), Ints({1}), output)), kTfLiteArenaRw);
    EXPECT_EQ(OutputAllocation(Slice(Open(Blank({4})), Ints({1}), output)), kTfLiteDynamic);
    EXPECT_EQ(OutputAllocation(Slice(Blank({4}), Blank({1}, kTfLiteInt32), output)),
              kTfLiteDynamic);
  }
  const auto top = [](const Tensor& input) {
    return OneNode(kTfLiteBuiltinTopkV2, {input, Filled({}, {2}, kTfLiteInt32)},
                   {Blank({2}), Blank({2}, kTfLiteInt32)});
  };
  EXPECT_EQ(OutputAllocation(top(Blank({4}))), kTfLiteArenaRw);
  EXPECT_EQ(OutputAllocation(top(Open(Blank({4})))), kTfLiteDynamic);
}

TEST(PrepareRulesTest, AStridedSliceWithOffsetsNeedsOnlyConstantStrides) {
  const Tensor later = Blank({1}, kTfLiteInt32);
  const auto slice = [&](bool offset, const Tensor& end, const Tensor& strides) {
    TfLiteStridedSliceParams params = {};
    params.offset = offset;
    return OneNode(kTfLiteBuiltinStridedSlice, {Blank({4}), later, end, strides}, {Blank({1})},
                   params);
  };
  EXPECT_EQ(OutputAllocation(slice(false, Ints({2}), Ints({1}))), kTfLiteDynamic);
  EXPECT_EQ(OutputAllocation(slice(true, Ints({2}), later)), kTfLiteDynamic);
  EXPECT_EQ(OutputAllocation(slice(true, later, Ints({1}))), kTfLiteArenaRw);
  const auto forwards = Prepared(slice(true, Ints({2}), Ints({1})));
  EXPECT_THAT(RunOn(*forwards, {{5, 6, 7, 8}, {1}}), ElementsAre(6, 7));
  EXPECT_EQ(forwards->tensor(4)->allocation_type, kTfLiteArenaRw);
  EXPECT_THAT(RunOn(*Prepared(slice(true, Ints({-2}), Ints({-1}))), {{5, 6, 7, 8}, {2}}),
              ElementsAre(7, 6));
}

TEST(PrepareRulesTest, ThePadOfAScalarIsDynamic) {
  EXPECT_EQ(OutputAllocation(OneNode(kTfLiteBuiltinPad,
                                     {Blank({}), Filled({0, 2}, {}, kTfLiteInt32)}, {Blank({})})),
            kTfLiteDynamic);
}

TEST(PrepareRulesTest, AProductIsFoldedUpToEightElements) {
  const auto product = [](int rows) {
    return OneNode(kTfLiteBuiltinReduceProd,
                   {Filled({rows, 1}, std::vector<double>(rows, 2)), Ints({1})}, {Blank({rows})});
  };
  EXPECT_EQ(OutputAllocation(product(8)), kTfLitePersistentRo);
  EXPECT_EQ(OutputAllocation(product(9)), kTfLiteArenaRw);
}

TEST(PrepareRulesTest, AReshapeToARunTimeShapeHasTheBytesOfItsInput) {
  const Model model =
      OneNode(kTfLiteBuiltinReshape, {Blank({6}), Blank({2}, kTfLiteInt32)}, {Blank({})});
  EXPECT_EQ(Prepared(model)->tensor(2)->bytes, 24);
}

TEST(PrepareRulesTest, AStaticDelegateFindsTheAxisOfAPackPositive) {
  const Model model = OneNode(kTfLiteBuiltinPack, {Blank({3}), Blank({3})}, {Blank({3, 2})},
                              TfLitePackParams{2, -1});
  for (const auto& [flags, expected] : {std::pair(kTfLiteDelegateFlagsNone, 1),
                                        std::pair(kTfLiteDelegateFlagsAllowDynamicTensors, -1)}) {
    const auto interpreter = Load(model);
    ScriptedDelegate delegate({}, flags);
    int axis = 0;
    delegate.before_replacing = [&](TfLiteContext*) {
      axis = static_cast<TfLitePackParams*>(interpreter->node(0)->builtin_data)->axis;
    };
    ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
    EXPECT_EQ(axis, expected);
  }
}

Model TransposeConv(const Tensor& filter) {
  return OneNode(kTfLiteBuiltinTransposeConv, {Ints({1, 1, 1, 3}), filter, Blank({1, 1, 1, 1})},
                 {Blank({1, 1, 1, 3})}, PlainOptions(kTfLiteBuiltinTransposeConv));
}

TEST(PrepareRulesTest, ADynamicRangeTransposeConvRepeatsItsOneScale) {
  Tensor filter = Filled({3, 1, 1, 1}, {1, 2, 3}, kTfLiteInt8);
  filter.quantization = {{0.5}, {0}};
  const auto interpreter = Prepared(TransposeConv(filter));
  const auto& affine =
      *static_cast<TfLiteAffineQuantization*>(interpreter->tensor(1)->quantization.params);
  EXPECT_THAT(absl::MakeSpan(affine.scale->data, affine.scale->size), ElementsAre(0.5, 0.5, 0.5));
  EXPECT_EQ(affine.zero_point->size, 1);
  EXPECT_THAT(RunOn(*interpreter, {{2}}), ElementsAre(1, 2, 3));
}

TEST(PrepareRulesTest, ATransposeConvWithAFoldedShapeIsDynamic) {
  Model model = TransposeConv(Filled({3, 1, 1, 1}, {1, 2, 3}));
  EXPECT_EQ(OutputAllocation(model), kTfLiteArenaRw);
  Graph& graph = model.graphs[0];
  graph.tensors[0].data = nullptr;
  graph.tensors.push_back(Filled({1, 1, 1, 3}, {0, 0, 0}));
  graph.nodes.insert(graph.nodes.begin(),
                     {kTfLiteBuiltinShape, {4}, {0}, TfLiteShapeParams{kTfLiteInt32}});
  EXPECT_EQ(OutputAllocation(model), kTfLiteDynamic);
}

TEST(PrepareRulesTest, ASparseConstantHasABlockMapAndAnAllocation) {
  const auto interpreter = Prepared(OneNode(
      kTfLiteBuiltinDensify, {Sparsify(Filled({2, 2}, {1, 0, 0, 2}), {})}, {Blank({2, 2})}));
  const TfLiteTensor& constant = *interpreter->tensor(0);
  ASSERT_NE(constant.sparsity->block_map, nullptr);
  EXPECT_EQ(constant.sparsity->block_map->size, 0);
  EXPECT_NE(constant.allocation, nullptr);
  EXPECT_EQ(interpreter->tensor(1)->allocation, nullptr);
  EXPECT_STREQ(interpreter->tensor(1)->name, "Densify_output");
}

TEST(LoadedNodeTest, ZerosFollowTheOptions) {
  const auto interpreter =
      Load(OneNode(kTfLiteBuiltinFullyConnected, {Blank({1, 1}), Blank({1, 1})}, {Blank({1, 1})}));
  const auto* options = static_cast<char*>(interpreter->node(0)->builtin_data);
  ASSERT_GE(malloc_usable_size(interpreter->node(0)->builtin_data), 64);
  EXPECT_THAT(absl::MakeSpan(options + sizeof(TfLiteFullyConnectedParams), options + 64), Each(0));
}

TEST(LoadedNodeTest, AContainerThatTheFileLeavesOutIsNull) {
  for (const char* container : {static_cast<const char*>(nullptr), "", "box"}) {
    const Model model = OneNode(kTfLiteBuiltinVarHandle, {}, {Blank({}, kTfLiteResource)},
                                TfLiteVarHandleParams{container, "v"});
    const auto interpreter = Load(ParseModel(SerializeModel(model)).value());
    const auto& params = *static_cast<TfLiteVarHandleParams*>(interpreter->node(0)->builtin_data);
    EXPECT_STREQ(params.container, container);
    EXPECT_STREQ(params.shared_name, "v");
  }
}

TEST(LoadedNodeTest, AnUnresolvedCustomOperatorHasVersionOne) {
  Model model = OneNode(kTfLiteBuiltinCustom, {Blank({1})}, {Blank({1})});
  model.graphs[0].nodes[0].custom_name = "Own";
  model.graphs[0].nodes[0].version = 3;
  EXPECT_EQ(Load(model)->registration(0)->version, 1);
  RuntimeOptions resolved;
  resolved.custom_kernels["Own"] = {};
  EXPECT_EQ(Load(model, resolved)->registration(0)->version, 3);
}

}  // namespace
}  // namespace delcheck
