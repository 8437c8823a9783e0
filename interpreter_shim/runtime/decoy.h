// Some delegates take `context->impl_` for the real runtime's Subgraph, of 888 bytes. The shim
// points it at a decoy.
#pragma once

#include <cstddef>

namespace delcheck {

inline constexpr size_t kDecoyBytes = 1024;

// XNNPACK reads the subgraph's index, an int whose offset changed after LiteRT 2.1. Ascending.
inline constexpr size_t kDecoyIndexOffsets[] = {0x248, 0x250};

}  // namespace delcheck
