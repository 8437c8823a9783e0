#include "interpreter_shim/runtime/runtime_test_util.h"

#include <cstring>
#include <utility>

#include "tests/support/status.h"

namespace delcheck {

Tensor Blank(const Shape& shape, TfLiteType type) {
  Tensor tensor;
  tensor.type = type;
  tensor.shape = shape;
  return tensor;
}

Tensor Filled(const Shape& shape, const std::vector<double>& values, TfLiteType type) {
  Tensor tensor = Blank(shape, type);
  tensor.data = std::make_shared<Bytes>(MakeArray(type, shape, values).bytes);
  return tensor;
}

Model NegationChain(int nodes) {
  Graph graph = {"", std::vector<Tensor>(nodes + 1, Blank({2})), {}, {0}, {nodes}};
  for (int i = 0; i < nodes; ++i) graph.nodes.push_back({kTfLiteBuiltinNeg, {i}, {i + 1}});
  return {{graph}};
}

std::unique_ptr<Interpreter> Load(Model model, RuntimeOptions options) {
  auto interpreter = Interpreter::Create(std::move(model), std::move(options));
  EXPECT_OK(interpreter);
  return std::move(interpreter).value();
}

void Write(Interpreter& interpreter, int tensor, const std::vector<double>& values) {
  const TfLiteTensor& record = *interpreter.tensor(tensor);
  EXPECT_OK(interpreter.WriteTensor(tensor, MakeArray(record.type, ToVector(record.dims), values)));
}

std::vector<double> Read(Interpreter& interpreter, int tensor) {
  return ToNumbers(interpreter.ReadTensor(tensor).value());
}

std::vector<double> RunOn(Interpreter& interpreter,
                          const std::vector<std::vector<double>>& inputs) {
  EXPECT_EQ(interpreter.AllocateTensors(), kTfLiteOk) << interpreter.last_error();
  for (size_t i = 0; i < inputs.size(); ++i) Write(interpreter, interpreter.inputs()[i], inputs[i]);
  EXPECT_EQ(interpreter.Invoke(), kTfLiteOk) << interpreter.last_error();
  return Read(interpreter, interpreter.outputs()[0]);
}

ScriptedDelegate::ScriptedDelegate(std::vector<int> claims, int delegate_flags)
    : TfLiteDelegate(), claims_(std::move(claims)) {
  flags = delegate_flags;
  Prepare = [](TfLiteContext* context, TfLiteDelegate* delegate) {
    auto& self = *static_cast<ScriptedDelegate*>(delegate);
    self.before_replacing(context);
    return self.Replace(context, self.claims_);
  };
}

TfLiteStatus ScriptedDelegate::Replace(TfLiteContext* context, const std::vector<int>& claims) {
  TfLiteRegistration kernel;
  std::memset(&kernel, 0xAB, sizeof(kernel));
  kernel.custom_name = nullptr;
  kernel.init = [](TfLiteContext* host, const char* params, size_t) -> void* {
    auto* self = static_cast<ScriptedDelegate*>(
        reinterpret_cast<const TfLiteDelegateParams*>(params)->delegate);
    self->on_init(host);
    return self;
  };
  kernel.free = [](TfLiteContext* host, void* self) {
    static_cast<ScriptedDelegate*>(self)->on_free(host);
  };
  kernel.prepare = [](TfLiteContext* host, TfLiteNode* node) {
    static_cast<ScriptedDelegate*>(node->user_data)->on_prepare(host);
    return kTfLiteOk;
  };
  kernel.invoke = [](TfLiteContext* host, TfLiteNode* node) {
    static_cast<ScriptedDelegate*>(node->user_data)->on_invoke(host);
    return kTfLiteOk;
  };
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, MakeIntArray(claims).get(),
                                                        this);
}

}  // namespace delcheck
