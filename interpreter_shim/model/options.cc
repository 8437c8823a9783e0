#include "interpreter_shim/model/options.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <new>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/digest.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/option_table.h"

namespace delcheck {
namespace {

// A later runtime adds fields at the end of a struct, and its delegates read them. Zero is what
// they hold for a file that does not set them.
constexpr size_t kRoomToGrow = 64;

template <typename T>
T LoadMember(const void* params, size_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(params) + offset, sizeof(T));
  return value;
}

template <typename T>
void StoreMember(void* params, size_t offset, T value) {
  std::memcpy(static_cast<char*>(params) + offset, &value, sizeof(T));
}

bool IsPointer(const OptionField& field) {
  return field.kind == OptionKind::kString || field.kind == OptionKind::kFloatList ||
         field.kind == OptionKind::kBytes;
}

bool IsNull(const OptionField& field, const void* params) {
  return LoadMember<const void*>(params, field.offset) == nullptr;
}

// The bytes that a pointer field points at.
std::string Pointee(const OptionField& field, const void* params) {
  const auto* start = LoadMember<const char*>(params, field.offset);
  if (start == nullptr) return "";
  if (field.kind == OptionKind::kString) return start;
  if (field.kind == OptionKind::kBytes)
    return {start, LoadMember<size_t>(params, field.length_offset)};
  return {start, std::max(LoadMember<int>(params, field.length_offset), 0) * sizeof(float)};
}

void PointAt(const OptionField& field, const std::string& pointee, void* params) {
  StoreMember(params, field.offset, pointee.c_str());
  if (field.kind == OptionKind::kBytes) StoreMember(params, field.length_offset, pointee.size());
  if (field.kind == OptionKind::kFloatList) {
    StoreMember(params, field.length_offset, static_cast<int>(pointee.size() / sizeof(float)));
  }
}

OptionValue LoadValue(const OptionField& field, const void* params) {
  OptionValue value;
  switch (field.kind) {
    case OptionKind::kFlag:
      value.number = LoadMember<uint8_t>(params, field.offset) != 0 ? 1 : 0;
      break;
    case OptionKind::kInt:
    case OptionKind::kSeed:
    case OptionKind::kChoice:
      value.number = LoadMember<int>(params, field.offset);
      break;
    case OptionKind::kFloat:
      value.number = LoadMember<float>(params, field.offset);
      break;
    case OptionKind::kIntList:
      value.list = ToNumbers(
          kTfLiteInt32, static_cast<const char*>(params) + field.offset,
          std::clamp(LoadMember<int>(params, field.length_offset), 0, kMaxOptionListLength));
      break;
    case OptionKind::kFloatList:
      value.list = ToNumbers(kTfLiteFloat32, LoadMember<const float*>(params, field.offset),
                             LoadMember<int>(params, field.length_offset));
      break;
    case OptionKind::kString:
    case OptionKind::kBytes:
      if (!IsNull(field, params)) value.text = Pointee(field, params);
      break;
  }
  return value;
}

// A pointer field is left pointing into `pointee`.
void StoreValue(const OptionField& field, const OptionValue& value, void* params,
                std::string& pointee) {
  switch (field.kind) {
    case OptionKind::kFlag:
      StoreMember(params, field.offset, value.number != 0);
      break;
    case OptionKind::kInt:
    case OptionKind::kSeed:
    case OptionKind::kChoice:
      StoreMember(params, field.offset, static_cast<int>(value.number));
      break;
    case OptionKind::kFloat:
      StoreMember(params, field.offset, static_cast<float>(value.number));
      break;
    case OptionKind::kIntList:
      FromNumbers(kTfLiteInt32, value.list, static_cast<char*>(params) + field.offset);
      StoreMember(params, field.length_offset, static_cast<int>(value.list.size()));
      break;
    case OptionKind::kFloatList:
      pointee.resize(value.list.size() * sizeof(float));
      FromNumbers(kTfLiteFloat32, value.list, pointee.data());
      PointAt(field, pointee, params);
      break;
    case OptionKind::kString:
    case OptionKind::kBytes:
      if (!value.text) break;
      pointee = *value.text;
      PointAt(field, pointee, params);
      break;
  }
}

OptionValue PlainValue(const OptionField& field) { return {static_cast<double>(field.plain)}; }

bool IsPlain(const OptionField& field, const OptionValue& value) {
  // An enum that was left at 0, where 0 is none of its choices, says nothing.
  const bool unset =
      field.kind == OptionKind::kChoice && value.number == 0 && !FileCode(field.choices, 0);
  return unset ||
         (value.number == field.plain && value.list.empty() && value.text.value_or("").empty());
}

// The fewest digits that read back as the same float.
std::string FloatText(double number) {
  std::array<char, 32> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), static_cast<float>(number)).ptr;
  return {digits.data(), end};
}

