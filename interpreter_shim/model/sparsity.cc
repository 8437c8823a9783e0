// A sparse constant is a tree. Each level walks one dimension, either of the grid of blocks or
// within a block, and lists all of its coordinates (dense) or only some (compressed).
#include "interpreter_shim/model/sparsity.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

struct Axis {
  int extent = 0;
  int64_t stride = 0;  // In elements of the dense tensor.
};

absl::Status Unsound(const char* reason) { return InvalidInput("its sparsity ", reason); }

// What each level walks.
absl::StatusOr<std::vector<Axis>> LevelAxes(const Shape& shape, const Sparsity& sparsity) {
  const std::vector<int>& order = sparsity.traversal_order;
  if (shape.size() > kMaxRank || sparsity.block_map.size() > shape.size() ||
      ElementCount(shape) > kMaxMadeElements) {
    return Unsound("has too many dimensions or elements");
  }
  std::vector<int> all(shape.size() + sparsity.block_map.size());
  absl::c_iota(all, 0);
  if (sparsity.dimensions.size() != all.size() ||
      !std::is_permutation(order.begin(), order.end(), all.begin(), all.end())) {
    return Unsound("does not walk each dimension once");
  }
  const std::vector<int64_t> strides = Strides(shape);
  std::vector<Axis> axes(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) axes[i] = {shape[i], strides[i]};
  for (const int blocked : sparsity.block_map) {
    const auto level = absl::c_find(order, axes.size()) - order.begin();
    const int block = sparsity.dimensions[level].dense_size;
    if (static_cast<size_t>(blocked) >= shape.size() || block <= 0 ||
        axes[blocked].extent % block != 0) {
      return Unsound("has blocks that do not divide the shape");
    }
    const Axis whole = axes[blocked];
    axes[blocked] = {whole.extent / block, whole.stride * block};
    axes.push_back({block, whole.stride});
  }
  std::vector<Axis> levels(order.size());
  for (size_t level = 0; level < order.size(); ++level) levels[level] = axes[order[level]];
  return levels;
}

bool RowsAreSound(const SparseDimension& level, int64_t rows, int extent) {
  const std::vector<int>& segments = level.segments;
  if (segments.size() != rows + 1 || segments.front() != 0 ||
      segments.back() != level.indices.size() || !absl::c_is_sorted(segments)) {
    return false;
  }
  const auto too_long = [&](int begin, int end) { return end - begin > extent; };
  const auto in_range = [&](int index) { return index >= 0 && index < extent; };
  return absl::c_adjacent_find(segments, too_long) == segments.end() &&
         absl::c_all_of(level.indices, in_range);
}

// The dense position of each stored element, for a sparsity that is sound.
std::vector<int64_t> StoredPositions(const std::vector<Axis>& axes, const Sparsity& sparsity) {
  std::vector<int64_t> positions = {0};
  for (size_t depth = 0; depth < axes.size(); ++depth) {
    const SparseDimension& level = sparsity.dimensions[depth];
    std::vector<int64_t> children;
    for (size_t row = 0; row < positions.size(); ++row) {
      const int begin = level.compressed ? level.segments[row] : 0;
      const int end = level.compressed ? level.segments[row + 1] : level.dense_size;
      for (int i = begin; i < end; ++i) {
        children.push_back(positions[row] +
                           (level.compressed ? level.indices[i] : i) * axes[depth].stride);
      }
    }
    positions = std::move(children);
  }
  return positions;
}

// Every level dense, with the levels within a block last.
Sparsity BlockedLayout(const Shape& shape, const Shape& block) {
  Sparsity sparsity;
  for (const int size : shape) sparsity.dimensions.push_back({false, size});
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == 1) continue;
    sparsity.block_map.push_back(static_cast<int>(axis));
    sparsity.dimensions[axis].dense_size /= block[axis];
    sparsity.dimensions.push_back({false, block[axis]});
  }
  sparsity.traversal_order.resize(sparsity.dimensions.size());
  absl::c_iota(sparsity.traversal_order, 0);
  return sparsity;
}

}  // namespace

absl::StatusOr<int64_t> StoredElementCount(const Shape& shape, const Sparsity& sparsity) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Axis> axes, LevelAxes(shape, sparsity));
  int64_t count = 1;
  for (size_t depth = 0; depth < axes.size(); ++depth) {
    const SparseDimension& level = sparsity.dimensions[depth];
    const int extent = axes[depth].extent;
    if (level.compressed ? !RowsAreSound(level, count, extent) : level.dense_size != extent) {
      return Unsound("has sizes or indices that do not fit the shape");
    }
    count = level.compressed ? static_cast<int64_t>(level.indices.size()) : count * extent;
  }
  return count;
}

absl::StatusOr<Bytes> Densify(const TensorFormat& format, const Sparsity& sparsity,
                              const void* data, size_t bytes) {
  const size_t width = BitsPerElement(format.type) / 8;
  if (width == 0) {
    return absl::UnimplementedError(
        absl::StrCat("sparse ", TypeName(format.type), " is not supported"));
  }
  DELCHECK_ASSIGN_OR_RETURN(const int64_t count, StoredElementCount(format.shape, sparsity));
  if (bytes < count * width) return Unsound("lists more elements than are stored");
  Bytes dense(ByteCount(format.type, ElementCount(format.shape)));
  if (dense.empty()) return dense;  // Its outer levels may still have very many rows.
  const auto* element = static_cast<const uint8_t*>(data);
  for (const int64_t position : StoredPositions(*LevelAxes(format.shape, sparsity), sparsity)) {
    std::memcpy(&dense[position * width], element, width);
    element += width;
  }
  return dense;
}

Tensor Sparsify(const Tensor& dense, const Shape& block) {
  Sparsity sparsity = BlockedLayout(dense.shape, block);
  const absl::StatusOr<std::vector<Axis>> axes = LevelAxes(dense.shape, sparsity);
  if (!axes.ok() || dense.shape.empty() || ElementCount(dense.shape) == 0) return dense;

  const size_t width = BitsPerElement(dense.type) / 8;
  Bytes blocks;
  for (const int64_t position : StoredPositions(*axes, sparsity)) {
    const uint8_t* element = dense.data.data() + position * width;
    blocks.insert(blocks.end(), element, element + width);
  }

  SparseDimension& last = sparsity.dimensions[dense.shape.size() - 1];
  const int64_t blocks_per_row = last.dense_size;
  const int64_t block_count = ElementCount(dense.shape) / ElementCount(block);
  const size_t block_bytes = ElementCount(block) * width;
  last = {/*compressed=*/true, /*dense_size=*/0, /*segments=*/{0}};
  Bytes kept;
  for (int64_t i = 0; i < block_count; ++i) {
    const uint8_t* start = blocks.data() + i * block_bytes;
    if (std::any_of(start, start + block_bytes, [](uint8_t byte) { return byte != 0; })) {
      last.indices.push_back(static_cast<int>(i % blocks_per_row));
      kept.insert(kept.end(), start, start + block_bytes);
    }
    if ((i + 1) % blocks_per_row == 0)
      last.segments.push_back(static_cast<int>(last.indices.size()));
  }

  Tensor sparse = dense;
  sparse.data = std::make_shared<const Bytes>(std::move(kept));
  sparse.sparsity = std::move(sparsity);
  return sparse;
}

}  // namespace delcheck
