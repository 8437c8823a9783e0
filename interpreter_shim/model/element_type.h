// Facts about element types, and conversion between stored elements and doubles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/abi/tensor.h"

namespace delcheck {

// "float32", "int8", "bool", ... as NumPy spells them.
std::string TypeName(TfLiteType type);
std::optional<TfLiteType> ParseTypeName(const std::string& name);

// 0 for types whose elements have no fixed size (string, resource, variant).
int BitsPerElement(TfLiteType type);

// Types narrower than a byte are packed, and the count rounds up over the whole tensor.
size_t ByteCount(TfLiteType type, int64_t elements);

bool IsFloat(TfLiteType type);
bool IsInteger(TfLiteType type);  // Not bool.

// Whether ToNumbers and FromNumbers handle the type: floats, integers and bool.
bool IsNumeric(TfLiteType type);

struct Range {
  double lowest = 0;
  double highest = 0;
};

// The finite values that a numeric type holds.
Range RangeOf(TfLiteType type);

// The nearest value of a numeric type. Floats round ties to even and overflow to infinity;
// integers round ties away from zero and saturate.
double RoundToType(TfLiteType type, double value);

// The stored numbers, not dequantized. `data` need not be aligned.
std::vector<double> ToNumbers(TfLiteType type, const void* data, int64_t count);

// Writes ByteCount(type, numbers.size()) bytes, rounding as RoundToType does.
void FromNumbers(TfLiteType type, const std::vector<double>& numbers, void* data);

}  // namespace delcheck
