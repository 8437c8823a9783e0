// RNN, LSTM and their UNIDIRECTIONAL_SEQUENCE forms, in float and with dynamic-range weights. An
// LSTM may also be in integers.
#include <cstdint>
#include <forward_list>
#include <utility>
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/linear/cell_steps.h"
#include "interpreter_shim/kernels/linear/sum_of_products.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

// The options of all four operators.
struct Settings {
  bool is_sequence = false;
  bool time_major = true;
  TfLiteFusedActivation activation = kTfLiteActNone;
  bool asymmetric = false;
  float cell_clip = 0;
  float projection_clip = 0;
};

Settings SettingsOf(const Call& call) {
  switch (call.op) {
    case kTfLiteBuiltinRnn: {
      const auto p = call.options.As<TfLiteRNNParams>();
      return {false, true, p.activation, p.asymmetric_quantize_inputs};
    }
    case kTfLiteBuiltinUnidirectionalSequenceRnn: {
      const auto p = call.options.As<TfLiteSequenceRNNParams>();
      return {true, p.time_major, p.activation, p.asymmetric_quantize_inputs};
    }
    case kTfLiteBuiltinLstm: {
      const auto p = call.options.As<TfLiteLSTMParams>();
      return {false, true, p.activation, p.asymmetric_quantize_inputs, p.cell_clip, p.proj_clip};
    }
    default: {
      const auto p = call.options.As<TfLiteUnidirectionalSequenceLSTMParams>();
      return {true,        p.time_major, p.activation, p.asymmetric_quantize_inputs,
              p.cell_clip, p.proj_clip};
    }
  }
}

// The input and the output are [time, batch, size], [batch, time, size], or [batch, size].
class Timeline {
 public:
  explicit Timeline(const Call& call) : input_(call.input(0)) {
    const Settings settings = SettingsOf(call);
    time_major_ = settings.time_major;
    steps_ = settings.is_sequence ? input_.shape[time_major_ ? 0 : 1] : 1;
    batch_ = input_.shape[settings.is_sequence && time_major_ ? 1 : 0];
  }

  int steps() const { return batch_ == 0 ? 0 : steps_; }
  int batch() const { return batch_; }

  Operand InputAt(int step) const {
    const int size = input_.shape.back();
    Operand slice;
    slice.shape = {batch_, size};
    for (int b = 0; b < batch_; ++b) {
      for (int64_t i = Row(step, b) * size, end = i + size; i < end; ++i) {
        slice.values.push_back(input_.values[i]);
        slice.radii.push_back(input_.radius(i));
      }
    }
    return slice;
  }

  void SetOutputAt(int step, const Operand& slice, Result& output) const {
    const int64_t size = slice.shape[1];
    output.errors.resize(output.values.size());
    for (int b = 0; b < batch_; ++b) {
      for (int64_t i = 0; i < size; ++i) {
        output.values[Row(step, b) * size + i] = slice.values[b * size + i];
        output.errors[Row(step, b) * size + i] = slice.radius(b * size + i);
      }
    }
  }

  Operand State(const Operand& variable, int size) const {
    Operand state = variable;
    state.shape = {batch_, size};
    return state;
  }

 private:
  int64_t Row(int64_t step, int64_t b) const {
    return time_major_ ? step * batch_ + b : b * steps_ + step;
  }

  const Operand& input_;
  bool time_major_ = true;
  int steps_ = 0;
  int batch_ = 0;
};

Result NewState(Operand state) { return {std::move(state.values), std::move(state.radii)}; }

absl::Status CheckInputAndOptions(const Call& call) {
  const Settings settings = SettingsOf(call);
  const int rank = settings.is_sequence ? 3 : 2;
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", rank, rank));
  if (IsQuantized(call.input(0))) {
    return absl::UnimplementedError("a quantized input is not supported, only quantized weights");
  }
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(0), "the input", {kTfLiteFloat32}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteFloat32}));
  if (settings.activation == kTfLiteActSignBit) {
    return absl::UnimplementedError("the sign bit is not supported as an activation");
  }
  return Require(settings.cell_clip >= 0 && settings.projection_clip >= 0, "a clip is negative");
}

// Checks that an operand is there with this shape if it is `wanted`, and left out otherwise.
absl::Status CheckOperand(const Call& call, int position, const Shape& shape, bool wanted = true) {
  const Operand* operand = call.optional_input(position);
  if (operand == nullptr && !wanted) return absl::OkStatus();
  if (operand == nullptr || !wanted || operand->shape != shape || ElementCount(shape) == 0) {
    return InvalidInput("input ", position, " must ",
                        wanted ? "have shape " + ShapeText(shape) : "be left out",
                        wanted && ElementCount(shape) == 0 ? ", which is empty" : "");
  }
  return CheckWeightedOperands({call.input(0), *operand}, call.outputs[0]);
}

