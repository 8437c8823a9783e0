// SVDF, RNN, LSTM and their UNIDIRECTIONAL_SEQUENCE forms. Each case runs twice, so the second run
// starts from the state that the first one left.
#include <string>
#include <utility>
#include <vector>

#include "graphs/combinations.h"
#include "graphs/families.h"
#include "graphs/linear/layer.h"

namespace delcheck::linear {
namespace {

constexpr TfLiteType kFloat = kTfLiteFloat32;

// What every recurrent operator has.
struct Cell {
  TfLiteType weight_type = kFloat;
  Source weight_source = Source::kConstant;
  bool asymmetric = false;
  bool time_major = false;
  TfLiteFusedActivation activation = kTfLiteActTanh;
  int batch = 1;
  int inputs = 1;
  int units = 1;
  Shape input_shape;

  TensorRecipe Weights(const std::string& name, const Shape& shape, Data data) const {
    return {name, weight_type, shape, weight_source, std::move(data), Scaling::Symmetric()};
  }

  TensorRecipe InputWeights(const std::string& name, double spread) const {
    return Weights(name, {units, inputs}, WeightsFor(inputs, spread));
  }

  // A row's magnitudes add up to about 1/2, so that errors fade from step to step.
  TensorRecipe RecurrentWeights(const std::string& name, int state_size) const {
    return Weights(name, {units, state_size}, Data::Uniform(-1.0 / state_size, 1.0 / state_size));
  }

