#include "graphs/operator_case.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "graphs/tensor_data.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

// A case with more input elements than this gets one input set.
constexpr int64_t kLargeCase = 20'000;
// Longer lists of values go into a name's digest.
constexpr size_t kMostValuesInName = 12;

bool HasData(const TensorRecipe& recipe) {
  return recipe.source != Source::kOmitted && recipe.source != Source::kAbsent &&
         recipe.source != Source::kRepeat;
}

const char* SourceTag(const TensorRecipe& recipe) {
  // Indexed by Source.
  constexpr const char* kTags[] = {"runtime",  "const",   "fp16",   "densify", "sparse",
                                   "variable", "omitted", "absent", "repeat"};
  static_assert(std::size(kTags) == static_cast<size_t>(Source::kRepeat) + 1);
  if (recipe.source == Source::kFp16 && recipe.type != kTfLiteFloat32) return "const";
  return kTags[static_cast<size_t>(recipe.source)];
}

const char* DataTag(Data::Kind kind) {
  // Indexed by Data::Kind.
  constexpr const char* kTags[] = {"", "", "exact", "given", "sweep", "among"};
  static_assert(std::size(kTags) == static_cast<size_t>(Data::Kind::kAmong) + 1);
  return kTags[static_cast<size_t>(kind)];
}

std::string ScalingTag(TfLiteType type, const Scaling& scaling) {
  if (scaling.kind == Scaling::Kind::kLeftOver) return "leftover";
  if (!WouldBeQuantized(type, scaling)) return WouldBeQuantized(type, Scaling()) ? "plain" : "";
  switch (scaling.kind) {
    case Scaling::Kind::kSymmetric:
      return "sym";
    case Scaling::Kind::kPerChannel:
      return absl::StrCat("channel", scaling.index);
    case Scaling::Kind::kBlocks:
      return absl::StrCat("blocks", scaling.index);
    case Scaling::Kind::kLikeInput:
      return scaling.index == 0 ? "same" : absl::StrCat("same", scaling.index);
    case Scaling::Kind::kGiven:
      return absl::StrCat("s", scaling.scale, "z", scaling.zero_point);
    default:
      return scaling.scale == 1 ? "" : absl::StrCat("stretch", scaling.scale);
  }
}

std::string JoinTags(std::vector<std::string> tags) {
  tags.erase(std::remove(tags.begin(), tags.end(), ""), tags.end());
  return absl::StrJoin(tags, ":");
}

// Axes, sizes and the like go by their values instead of their shape: "axes=1_2".
bool IsNamedByValues(const TensorRecipe& recipe) {
  const size_t count = recipe.data.values.size();
  return recipe.type == kTfLiteInt32 && !WouldBeQuantized(recipe.type, recipe.scaling) &&
         recipe.data.kind == Data::Kind::kGiven && count <= kMostValuesInName &&
         count == ElementCount(recipe.shape);
}

std::string InputText(const TensorRecipe& recipe, const std::string& usual_type) {
  if (!HasData(recipe)) return SourceTag(recipe);
  const bool is_vector = recipe.shape.size() == 1;
  if (IsNamedByValues(recipe)) {
    const std::vector<int> values(recipe.data.values.begin(), recipe.data.values.end());
    return JoinTags({values.empty() ? "none" : absl::StrJoin(values, "_"),
                     is_vector ? "" : ShapeText(recipe.shape),
                     recipe.source == Source::kConstant ? "" : SourceTag(recipe)});
  }
  // An int32 vector always names its type, or its length would read as a value.
  const bool names_type =
      TypeName(recipe.type) != usual_type || (recipe.type == kTfLiteInt32 && is_vector);
  return JoinTags({ShapeText(recipe.shape), names_type ? TypeName(recipe.type) : "",
                   recipe.source == Source::kRuntime ? "" : SourceTag(recipe),
                   recipe.sparse_block.empty() ? "" : "block" + ShapeText(recipe.sparse_block),
                   DataTag(recipe.data.kind), ScalingTag(recipe.type, recipe.scaling)});
}

std::string OutputText(const OutputRecipe& recipe, const std::string& usual_type) {
  return JoinTags({TypeName(recipe.type) == usual_type ? "" : TypeName(recipe.type),
                   ScalingTag(recipe.type, recipe.scaling)});
}

// Ranges, densities and long lists would make a name unreadable, so a digest stands for them.
// Empty if all the data is the default.
std::string DataDigest(const std::vector<TensorRecipe>& inputs) {
  const Data usual;
  std::string particulars;
  for (const TensorRecipe& input : inputs) {
    const Data& data = input.data;
    const bool is_usual = data.kind == usual.kind && data.lowest == usual.lowest &&
                          data.highest == usual.highest && data.density == usual.density;
    if (is_usual || !HasData(input) || IsNamedByValues(input)) continue;
    absl::StrAppendFormat(&particulars, "%s %d %.9g %.9g %g", input.name,
                          static_cast<int>(data.kind), data.lowest, data.highest, data.density);
    for (const double value : data.values) absl::StrAppendFormat(&particulars, " %.9g", value);
  }
  if (particulars.empty()) return "";
  return absl::StrFormat("%05x", Random(0, particulars).Next() >> 44);
}

