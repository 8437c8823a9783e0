#include "interpreter_shim/model/array.h"

#include <algorithm>
#include <utility>

#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {

bool operator==(const Array& a, const Array& b) {
  return a.type == b.type && a.shape == b.shape && a.bytes == b.bytes;
}

Array MakeArray(TfLiteType type, Shape shape, const std::vector<double>& numbers) {
  Bytes bytes(ByteCount(type, static_cast<int64_t>(numbers.size())));
  FromNumbers(type, numbers, bytes.data());
  return {type, std::move(shape), std::move(bytes)};
}

std::vector<double> ToNumbers(const Array& array) {
  if (!IsNumeric(array.type))
    return HasValues(array.type) ? ToNumbers(AsNumbers(array)) : std::vector<double>();
  const auto stored = static_cast<int64_t>(array.bytes.size() * 8 / BitsPerElement(array.type));
  return ToNumbers(array.type, array.bytes.data(),
                   std::clamp<int64_t>(ElementCount(array.shape), 0, stored));
}

}  // namespace delcheck
