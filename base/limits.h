// Sizes past which input is refused. Each is above what real models bring.
#pragma once

#include <cstdint>

namespace delcheck {

inline constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 1;  // The most a flatbuffer holds.
inline constexpr int64_t kMaxTensorElements = (int64_t{1} << 31) - 1;
// Of a tensor that a few bytes can ask for: by a shape operand, a sparse constant or a flag.
inline constexpr int64_t kMaxMadeElements = int64_t{1} << 29;
inline constexpr int kMaxRank = 16;
inline constexpr int kMaxNodes = 1'000'000;
inline constexpr int kMaxSubgraphNesting = 64;
inline constexpr int kMaxLoopIterations = 1'000'000;

}  // namespace delcheck
