#pragma once

#include <cstdint>
#include <vector>

namespace delcheck {

using Bytes = std::vector<uint8_t>;

}  // namespace delcheck