void AppendOutputs(const std::vector<OutputRecipe>& outputs, const std::string& usual_type,
                   std::vector<std::string>& fields) {
  if (outputs.size() != 1) fields.push_back(absl::StrCat("outputs=", outputs.size()));
  std::string previous;
  for (size_t i = 0; i < outputs.size(); ++i) {
    // An output that is not named is like the one before it.
    const std::string text = OutputText(outputs[i], usual_type);
    if (text == previous) continue;
    fields.push_back(
        absl::StrCat("out", i == 0 ? "" : absl::StrCat(i), "=", text.empty() ? usual_type : text));
    previous = text;
  }
}

int InputSetCount(const OperatorCase& operator_case) {
  int64_t elements = 0;
  bool varies = false;
  for (const TensorRecipe& input : operator_case.inputs) {
    if (HasData(input)) elements += ElementCount(input.shape);
    const bool is_random =
        input.data.kind != Data::Kind::kGiven && input.data.kind != Data::Kind::kEveryCode;
    varies |= (input.source == Source::kRuntime && is_random) || input.source == Source::kVariable;
  }
  return varies && elements <= kLargeCase ? 2 : 1;
}

absl::StatusOr<Sample> Build(const OperatorCase& operator_case, Random random,
                             decltype(&GraphBuilder::AddNode) add_node) {
  GraphBuilder builder(random, InputSetCount(operator_case));
  std::vector<int> inputs;
  for (const TensorRecipe& input : operator_case.inputs) {
    if (input.source != Source::kAbsent) inputs.push_back(builder.AddTensor(input, inputs));
  }
  const std::vector<int> outputs =
      (builder.*add_node)(operator_case.op, operator_case.options, inputs, operator_case.outputs);
  return std::move(builder).Finish(outputs);
}

}  // namespace

std::string CaseName(const OperatorCase& operator_case) {
  const std::string label = TypeLabel(operator_case);
  const std::string usual_type = label == "dynamic-range" ? "float32" : label;
  std::vector<std::string> fields;
  for (const TensorRecipe& input : operator_case.inputs) {
    if (input.source == Source::kAbsent) continue;
    fields.push_back(absl::StrCat(input.name, "=", InputText(input, usual_type)));
  }
  for (const OptionText& option : DescribeOptions(operator_case.op, operator_case.options)) {
    fields.push_back(absl::StrCat(option.name, "=", option.value));
  }
  AppendOutputs(operator_case.outputs, usual_type, fields);
  const std::string digest = DataDigest(operator_case.inputs);
  if (!digest.empty()) fields.push_back("data=" + digest);
  if (operator_case.extreme) fields.emplace_back("tier=extreme");
  return absl::StrCat(OperatorName(operator_case.op), "/", label, "/", absl::StrJoin(fields, ","));
}

std::string TypeLabel(const OperatorCase& operator_case) {
  Call call = {operator_case.op};
  std::deque<Operand> operands;
  for (const TensorRecipe& input : operator_case.inputs) {
    if (!HasData(input)) {
      const bool repeats = input.source == Source::kRepeat && !call.inputs.empty();
      call.inputs.push_back(repeats ? call.inputs.front() : nullptr);
      continue;
    }
    Operand& operand = operands.emplace_back();
    operand.type = input.type;
    if (WouldBeQuantized(input.type, input.scaling)) operand.quantization = {{1}, {0}};
    call.inputs.push_back(&operand);
  }
  for (const OutputRecipe& output : operator_case.outputs) call.outputs.push_back({output.type});
  return TypeLabel(call);
}

absl::StatusOr<Sample> BuildSample(const OperatorCase& operator_case, uint64_t seed) {
  return Build(operator_case, Random(seed, CaseName(operator_case)), &GraphBuilder::AddNode);
}

absl::StatusOr<Sample> BuildSample(const NamedCase& named, uint64_t seed) {
  return Build(named.definition, Random(seed, named.name), &GraphBuilder::AddLastNode);
}

void CaseList::Add(Level level, const Options& options, std::vector<TensorRecipe> inputs,
                   std::vector<OutputRecipe> outputs) {
  if (level > level_) return;
  cases_.push_back({op_, options, std::move(inputs), std::move(outputs), level});
}

void CaseList::AddExtreme(Level level, const Options& options, std::vector<TensorRecipe> inputs,
                          std::vector<OutputRecipe> outputs) {
  if (level > level_) return;
  Add(level, options, std::move(inputs), std::move(outputs));
  cases_.back().extreme = true;
}

}  // namespace delcheck
