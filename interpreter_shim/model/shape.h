#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace delcheck {

// Outermost dimension first. Empty for a scalar.
using Shape = std::vector<int>;

// Saturates at INT64_MAX, so that a size limit can be tested on any shape.
int64_t ElementCount(const Shape& shape);

// Row-major distance, in elements, between neighbours along each dimension.
std::vector<int64_t> Strides(const Shape& shape);

// The coordinates of a row-major position.
std::vector<int> Coordinates(const Shape& shape, int64_t position);

// "1x5x7x3", or "scalar".
std::string ShapeText(const Shape& shape);

}  // namespace delcheck
