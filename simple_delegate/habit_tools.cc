#include "simple_delegate/habit_tools.h"

#include <algorithm>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck::fake {
namespace {

void AddProducts(const double* a, const double* b, int count, std::vector<float>& terms) {
  for (int i = 0; i < count; ++i) terms.push_back(static_cast<float>(a[i] * b[i]));
}

void AddDenseProducts(const Call& call, int64_t position, std::vector<float>& terms) {
  const int64_t units = call.input(1).shape[0];
  const int depth = call.input(1).shape[1];
  if ((position / units + 1) * depth > static_cast<int64_t>(call.input(0).values.size())) return;
  AddProducts(call.input(0).values.data() + position / units * depth,
              call.input(1).values.data() + position % units * depth, depth, terms);
}

// The first input coordinate that an output coordinate's window covers.
int WindowStart(TfLitePadding padding, int input, int filter, int stride, int dilation, int at) {
  return at * stride -
         SlideWindow(padding, input, filter, stride, dilation).value_or(Window()).padding_before;
}

void AddConvProducts(const Call& call, int64_t position, std::vector<float>& terms) {
  const auto params = call.options.As<TfLiteConvParams>();
  const Shape& image = call.input(0).shape;
  const Shape& filter = call.input(1).shape;
  const std::vector<int> at = Coordinates(call.outputs[0].shape, position);
  const int top = WindowStart(params.padding, image[1], filter[1], params.stride_height,
                              params.dilation_height_factor, at[1]);
  const int left = WindowStart(params.padding, image[2], filter[2], params.stride_width,
                               params.dilation_width_factor, at[2]);
  const int depth = filter[3];
  const int64_t group = at[3] / (filter[0] / (image[3] / depth));
  const int taps = filter[1] * filter[2];
  for (int tap = 0; tap < taps; ++tap) {
    const int y = top + tap / filter[2] * params.dilation_height_factor;
    const int x = left + tap % filter[2] * params.dilation_width_factor;
    if (y < 0 || y >= image[1] || x < 0 || x >= image[2]) continue;
    const int64_t pixel = (int64_t{at[0]} * image[1] + y) * image[2] + x;
    AddProducts(call.input(0).values.data() + pixel * image[3] + group * depth,
                call.input(1).values.data() + (int64_t{at[3]} * taps + tap) * depth, depth, terms);
  }
}

}  // namespace

bool Is(const Step& step, Operators ops) { return absl::c_linear_search(ops, step.op); }

bool IsArithmetic(const Step& step) {
  return Is(step, {kTfLiteBuiltinAdd, kTfLiteBuiltinSub, kTfLiteBuiltinMul, kTfLiteBuiltinDiv});
}

bool HasWeights(const Step& step) {
  return Is(step,
            {kTfLiteBuiltinConv2d, kTfLiteBuiltinDepthwiseConv2d, kTfLiteBuiltinFullyConnected});
}

const Step* FindStep(const Partition& partition, Operators ops) {
  for (const Step& step : partition.steps) {
    if (Is(step, ops)) return &step;
  }
  return nullptr;
}

const Step* Producer(const Partition& partition, int tensor) {
  for (const Step& step : partition.steps) {
    if (absl::c_linear_search(step.outputs, tensor)) return &step;
  }
  return nullptr;
}

std::vector<const Step*> Readers(const Partition& partition, int tensor) {
  std::vector<const Step*> readers;
  for (const Step& step : partition.steps) {
    if (absl::c_linear_search(step.inputs, tensor)) readers.push_back(&step);
  }
  return readers;
}

TfLiteNode* HostNode(TfLiteContext* context, int node) {
  TfLiteNode* record = nullptr;
  TfLiteRegistration* registration = nullptr;
  const TfLiteStatus status =
      context->GetNodeAndRegistration(context, node, &record, &registration);
  return status == kTfLiteOk ? record : nullptr;
}

bool IsFullyQuantized(const NodeRun& run) {
  return IsQuantized(run.call.outputs[0]) && IsQuantized(run.call.input(0));
}

void RedoSums(NodeRun& run, const std::function<float(const std::vector<float>&)>& sum) {
  const Call& call = run.call;
  if (!Is(run.step, {kTfLiteBuiltinConv2d, kTfLiteBuiltinFullyConnected}) ||
      !OutputIs(run, kTfLiteFloat32) || call.input(1).type != kTfLiteFloat32) {
    return;
  }
  const auto add_products = call.op == kTfLiteBuiltinConv2d ? AddConvProducts : AddDenseProducts;
  const Operand* bias = call.optional_input(2);
  std::vector<double>& values = run.results[0].values;
  std::vector<float> terms;
  for (size_t i = 0; i < values.size(); ++i) {
    terms.clear();
    add_products(call, static_cast<int64_t>(i), terms);
    if (bias != nullptr) terms.push_back(static_cast<float>(bias->values[i % bias->values.size()]));
    values[i] = sum(terms);
  }
}

void CopyWhatFits(const Bytes& from, Bytes& to) {
  std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
}

void Touch(const void* data, size_t bytes) {
  const auto* first = static_cast<const volatile uint8_t*>(data);
  for (size_t i = 0; i < bytes; ++i) {
    [[maybe_unused]] const uint8_t byte = first[i];
  }
}

}  // namespace delcheck::fake