std::string IntText(double number) { return absl::StrCat(static_cast<int>(number)); }

std::string ListText(const std::vector<double>& list, std::string (*item_text)(double)) {
  return absl::StrJoin(list, "x", [&](std::string* out, double item) { *out += item_text(item); });
}

std::string WordText(std::string text) {
  std::replace_if(text.begin(), text.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return text;
}

std::string ValueText(const OptionField& field, const OptionValue& value) {
  switch (field.kind) {
    case OptionKind::kChoice: {
      const std::optional<int8_t> code = FileCode(field.choices, static_cast<int>(value.number));
      return code ? field.choices[*code].name : IntText(value.number);
    }
    case OptionKind::kFloat:
      return FloatText(value.number);
    case OptionKind::kIntList:
      return ListText(value.list, IntText);
    case OptionKind::kFloatList:
      return ListText(value.list, FloatText);
    case OptionKind::kString:
      return WordText(value.text.value_or(""));
    case OptionKind::kBytes:
      return Digest(value.text.value_or("")).substr(0, 5);
    default:
      return IntText(value.number);
  }
}

}  // namespace

Options::Options(const TfLiteVarHandleParams& params)
    : Options(FromBuiltinData(kTfLiteBuiltinVarHandle, &params)) {}

Options Options::OfComposite(const std::string& name, int decomposition,
                             const std::string& attributes, int version) {
  const TfLiteStablehloCompositeParams params = {
      name.c_str(), decomposition, version, reinterpret_cast<const uint8_t*>(attributes.data()),
      attributes.size()};
  return FromBuiltinData(kTfLiteBuiltinStablehloComposite, &params);
}

Options Options::FromBuiltinData(TfLiteBuiltinOperator op, const void* builtin_data) {
  Options options;
  const OptionLayout& layout = LayoutOf(op);
  if (builtin_data != nullptr) std::memcpy(options.bytes_.data(), builtin_data, layout.struct_size);
  for (const OptionField& field : layout.fields) {
    if (!IsPointer(field)) continue;
    options.strings_.push_back(Pointee(field, options.bytes_.data()));
    if (!IsNull(field, options.bytes_.data())) StoreMember(options.bytes_.data(), field.offset, "");
  }
  return options;
}

void* Options::NewBuiltinData(TfLiteBuiltinOperator op) const {
  const OptionLayout& layout = LayoutOf(op);
  if (layout.struct_size == 0) return nullptr;
  void* params = std::calloc(1, layout.struct_size + kRoomToGrow);
  if (params == nullptr) throw std::bad_alloc();
  std::memcpy(params, bytes_.data(), layout.struct_size);
  auto pointee = strings_.begin();
  for (const OptionField& field : layout.fields) {
    if (!IsPointer(field) || pointee == strings_.end()) continue;
    if (!IsNull(field, params)) PointAt(field, *pointee, params);
    ++pointee;
  }
  return params;
}

std::vector<OptionValue> OptionValues(TfLiteBuiltinOperator op, const Options& options) {
  const std::unique_ptr<void, void (*)(void*)> params(options.NewBuiltinData(op), std::free);
  std::vector<OptionValue> values;
  for (const OptionField& field : LayoutOf(op).fields)
    values.push_back(LoadValue(field, params.get()));
  return values;
}

Options OptionsFromValues(TfLiteBuiltinOperator op, const std::vector<OptionValue>& values) {
  const OptionLayout& layout = LayoutOf(op);
  std::vector<char> params(layout.struct_size);
  std::vector<std::string> pointees(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    StoreValue(layout.fields[i], values[i], params.data(), pointees[i]);
  }
  return Options::FromBuiltinData(op, params.data());
}

Options PlainOptions(TfLiteBuiltinOperator op) {
  std::vector<OptionValue> values;
  for (const OptionField& field : LayoutOf(op).fields) values.push_back(PlainValue(field));
  return OptionsFromValues(op, values);
}

std::vector<OptionText> DescribeOptions(TfLiteBuiltinOperator op, const Options& options) {
  const std::vector<OptionField>& fields = LayoutOf(op).fields;
  const std::vector<OptionValue> values = OptionValues(op, options);
  std::vector<OptionText> texts;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (IsPlain(fields[i], values[i])) continue;
    texts.push_back({fields[i].name, ValueText(fields[i], values[i])});
  }
  return texts;
}

Options WithPlainField(TfLiteBuiltinOperator op, const Options& options, const std::string& name) {
  const std::vector<OptionField>& fields = LayoutOf(op).fields;
  std::vector<OptionValue> values = OptionValues(op, options);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (name == fields[i].name) values[i] = PlainValue(fields[i]);
  }
  return OptionsFromValues(op, values);
}

}  // namespace delcheck
