#include "interpreter_shim/model/as_numbers.h"

#include <cstring>
#include <map>
#include <mutex>

#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

struct KnownStrings {
  std::mutex mutex;
  std::map<std::string, int> numbers = {{"", 0}};
  std::vector<std::string> strings = {""};
};

KnownStrings& Known() {
  static auto* const known = new KnownStrings;
  return *known;
}

std::vector<double> NumbersOf(const std::vector<std::string>& strings) {
  KnownStrings& known = Known();
  const std::lock_guard lock(known.mutex);
  std::vector<double> numbers;
  for (const std::string& text : strings) {
    const auto [entry, is_new] = known.numbers.emplace(text, known.strings.size());
    if (is_new) known.strings.push_back(text);
    numbers.push_back(entry->second);
  }
  return numbers;
}

}  // namespace

bool HasValues(TfLiteType type) {
  return IsNumeric(type) || type == kTfLiteComplex64 || type == kTfLiteString;
}

TensorFormat AsNumbers(TensorFormat format) {
  if (format.type == kTfLiteString) return {kTfLiteInt32, std::move(format.shape)};
  if (format.type != kTfLiteComplex64) return format;
  format.shape.push_back(2);
  return {kTfLiteFloat32, std::move(format.shape)};
}

Array AsNumbers(Array array) {
  const TensorFormat format = AsNumbers(TensorFormat{array.type, array.shape});
  if (array.type != kTfLiteString) return {format.type, format.shape, std::move(array.bytes)};
  const auto strings = StringsIn(Buffer(std::move(array.bytes)), ElementCount(array.shape));
  return MakeArray(format.type, format.shape,
                   NumbersOf(strings.value_or(std::vector<std::string>())));
}

std::optional<std::vector<std::string>> StringsIn(const Buffer& bytes, int64_t count) {
  std::vector<std::string> strings;
  if (count == 0) return strings;
  if (!bytes.Holds(0, (count + 2) * sizeof(int32_t))) return std::nullopt;
  const std::vector<double> header = ToNumbers(kTfLiteInt32, bytes.data(), count + 2);
  if (header[0] != static_cast<double>(count)) return std::nullopt;
  for (int64_t i = 1; i <= count; ++i) {
    const auto begin = static_cast<int64_t>(header[i]);
    const auto end = static_cast<int64_t>(header[i + 1]);
    if (!bytes.Holds(begin, end - begin)) return std::nullopt;
    strings.emplace_back(bytes.data() + begin, bytes.data() + end);
  }
  return strings;
}

Bytes PackStrings(const std::vector<std::string>& strings) {
  const auto count = static_cast<double>(strings.size());
  std::vector<double> header = {count, (count + 2) * sizeof(int32_t)};
  for (const std::string& text : strings)
    header.push_back(header.back() + static_cast<double>(text.size()));
  Bytes bytes = MakeArray(kTfLiteInt32, {}, header).bytes;
  for (const std::string& text : strings) bytes.insert(bytes.end(), text.begin(), text.end());
  return bytes;
}

Bytes PackStrings(const std::vector<double>& numbers) {
  KnownStrings& known = Known();
  const std::lock_guard lock(known.mutex);
  std::vector<std::string> strings;
  strings.reserve(numbers.size());
  for (const double number : numbers)
    strings.push_back(known.strings.at(static_cast<size_t>(number)));
  return PackStrings(strings);
}

}  // namespace delcheck
