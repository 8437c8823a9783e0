// Proves the bounds of every operator from both sides, on its own cases: legal arithmetic passes,
// and small seeded errors are caught.
#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graphs/catalog.h"
#include "gtest/gtest.h"
#include "harness/judge/numeric_judge.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

// A way to compute a node other than the reference's. Any part may be left out.
struct Deviation {
  void (*on_inputs)(std::deque<Operand>& inputs) = nullptr;
  void (*on_result)(Result& result, const TensorFormat& format) = nullptr;
  std::optional<Options> options;
};

// One case, on its first input set.
class Trial {
 public:
  explicit Trial(const OperatorCase& definition)
      : sample_(BuildSample(definition, 1).value()), reference_(Run({}).value()) {}

  const std::vector<Array>& reference() const { return reference_; }

  absl::StatusOr<std::vector<Array>> Run(const Deviation& deviation) const {
    std::deque<Operand> operands;
    Call call = {node().op, deviation.options.value_or(node().options)};
    for (const int tensor : node().inputs) {
      call.inputs.push_back(tensor < 0 ? nullptr : &operands.emplace_back(Load(tensor)));
    }
    for (const int tensor : node().outputs) call.outputs.push_back(graph().tensors[tensor]);
    if (deviation.on_inputs != nullptr) deviation.on_inputs(operands);
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    DELCHECK_ASSIGN_OR_RETURN(std::vector<Result> results, Compute(call));
    std::vector<Array> outputs;
    for (const TensorFormat& format : call.outputs) {
      Result& result = results[outputs.size()];
      if (deviation.on_result != nullptr) deviation.on_result(result, format);
      outputs.push_back(MakeArray(format.type, format.shape, result.values));
      StoreResult(result, format, outputs.back().bytes.data());
    }
    return outputs;
  }

  // Empty if the outputs pass.
  std::string Complaint(const std::vector<Array>& outputs, Precision precision) const {
    const Arithmetic arithmetic = {precision};
    const std::vector<Finding> findings =
        NumericJudge(sample_.model, arithmetic).Judge(sample_.input_sets[0], outputs).value();
    return findings.empty() ? "" : findings[0].message;
  }

 private:
  const Graph& graph() const { return sample_.model.graphs[0]; }
  const Node& node() const { return graph().nodes.back(); }

  Operand Load(int index) const {
    const Tensor& tensor = graph().tensors[index];
    if (tensor.is_constant()) return LoadConstant(tensor).value();
    if (tensor.is_variable) return {tensor, false, std::vector<double>(ElementCount(tensor.shape))};
    const auto input = std::find(graph().inputs.begin(), graph().inputs.end(), index);
    const Array& array = sample_.input_sets[0][input - graph().inputs.begin()];
    return LoadOperand(tensor, array.bytes.data(), false);
  }

  Sample sample_;
  std::vector<Array> reference_;
};

bool IsReal(const TensorFormat& format) { return IsFloat(format.type) || IsQuantized(format); }

// The largest term of the first operand that cannot be an index or a shape.
void DropTerm(std::deque<Operand>& inputs) {
  const auto data = std::find_if(inputs.begin(), inputs.end(), [](const Operand& input) {
    return IsReal(input) || input.type == kTfLiteInt8;
  });
  if (data == inputs.end() || data->values.empty()) return;
  *std::max_element(data->values.begin(), data->values.end(),
                    [](double a, double b) { return std::abs(a) < std::abs(b); }) = 0;
}

void ShiftInputZeroPoint(std::deque<Operand>& inputs) {
  const auto data = std::find_if(inputs.begin(), inputs.end(), IsReal);
  if (data == inputs.end() || BitsPerElement(data->type) != 8) return;
  for (double& value : data->values) value += data->quantization.scales[0];
}

void ShiftOutputZeroPoint(Result& result, const TensorFormat& format) {
  if (!IsQuantized(format) || BitsPerElement(format.type) != 8) return;
  for (double& value : result.values) value += format.quantization.scales[0];
}

void Truncate(Result& result, const TensorFormat& format) {
  if (!IsQuantized(format) || BitsPerElement(format.type) != 8) return;
  const double step = format.quantization.scales[0];
  for (double& value : result.values) value = step * std::floor(value / step + 1e-6);
}

template <TfLiteType kType>
void RoundTo(std::vector<double>& values) {
  for (double& value : values) value = RoundToType(kType, value);
}

template <TfLiteType kType = kTfLiteFloat16>
void HalveInputs(std::deque<Operand>& inputs) {
  for (Operand& input : inputs) {
    if (input.type == kTfLiteFloat32) RoundTo<kType>(input.values);
  }
}

template <TfLiteType kType = kTfLiteFloat16>
void HalveResult(Result& result, const TensorFormat& format) {
  if (format.type == kTfLiteFloat32) RoundTo<kType>(result.values);
}

// The ordinary cases of one node and few elements.
std::vector<NamedCase> SmallCases(TfLiteBuiltinOperator op) {
  const auto is_unfit = [](const TensorRecipe& input) {
    return input.source == Source::kFp16 || input.source == Source::kSparse ||
           ElementCount(input.shape) > 2000;
  };
  std::vector<NamedCase> cases;
  for (NamedCase& named : CasesOf(op, Level::kStandard)) {
    const std::vector<TensorRecipe>& inputs = named.definition.inputs;
    if (named.definition.extreme || std::any_of(inputs.begin(), inputs.end(), is_unfit)) continue;
    cases.push_back(std::move(named));
  }
  return cases;
}