absl::Status CheckBias(const Call& call, int position, int size, bool wanted = true) {
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, position, {size}, wanted));
  return wanted ? CheckType(call.input(position), "a bias", {kTfLiteFloat32}) : absl::OkStatus();
}

absl::Status CheckState(const Call& call, int position, int size) {
  const Operand* state = call.optional_input(position);
  DELCHECK_RETURN_IF_ERROR(Require(
      state != nullptr && ElementCount(state->shape) == int64_t{Timeline(call).batch()} * size,
      "a state needs one row for each sequence of the batch"));
  return CheckType(*state, "a state", {kTfLiteFloat32});
}

std::vector<Shape> OutputShapes(const Call& call, int size) {
  Shape shape = call.input(0).shape;
  shape.back() = size;
  return {shape};
}

// --- RNN ---

enum RnnInput { kRnnWeights = 1, kRnnRecurrentWeights, kRnnBias, kRnnState };

absl::StatusOr<std::vector<Shape>> RnnShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckInputAndOptions(call));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(kRnnWeights), "the weights", 2, 2));
  const int units = call.input(kRnnWeights).shape[0];
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, kRnnWeights, {units, call.input(0).shape.back()}));
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, kRnnRecurrentWeights, {units, units}));
  DELCHECK_RETURN_IF_ERROR(CheckBias(call, kRnnBias, units));
  DELCHECK_RETURN_IF_ERROR(CheckState(call, kRnnState, units));
  return OutputShapes(call, units);
}

absl::Status Rnn(const Call& call, std::vector<Result>& results) {
  const Timeline timeline(call);
  const CellSteps steps(call.arithmetic);
  const Operand& weights = call.input(kRnnWeights);
  const int64_t terms = int64_t{weights.shape[0]} + weights.shape[1];
  Operand state = timeline.State(call.input(kRnnState), weights.shape[0]);
  for (int t = 0; t < timeline.steps(); ++t) {
    Operand sum = steps.Add(steps.Dense(timeline.InputAt(t), weights, &call.input(kRnnBias), terms),
                            steps.Dense(state, call.input(kRnnRecurrentWeights), nullptr, terms));
    state = steps.Activate(std::move(sum), SettingsOf(call).activation);
    timeline.SetOutputAt(t, state, results[0]);
  }
  results[1] = NewState(std::move(state));
  return absl::OkStatus();
}

int RnnVersion(const Call& call) {
  if (call.input(kRnnWeights).type != kTfLiteInt8) return 1;
  return SettingsOf(call).asymmetric ? 3 : 2;
}

// --- LSTM ---

constexpr int kNoInput = kAnyCount;

// The positions of a gate's operands.
struct Gate {
  int weights;
  int recurrent_weights;
  int peephole;
  int bias;
  int layer_norm;
};

constexpr Gate kInputGate = {1, 5, 9, 12, 20};
constexpr Gate kForgetGate = {2, 6, 10, 13, 21};
constexpr Gate kCellGate = {3, 7, kNoInput, 14, 22};
constexpr Gate kOutputGate = {4, 8, 11, 15, 23};
enum LstmInput { kProjection = 16, kProjectionBias, kOutputState, kCellState };

bool Has(const Call& call, int position) { return call.optional_input(position) != nullptr; }

// The forget gate tells which parts the others have.
absl::Status CheckGate(const Call& call, const Gate& gate, int cells, int outputs, bool wanted) {
  const int inputs = call.input(0).shape.back();
  const bool peephole = wanted && gate.peephole != kNoInput && Has(call, kForgetGate.peephole);
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, gate.weights, {cells, inputs}, wanted));
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, gate.recurrent_weights, {cells, outputs}, wanted));
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, gate.peephole, {cells}, peephole));
  DELCHECK_RETURN_IF_ERROR(CheckBias(call, gate.bias, cells, wanted));
  return CheckBias(call, gate.layer_norm, cells, wanted && Has(call, kForgetGate.layer_norm));
}

