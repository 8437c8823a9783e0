// Kernels compute with real numbers only. So a complex64 tensor is taken for float32 pairs along
// one more axis, and a string for an int32 that stands for it in this process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Numeric, complex64 or string.
bool HasValues(TfLiteType type);

// Other types stay as they are. Corrupt strings give no bytes.
TensorFormat AsNumbers(TensorFormat format);
Array AsNumbers(Array array);

// A string tensor's bytes are a count, the offset of each string and of the end, and the strings.
// Nothing unless they hold just `count`.
std::optional<std::vector<std::string>> StringsIn(const Buffer& bytes, int64_t count);
Bytes PackStrings(const std::vector<std::string>& strings);

// From the numbers that AsNumbers gave. 0 is the empty string.
Bytes PackStrings(const std::vector<double>& numbers);

}  // namespace delcheck
