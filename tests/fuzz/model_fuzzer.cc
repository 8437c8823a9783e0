// A .tflite file, read and then run on the interpreter and through the oracle.
#include <algorithm>
#include <utility>
#include <vector>

#include "harness/judge/oracle.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/tflite_file.h"
#include "interpreter_shim/runtime/subgraph.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/model_mutator.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace delcheck {
namespace {

// Far below the real limits. What keeps to these takes milliseconds, so libFuzzer's own limits on
// time and memory catch any work that the budget fails to count.
constexpr BudgetLimits kLimits = {0x1p22, 1 << 14, 1 << 20};

bool StartsSmall(const Model& model) {
  Budget budget(kLimits);
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (!budget.Hold(&tensor, ByteCount(tensor.type, ElementCount(tensor.shape))).ok())
        return false;
    }
  }
  int64_t elements = 0;
  const Graph& primary = model.graphs.front();
  for (const int input : primary.inputs) elements += ElementCount(primary.tensors[input].shape);
  return budget.CheckOperands(elements).ok();
}

// Small whole numbers, which also serve as indices and sizes. Odd values come in as constants.
std::vector<Array> InputsFor(const Graph& graph) {
  std::vector<Array> inputs;
  for (const int input : graph.inputs) {
    const Tensor& tensor = graph.tensors[input];
    std::vector<double> numbers(ElementCount(tensor.shape));
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>((i + 1) % 3);
    inputs.push_back(MakeArray(tensor.type, tensor.shape, numbers));
  }
  return inputs;
}

bool RunOnce(Interpreter& interpreter, const std::vector<Array>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!interpreter.WriteTensor(interpreter.inputs()[i], inputs[i]).ok()) return false;
  }
  if (interpreter.Invoke() != kTfLiteOk) {
    Insist(!interpreter.last_error().empty(), "a failed run says why");
    return false;
  }
  for (const int output : interpreter.outputs()) interpreter.ReadTensor(output).IgnoreError();
  return true;
}

void Interpret(const Model& model, const std::vector<Array>& inputs, Random& random) {
  RuntimeOptions options;
  options.strict = random.Chance(0.5);
  // With a block for each tensor, AddressSanitizer sees an access that strays into the next.
  options.layout = random.Chance(0.75) ? TensorLayout::kApart : TensorLayout::kReuse;
  const auto created = Interpreter::Create(model, std::move(options));
  if (!created.ok()) return;
  Interpreter& interpreter = **created;
  Subgraph::Of(interpreter.context()).host().budget = Budget(kLimits);
  if (interpreter.AllocateTensors() != kTfLiteOk) {
    return Insist(!interpreter.last_error().empty(), "a failed allocation says why");
  }
  // The second run meets what the first has left behind.
  if (RunOnce(interpreter, inputs)) RunOnce(interpreter, inputs);
}

void Bound(const Model& model, const std::vector<Array>& inputs, Random& random) {
  const Arithmetic arithmetic = {
      random.Pick<Precision>({Precision::kFp32, Precision::kTf32, Precision::kFp16Storage,
                              Precision::kFp16, Precision::kBf16}),
      random.Chance(0.25), random.Chance(0.25), random.Chance(0.25)};
  Oracle oracle(model, arithmetic, kLimits);
  if (!oracle.Run(inputs).ok()) return;
  for (const int output : model.graphs.front().outputs) oracle.ExpectationOf(output);
}

}  // namespace
}  // namespace delcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto model = delcheck::ParseModel({data, data + size});
  if (!model.ok() || !delcheck::StartsSmall(*model)) return 0;
  const std::vector<delcheck::Array> inputs = delcheck::InputsFor(model->graphs.front());
  delcheck::Random random(size);
  delcheck::Interpret(*model, inputs, random);
  delcheck::Bound(*model, inputs, random);
  return 0;
}

// Changed bytes test the reader, but seldom get past it. Changed models reach the kernels.
DELCHECK_FUZZER_HOOK size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                                    unsigned int seed) {
  delcheck::Random random(seed);
  auto model = delcheck::ParseModel({data, data + size});
  if (model.ok() && random.Chance(0.85)) {
    delcheck::MutateModel(*model, random);
    const delcheck::Bytes file = delcheck::SerializeModel(*model);
    if (file.size() <= max_size) return std::copy(file.begin(), file.end(), data) - data;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