absl::Status CheckSupportedLstm(const Call& call) {
  if (call.op == kTfLiteBuiltinLstm &&
      call.options.As<TfLiteLSTMParams>().kernel_type != kTfLiteLSTMFullKernel) {
    return absl::UnimplementedError("the basic kernel is not supported");
  }
  const Operand* recurrent = call.optional_input(kOutputGate.recurrent_weights);
  if (recurrent != nullptr && recurrent->rank() == 1) {
    return absl::UnimplementedError("diagonal recurrent weights are not supported");
  }
  DELCHECK_RETURN_IF_ERROR(
      Require(call.inputs.size() == 20 || call.inputs.size() == 24, "it takes 20 or 24 inputs"));
  return Require(recurrent != nullptr && recurrent->rank() == 2,
                 "the output gate needs a matrix of recurrent weights");
}

// An integer cell is checked and computed as a float one, with roundings between its steps.
Call InFloats(Call call, std::forward_list<Operand>& copies) {
  for (const Operand*& input : call.inputs) {
    if (input != nullptr) input = &copies.emplace_front(AsFloats(*input));
  }
  call.outputs[0] = {kTfLiteFloat32, call.outputs[0].shape};
  return call;
}

// The converter gives one scale for the sum of each gate, and one for the result before projection.
constexpr int kIntermediates = 5;

absl::Status CheckIntegerLstm(const Call& call) {
  const auto has_scale = [](const Operand* input) {
    return input == nullptr || IsQuantized(*input);
  };
  if (call.intermediates.size() != kIntermediates ||
      SettingsOf(call).activation != kTfLiteActTanh ||
      !std::all_of(call.inputs.begin(), call.inputs.end(), has_scale)) {
    return absl::UnimplementedError(
        "in integers it needs tanh, five intermediates and scales on all operands");
  }
  return CheckType(call.outputs[0], "the output", {call.input(0).type});
}

absl::StatusOr<std::vector<Shape>> LstmShapes(const Call& call) {
  if (IsQuantized(call.input(0))) {
    DELCHECK_RETURN_IF_ERROR(CheckIntegerLstm(call));
    std::forward_list<Operand> copies;
    return LstmShapes(InFloats(call, copies));
  }
  DELCHECK_RETURN_IF_ERROR(CheckSupportedLstm(call));
  DELCHECK_RETURN_IF_ERROR(CheckInputAndOptions(call));
  const int cells = call.input(kOutputGate.recurrent_weights).shape[0];
  const int outputs = call.input(kOutputGate.recurrent_weights).shape[1];
  for (const Gate& gate : {kForgetGate, kCellGate, kOutputGate}) {
    DELCHECK_RETURN_IF_ERROR(CheckGate(call, gate, cells, outputs, true));
  }
  DELCHECK_RETURN_IF_ERROR(
      CheckGate(call, kInputGate, cells, outputs, Has(call, kInputGate.weights)));
  const bool projects = Has(call, kProjection) || outputs != cells;
  DELCHECK_RETURN_IF_ERROR(CheckOperand(call, kProjection, {outputs, cells}, projects));
  DELCHECK_RETURN_IF_ERROR(
      CheckBias(call, kProjectionBias, outputs, projects && Has(call, kProjectionBias)));
  DELCHECK_RETURN_IF_ERROR(CheckState(call, kOutputState, outputs));
  DELCHECK_RETURN_IF_ERROR(CheckState(call, kCellState, cells));
  return OutputShapes(call, outputs);
}

// What an integer cell keeps between its steps. A float one has none of these quantized.
struct CellFormats {
  TensorFormat sum;   // What a curve takes.
  TensorFormat gate;  // What it gives.
  TensorFormat normed;
  std::vector<TensorFormat> intermediates{kIntermediates};
  TensorFormat output;
  TensorFormat cell;
};

CellFormats FormatsOf(const Call& call) {
  if (!IsQuantized(call.input(0))) return {};
  const auto fixed_point = [](float step) { return TensorFormat{kTfLiteInt16, {}, {{step}, {0}}}; };
  return {fixed_point(0x1p-12F), fixed_point(0x1p-15F),    fixed_point(0x1p-10F),
          call.intermediates,    call.input(kOutputState), call.input(kCellState)};
}

// In steps of a gate. A table of 512 entries is this coarse, and a sum saturates where the logistic
// is 11 steps short of 1.
constexpr double kCurveSteps = 16;
// Scaling an accumulator rounds twice.
constexpr double kRescalingSteps = 0.75;

struct LstmCell {
  const Call& call;
  CellFormats formats;
  Settings settings;
  CellSteps steps;
  Operand output;
  Operand cell;