class Bounds : public ::testing::TestWithParam<TfLiteBuiltinOperator> {
 protected:
  // The first few cases of each type, by name.
  static std::map<std::string, std::map<std::string, Trial>> TrialsByType() {
    constexpr size_t kCasesPerType = 12;
    std::map<std::string, std::map<std::string, Trial>> trials;
    for (const NamedCase& named : SmallCases(GetParam())) {
      std::map<std::string, Trial>& of_type = trials[TypeLabel(named.definition)];
      if (of_type.size() < kCasesPerType) of_type.emplace(named.name, named.definition);
    }
    return trials;
  }
};

TEST_P(Bounds, AcceptLegalArithmetic) {
  for (const auto& [type, trials] : TrialsByType()) {
    for (const auto& [name, trial] : trials) {
      const std::vector<Array>& reference = trial.reference();
      ASSERT_OK_AND_ASSIGN(const std::vector<Array> halved,
                           trial.Run({HalveInputs<>, HalveResult<>}));
      EXPECT_EQ(trial.Complaint(reference, Precision::kFp32), "") << name;
      EXPECT_EQ(trial.Complaint(reference, Precision::kFp16), "") << name;
      EXPECT_EQ(trial.Complaint(reference, Precision::kTf32), "") << name;
      ASSERT_OK_AND_ASSIGN(const std::vector<Array> brief,
                           trial.Run({HalveInputs<kTfLiteBFloat16>, HalveResult<kTfLiteBFloat16>}));
      if (brief[0].shape == reference[0].shape) {
        EXPECT_EQ(trial.Complaint(brief, Precision::kBf16), "") << name;
      }
      if (halved[0].shape != reference[0].shape) continue;  // The data decides the shape.
      EXPECT_EQ(trial.Complaint(halved, Precision::kFp16Storage), "") << name;
      EXPECT_EQ(trial.Complaint(halved, Precision::kFp16), "") << name;
    }
  }
}

bool HasArithmetic(TfLiteBuiltinOperator op) {
  const bool reads_shape_only =
      op == kTfLiteBuiltinShape || op == kTfLiteBuiltinRank || op == kTfLiteBuiltinZerosLike;
  return !reads_shape_only && !FindKernel(op)->moves_data;
}

// Where an error changes any output of a type's cases, at least half of those cases must fail.
TEST_P(Bounds, CatchSeededErrors) {
  const std::map<std::string, Deviation> errors = {
      {"a dropped term", {DropTerm}},
      {"an input zero point off by one", {ShiftInputZeroPoint}},
      {"an output zero point off by one", {nullptr, ShiftOutputZeroPoint}},
      {"truncation", {nullptr, Truncate}},
      {"fp16", {HalveInputs<>, HalveResult<>}},
  };
  for (const auto& [type, trials] : TrialsByType()) {
    int caught_in_type = 0;
    for (const auto& [error, deviation] : errors) {
      // Quantizing the input to 8 bits at run time costs more than fp16 does.
      if (type == "dynamic-range" && error == "fp16") continue;
      int changed = 0;
      int caught = 0;
      for (const auto& [name, trial] : trials) {
        const absl::StatusOr<std::vector<Array>> outputs = trial.Run(deviation);
        if (!outputs.ok() || *outputs == trial.reference()) continue;
        ++changed;
        caught += trial.Complaint(*outputs, Precision::kFp32).empty() ? 0 : 1;
      }
      // LiteRT rounds a quantized product after each factor, which hides a step in a long one.
      const bool is_loose = GetParam() == kTfLiteBuiltinReduceProd && type == "int8";
      EXPECT_GE(caught, is_loose ? std::min(changed, 1) : (changed + 1) / 2)
          << error << " in " << type;
      caught_in_type += caught;
    }
    if (HasArithmetic(GetParam()) && (type == "float32" || type == "int8")) {
      EXPECT_GT(caught_in_type, 0) << "no error applies to " << type;
    }
  }
}

TEST_P(Bounds, CatchADroppedTermInTf32AndBf16) {
  const auto trials = TrialsByType()["float32"];
  for (const Precision precision : {Precision::kTf32, Precision::kBf16}) {
    int in_fp32 = 0;
    int caught = 0;
    for (const auto& [name, trial] : trials) {
      const absl::StatusOr<std::vector<Array>> outputs = trial.Run({DropTerm});
      if (!outputs.ok() || trial.Complaint(*outputs, Precision::kFp32).empty()) continue;
      ++in_fp32;
      caught += trial.Complaint(*outputs, precision).empty() ? 0 : 1;
    }
    EXPECT_GE(2 * caught, in_fp32);
  }
}

// These pick an algorithm or repeat what the tensors say, and leave the exact result alone.
bool LeavesResultAlone(const std::string& option) {
  static const auto* const options = new std::set<std::string>{
      "asymmetric", "bias_type", "from", "index", "multiplier", "pot_scale", "to"};
  return options->count(option) > 0;
}

TEST_P(Bounds, CatchEveryIgnoredOption) {
  std::map<std::string, bool> caught;
  for (const NamedCase& named : SmallCases(GetParam())) {
    const Options& options = named.definition.options;
    for (const OptionText& option : DescribeOptions(GetParam(), options)) {
      if (LeavesResultAlone(option.name) || caught[option.name]) continue;
      const Trial trial(named.definition);
      const absl::StatusOr<std::vector<Array>> outputs =
          trial.Run({nullptr, nullptr, WithPlainField(GetParam(), options, option.name)});
      // Without the option, the operands may not even fit together.
      caught[option.name] = !outputs.ok() || !trial.Complaint(*outputs, Precision::kFp32).empty();
    }
  }
  for (const auto& [option, is_caught] : caught) EXPECT_TRUE(is_caught) << option;
}

INSTANTIATE_TEST_SUITE_P(EveryOperator, Bounds, ::testing::ValuesIn(OperatorsWithCases()),
                         [](const auto& info) { return OperatorName(info.param); });

}  // namespace
}  // namespace delcheck
