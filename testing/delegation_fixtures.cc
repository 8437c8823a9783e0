#include "testing/delegation_fixtures.h"

#include <algorithm>

#include "Eigen/Core"
#include "interpreter_shim/abi/int_array.h"
#include "simple_delegate/fake_options.h"
#include "simple_delegate/host.h"
#include "testing/delegation_matchers.h"

namespace delcheck {
namespace {

Tensor Float32(const Shape& shape) { return {{kTfLiteFloat32, shape}}; }

void Write(Interpreter& interpreter, int tensor, const std::vector<double>& values) {
  const Shape shape = ToVector(interpreter.tensor(tensor)->dims);
  ASSERT_EQ(ElementCount(shape), static_cast<int64_t>(values.size())) << "tensor " << tensor;
  ASSERT_EQ(interpreter.WriteTensor(tensor, MakeArray(kTfLiteFloat32, shape, values)),
            absl::OkStatus());
}

// first, first + step, ...
std::vector<double> Progression(int64_t count, double first, double step) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

}  // namespace

Graph MakeAddGraph(const std::vector<std::vector<int>>& nodes, std::vector<int> inputs,
                   std::vector<int> outputs) {
  Graph graph;
  for (const std::vector<int>& tensors : nodes) {
    graph.nodes.push_back({kTfLiteBuiltinCustom, {tensors.at(0), tensors.at(1)}, {tensors.at(2)}});
    graph.nodes.back().custom_name = fake::kCustomAddName;
    const size_t needed = *std::max_element(tensors.begin(), tensors.end()) + 1;
    graph.tensors.resize(std::max(graph.tensors.size(), needed), Float32({3}));
  }
  graph.inputs = std::move(inputs);
  graph.outputs = std::move(outputs);
  return graph;
}

TestDelegation::TestDelegation() {
  options_.strict = true;
  options_.custom_kernels[fake::kCustomAddName] = AddOpRegistration();
}

void TestDelegation::SetUp() { AddSubgraphs(1); }

void TestDelegation::SetUpSubgraph(Graph& graph) {
  graph = MakeAddGraph({{0, 0, 2}, {1, 1, 3}, {2, 1, 4}}, {0, 1}, {3, 4});
}

void TestDelegation::NewInterpreter() {
  absl::StatusOr<std::unique_ptr<Interpreter>> created = Interpreter::Create(model_, options_);
  ASSERT_EQ(created.status(), absl::OkStatus());
  interpreter_ = *std::move(created);
}

void TestDelegation::NewInterpreterWithDefaultDelegates() {
  options_.default_delegates = {[] { return fake::ToDelegatePtr(SimpleDelegate::FromConfig({})); }};
  NewInterpreter();
}

void TestDelegation::AddSubgraphs(int count, const std::string& name) {
  for (int i = 0; i < count; ++i) {
    SetUpSubgraph(model_.graphs.emplace_back());
    model_.graphs.back().name = name;
  }
  NewInterpreter();
}

TfLiteStatus TestDelegation::Apply(SimpleDelegate& delegate) {
  return interpreter_->ModifyGraphWithDelegate(delegate.get_tf_lite_delegate());
}

TfLiteStatus TestDelegation::RemoveAllDelegates() { return interpreter_->RemoveAllDelegates(); }

void TestDelegation::SetMetadata(std::map<std::string, Bytes> metadata) {
  interpreter_->SetMetadata(std::move(metadata));
}

void TestDelegation::FillInputs(const std::vector<double>& values) {
  for (const int input : interpreter_->inputs()) Write(*interpreter_, input, values);
}

TfLiteStatus TestDelegation::ResizeInputs(const Shape& shape) {
  for (const int input : interpreter_->inputs()) {
    const TfLiteStatus status = interpreter_->ResizeInputTensor(input, shape);
    if (status != kTfLiteOk) return status;
  }
  return kTfLiteOk;
}

TfLiteBufferHandle TestDelegate::AllocateBufferHandle() { return delegate_->buffers().Allocate(); }

void TestDelegate::VerifyInvoke() {
  const int64_t count = ElementCount(ToVector(interpreter_->tensor(0)->dims));
  Write(*interpreter_, 0, Progression(count, 1, 1));
  Write(*interpreter_, 1, Progression(count, 10, 10));
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk) << interpreter_->last_error();
  EXPECT_THAT(interpreter_, HasTensorValues(3, Progression(count, 20, 20)));
  EXPECT_THAT(interpreter_, HasTensorValues(4, Progression(count, 12, 12)));
}

void TestDelegateWithControlEdges::SetUpSubgraph(Graph& graph) {
  graph = MakeAddGraph({{0, 0, 1}, {1, 1, 2}, {1, 1, 3}, {2, 3, 4}}, {0}, {4});
}

void TestDelegateWithControlEdges::SetControlEdges(const std::vector<ControlEdges>& edges) {
  SetMetadata({{kControlEdgesMetadata, SerializeControlEdges(edges)}});
}

std::vector<TestTwoDelegates::ParamType> TestTwoDelegates::AllFlagPairs() {
  constexpr int64_t kStatic = kTfLiteDelegateFlagsNone;
  constexpr int64_t kDynamic = kTfLiteDelegateFlagsAllowDynamicTensors;
  return {{kStatic, kStatic}, {kStatic, kDynamic}, {kDynamic, kStatic}, {kDynamic, kDynamic}};
}

std::string TestTwoDelegates::NameOf(const ::testing::TestParamInfo<ParamType>& info) {
  const auto name = [](int64_t flags) -> std::string {
    return (flags & kTfLiteDelegateFlagsAllowDynamicTensors) != 0 ? "Dynamic" : "Static";
  };
  return name(info.param.first) + "Then" + name(info.param.second);
}

void TestFP16Delegation::SetUpSubgraph(Graph& graph) {
  Tensor two = Float32({1});
  two.type = kTfLiteFloat16;
  const Eigen::half value(2);
  const auto* bytes = reinterpret_cast<const uint8_t*>(&value);
  two.data = std::make_shared<const Bytes>(bytes, bytes + sizeof(value));
  graph.tensors = {Float32({1})};
  for (const auto op :
       {kTfLiteBuiltinAdd, kTfLiteBuiltinAdd, kTfLiteBuiltinMul, kTfLiteBuiltinAdd}) {
    const int last = static_cast<int>(graph.tensors.size()) - 1;
    graph.tensors.insert(graph.tensors.end(), {two, Float32({1}), Float32({1})});
    graph.nodes.push_back({kTfLiteBuiltinDequantize, {last + 1}, {last + 2}});
    graph.nodes.push_back({op, {last, last + 2}, {last + 3}});
  }
  graph.inputs = {0};
  graph.outputs = {12};
}

void TestFP16Delegation::VerifyInvoke() {
  FillInputs({3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk) << interpreter_->last_error();
  EXPECT_THAT(interpreter_, HasTensorValues(12, {16}));
}

}  // namespace delcheck