  Operand Open(const Gate& gate, const Operand& input, TfLiteFusedActivation activation) const {
    const int64_t terms = int64_t{input.shape[1]} + output.shape[1] + 2;
    const Operand* layer_norm = call.optional_input(gate.layer_norm);
    const Operand& bias = call.input(gate.bias);
    const TensorFormat& held =
        layer_norm == nullptr ? formats.sum : formats.intermediates[gate.weights - 1];
    Operand sum =
        steps.Add(steps.Fix(steps.Dense(input, call.input(gate.weights),
                                        layer_norm == nullptr ? &bias : nullptr, terms),
                            held),
                  steps.Dense(output, call.input(gate.recurrent_weights), nullptr, terms));
    if (Has(call, gate.peephole)) {
      sum = steps.Add(steps.Fix(std::move(sum), held),
                      steps.Multiply(cell, call.input(gate.peephole), terms));
    }
    if (layer_norm != nullptr) {
      // The mean, the deviation and the quotient are each whole steps.
      const Operand normed =
          steps.Fix(steps.Normalize(steps.Fix(std::move(sum), held)), formats.normed, 8);
      sum = steps.Add(steps.Multiply(normed, *layer_norm), bias);
    }
    // Past its range the curve is flat, so saturating the sum is part of the curve's error.
    return steps.Fix(steps.Activate(std::move(sum), activation), formats.gate, kCurveSteps + 8);
  }

  void Advance(const Operand& input) {
    const Operand keep = Open(kForgetGate, input, kTfLiteActSigmoid);
    // Without weights of its own, the input gate is coupled to the forget gate (CIFG).
    const Operand admit = Has(call, kInputGate.weights) ? Open(kInputGate, input, kTfLiteActSigmoid)
                                                        : steps.OneMinus(keep);
    const Operand news = steps.Multiply(Open(kCellGate, input, settings.activation), admit);
    cell = steps.Clip(steps.Fix(steps.Add(steps.Multiply(cell, keep), news), formats.cell),
                      settings.cell_clip);
    // The output gate's peephole sees the new cell.
    output = steps.Multiply(
        steps.Fix(steps.Activate(cell, settings.activation), formats.gate, kCurveSteps),
        Open(kOutputGate, input, kTfLiteActSigmoid));
    output = steps.Fix(std::move(output), formats.intermediates.back(), kRescalingSteps);
    if (!Has(call, kProjection)) return;
    output = steps.Clip(steps.Dense(output, call.input(kProjection),
                                    call.optional_input(kProjectionBias), cell.shape[1]),
                        settings.projection_clip);
    output = steps.Fix(std::move(output), formats.output, kRescalingSteps);
  }
};

absl::Status Lstm(const Call& given, std::vector<Result>& results) {
  std::forward_list<Operand> copies;
  const Call call = IsQuantized(given.input(0)) ? InFloats(given, copies) : given;
  const Timeline timeline(call);
  const Shape& sizes = call.input(kOutputGate.recurrent_weights).shape;
  LstmCell lstm = {call,
                   FormatsOf(given),
                   SettingsOf(call),
                   CellSteps(call.arithmetic),
                   timeline.State(call.input(kOutputState), sizes[1]),
                   timeline.State(call.input(kCellState), sizes[0])};
  for (int t = 0; t < timeline.steps(); ++t) {
    lstm.Advance(timeline.InputAt(t));
    timeline.SetOutputAt(t, lstm.output, results[0]);
  }
  results[1] = NewState(std::move(lstm.output));
  results[2] = NewState(std::move(lstm.cell));
  return absl::OkStatus();
}

int LstmVersion(const Call& call) {
  if (call.input(kForgetGate.weights).type != kTfLiteInt8 || IsQuantized(call.input(0))) return 1;
  const Settings settings = SettingsOf(call);
  const int symmetric = settings.is_sequence ? 2 : 3;
  return settings.asymmetric ? symmetric + 1 : symmetric;
}

}  // namespace

std::vector<Kernel> RecurrentKernels() {
  std::vector<Kernel> kernels;
  for (const auto op : {kTfLiteBuiltinRnn, kTfLiteBuiltinUnidirectionalSequenceRnn}) {
    kernels.push_back(Kernel(op, RnnShapes, Rnn, RnnVersion).Inputs(5).StateInputs({kRnnState}));
  }
  for (const auto op : {kTfLiteBuiltinLstm, kTfLiteBuiltinUnidirectionalSequenceLstm}) {
    kernels.push_back(Kernel(op, LstmShapes, Lstm, LstmVersion)
                          .Inputs(1, 24)
                          .StateInputs({kOutputState, kCellState}));
  }
  return kernels;
}

}  // namespace delcheck
