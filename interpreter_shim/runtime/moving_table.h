// An array of C structs that a delegate holds pointers into, and that moves when told to.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "interpreter_shim/runtime/allocator.h"

namespace delcheck {

template <typename Row>
class MovingTable {
 public:
  MovingTable(Allocator& allocator, const BlockUse& use) : allocator_(allocator), use_(use) {}

  Row* data() const { return reinterpret_cast<Row*>(block_.get()); }
  Row& operator[](int index) const { return data()[index]; }
  int size() const { return size_; }
  int spare() const { return capacity_ - size_; }

  // To a new address, with room for `spare` more rows. False if the allocator has no room.
  [[nodiscard]] bool Move(int spare) {
    const int capacity = size_ + spare;
    Block moved = AllocateBlock(allocator_, capacity * sizeof(Row), alignof(Row), use_);
    if (moved == nullptr) return false;
    if (size_ > 0) std::memcpy(moved.get(), block_.get(), size_ * sizeof(Row));
    block_ = std::move(moved);
    capacity_ = capacity;
    return true;
  }

  // Zeroed. Needs a spare row.
  Row& Append() {
    Row* row = data() + size_++;
    std::memset(row, 0, sizeof(Row));
    return *row;
  }

  void Truncate(int size) { size_ = size; }

 private:
  Allocator& allocator_;
  BlockUse use_;
  Block block_;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace delcheck
