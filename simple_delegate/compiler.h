// What stands for a vendor's compiler: it unpacks a partition's constants, slowly, with a cache.
#pragma once

#include "absl/status/statusor.h"
#include "simple_delegate/fake_config.h"
#include "simple_delegate/partition.h"

namespace delcheck::fake {

// Fills `partition.constants`, and returns whether they came from the cache. A cache entry that
// is damaged or cannot be written only costs time.
absl::StatusOr<bool> CompilePartition(const FakeConfig& config, Partition& partition);

}  // namespace delcheck::fake
