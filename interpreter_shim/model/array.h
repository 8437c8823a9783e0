#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/model/shape.h"

namespace delcheck {

// A tensor's contents as they are stored: an input to feed, or an output that was read.
struct Array {
  TfLiteType type = kTfLiteNoType;
  Shape shape;
  Bytes bytes;
};

bool operator==(const Array& a, const Array& b);

Array MakeArray(TfLiteType type, Shape shape, const std::vector<double>& numbers);

// The stored numbers, not dequantized.
std::vector<double> ToNumbers(const Array& array);

}  // namespace delcheck