  TensorRecipe State(const std::string& name, int size) const {
    return Input(name, kFloat, {batch, size}).From(Source::kVariable);
  }
};

Cell ChooseCell(Choice& choose, TfLiteType weight_type, bool is_sequence) {
  Cell cell;
  cell.weight_type = weight_type;
  const Source source = choose.Of(
      {Source::kConstant, Source::kConstant, Source::kFp16, Source::kConstant, Source::kRuntime});
  if (weight_type == kFloat) cell.weight_source = source;
  cell.asymmetric = choose.Flag() && weight_type != kFloat;
  cell.time_major = choose.Flag();
  cell.activation = choose.Of({kTfLiteActTanh, kTfLiteActRelu, kTfLiteActTanh, kTfLiteActRelu6,
                               kTfLiteActTanh, kTfLiteActReluN1To1});
  cell.batch = choose.Of({2, 1, 3, 1});
  cell.inputs = choose.Of({5, 1, 3, 8, 17});
  cell.units = choose.Of({4, 3, 7, 8, 16});
  const int steps = choose.Of({3, 1, 4, 5});
  cell.input_shape = {cell.batch, cell.inputs};
  if (is_sequence) cell.input_shape.insert(cell.input_shape.begin() + !cell.time_major, steps);
  return cell;
}

TensorRecipe Vector(const std::string& name, int size, double lowest = -1, double highest = 1) {
  return Constant(name, kFloat, {size}).Holding(Data::Uniform(lowest, highest));
}

void AddRnnCase(CaseList& cases, Choice& choose, TfLiteType weight_type) {
  const bool is_sequence = cases.op() == kTfLiteBuiltinUnidirectionalSequenceRnn;
  Cell cell = ChooseCell(choose, weight_type, is_sequence);
  if (choose.Index(6) == 5) cell.activation = kTfLiteActNone;
  const Options options =
      is_sequence
          ? Options(TfLiteSequenceRNNParams{cell.time_major, cell.activation, cell.asymmetric})
          : Options(TfLiteRNNParams{cell.activation, cell.asymmetric});
  cases.Add(choose.level(), options,
            {Input("in", kFloat, cell.input_shape),
             cell.InputWeights("w", cell.activation == kTfLiteActRelu6 ? 5 : 1.5),
             cell.RecurrentWeights("r", cell.units), Vector("bias", cell.units),
             cell.State("state", cell.units)},
            {{kFloat}});
}

// The parts that an LSTM may have or lack.
struct LstmParts {
  bool input_gate = true;
  bool peephole = false;
  bool projection = false;
  bool projection_bias = false;
  bool layer_norm = false;
  bool short_list = false;  // The operands stop before those of the layer norm.
};

std::vector<TensorRecipe> LstmOperands(const Cell& cell, const LstmParts& parts) {
  const int outputs = parts.projection ? cell.units - 1 : cell.units;
  std::vector<TensorRecipe> operands = {Input("in", kFloat, cell.input_shape)};
  const auto add = [&](bool present, TensorRecipe recipe) {
    operands.push_back(present ? recipe : recipe.From(Source::kOmitted));
  };
  // Names end in the gate's initial: input, forget, cell or output.
  const auto add_to_gates = [&](const std::string& gates, bool present, TensorRecipe recipe) {
    recipe.name += ' ';
    for (const char gate : gates) {
      recipe.name.back() = gate;
      add(present && (gate != 'i' || parts.input_gate), recipe);
    }
  };
  add_to_gates("ifco", true, cell.InputWeights("w", cell.activation == kTfLiteActRelu6 ? 4 : 1.5));
  add_to_gates("ifco", true, cell.RecurrentWeights("r", outputs));
  add_to_gates("ifo", parts.peephole, cell.Weights("p", {cell.units}, Data::Uniform(-0.5, 0.5)));
  add_to_gates("ifco", true, Vector("b", cell.units));
  add(parts.projection, cell.Weights("proj", {outputs, cell.units}, WeightsFor(cell.units, 4)));
  add(parts.projection && parts.projection_bias, Vector("bproj", outputs, -0.5, 0.5));
  add(true, cell.State("h", outputs));
  add(true, cell.State("c", cell.units));
  if (parts.layer_norm || !parts.short_list) {
    add_to_gates("ifco", parts.layer_norm, Vector("n", cell.units, 0.5, 1.5));
  }
  return operands;
}

Options LstmOptions(bool is_sequence, const Cell& cell, float cell_clip, float projection_clip) {
  if (is_sequence) {
    return TfLiteUnidirectionalSequenceLSTMParams{cell.activation, cell_clip,       projection_clip,
                                                  cell.time_major, cell.asymmetric, false};
  }
  return TfLiteLSTMParams{cell.activation, cell_clip, projection_clip, kTfLiteLSTMFullKernel,
                          cell.asymmetric};
}

void AddLstmWithoutActivation(CaseList& cases) {
  const bool is_sequence = cases.op() == kTfLiteBuiltinUnidirectionalSequenceLstm;
  Cell cell;
  cell.activation = kTfLiteActNone;
  cell.inputs = 11;
  cell.units = 4;
  cell.input_shape = is_sequence ? Shape{1, 3, cell.inputs} : Shape{1, cell.inputs};
  cases.Add(Level::kStandard, LstmOptions(is_sequence, cell, 0, 0), LstmOperands(cell, {}),
            {{kFloat}});
}

void AddLstmCase(CaseList& cases, Choice& choose, TfLiteType weight_type) {
  const bool is_sequence = cases.op() == kTfLiteBuiltinUnidirectionalSequenceLstm;
  const Cell cell = ChooseCell(choose, weight_type, is_sequence);
  const LstmParts parts = {choose.Of({true, false, true}),
                           choose.Of({false, true, false}),
                           choose.Flag(),
                           choose.Flag(),
                           choose.Of({false, true, false}),
                           choose.Flag()};
  const float cell_clip = choose.Of({0.0F, 0.25F, 0.0F, 0.5F});
  const float projection_clip = choose.Flag() && parts.projection ? 0.25F : 0.0F;
  cases.Add(choose.level(), LstmOptions(is_sequence, cell, cell_clip, projection_clip),
            LstmOperands(cell, parts), {{kFloat}});
}

}  // namespace

void AddRnnCases(CaseList& cases) {
  for (Choice choose : Combinations(cases, 2, 35, 105)) AddRnnCase(cases, choose, kFloat);
  for (Choice choose : Combinations(cases, 1, 14, 42)) AddRnnCase(cases, choose, kTfLiteInt8);
}

void AddSvdfCases(CaseList& cases) {
  for (Choice choose : Combinations(cases, 1, 30, 90)) {
    const Cell cell = ChooseCell(choose, kFloat, /*is_sequence=*/false);
    const int rank = choose.Of({1, 2, 3});
    const int memory = choose.Of({4, 1, 2, 9});
    const int filters = cell.units * rank;
    const TfLiteFusedActivation activation = choose.Of({kTfLiteActNone, kTfLiteActRelu});
    cases.Add(choose.level(), TfLiteSVDFParams{rank, activation, false},
              {Input("in", kFloat, cell.input_shape),
               cell.Weights("w", {filters, cell.inputs}, WeightsFor(cell.inputs, 1.5)),
               cell.Weights("time", {filters, memory}, Data::Uniform(-1, 1)),
               Vector("bias", cell.units).From(choose.Of({Source::kConstant, Source::kOmitted})),
               cell.State("state", memory * filters)},
              {{kFloat}});
  }
}

void AddLstmCases(CaseList& cases) {
  for (Choice choose : Combinations(cases, 3, 90, 270)) AddLstmCase(cases, choose, kFloat);
  for (Choice choose : Combinations(cases, 1, 24, 72)) AddLstmCase(cases, choose, kTfLiteInt8);
  AddLstmWithoutActivation(cases);
}

}  // namespace delcheck::linear
