// Shares whole objects between tensors, for memory that has no offsets: GPU buffers and textures.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/memory/strategies.h"
#include "interpreter_shim/model/shape.h"

namespace delcheck {

// As UsageRecord, for an object that only tensors of one shape, such as a BHWC, can share.
struct ShapeUsageRecord {
  Shape size;
  int first = 0;
  int last = 0;
};

// Objects are numbered in order of first use.
template <typename Size>
struct ObjectAssignment {
  std::vector<size_t> object_ids;  // One for each record.
  std::vector<Size> object_sizes;
};

// Refuses kGreedyBySize and kBest, which assign offsets.
absl::StatusOr<ObjectAssignment<size_t>> AssignObjectsToTensors(
    const std::vector<UsageRecord>& records, MemoryStrategy strategy);

// Takes kNaive and kEquality only, because one shape is not larger than another.
absl::StatusOr<ObjectAssignment<Shape>> AssignObjectsToTensors(
    const std::vector<ShapeUsageRecord>& records, MemoryStrategy strategy);

// Lays the objects end to end.
OffsetAssignment ObjectsToOffsets(const ObjectAssignment<size_t>& objects);

}  // namespace delcheck
