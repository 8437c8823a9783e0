// Sizes past which input is refused. Each is above what real models bring.
#pragma once

#include <cstdint>

namespace delcheck {

inline constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 1;  // The most a flatbuffer holds.
inline constexpr int64_t kMaxTensorElements = (int64_t{1} << 31) - 1;
inline constexpr int kMaxRank = 16;
inline constexpr int kMaxNodes = 1'000'000;
inline constexpr int kMaxSubgraphNesting = 64;
inline constexpr int kMaxLoopIterations = 1'000'000;

}  // namespace delcheck
