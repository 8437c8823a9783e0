// Bytes that never change, shared by all copies: on the heap, or a part of a mapped file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/bytes.h"

namespace delcheck {

struct MappedFile {
  std::string path;  // Opens this very file, in any of the user's processes, while it is mapped.
  const uint8_t* start = nullptr;
};

class Buffer {
 public:
  using value_type = uint8_t;
  using const_iterator = const uint8_t*;

  // Null, which an empty one is not.
  Buffer() = default;
  Buffer(std::nullptr_t) {}  // NOLINT(google-explicit-constructor)

  template <typename Vector>
  Buffer(std::shared_ptr<Vector> bytes)  // NOLINT(google-explicit-constructor)
      : data_(bytes ? bytes->data() : nullptr),
        size_(bytes ? bytes->size() : 0),
        owner_(std::move(bytes)) {}

  explicit Buffer(Bytes bytes) : Buffer(std::make_shared<const Bytes>(std::move(bytes))) {}

  // Of memory that outlives it.
  static Buffer View(const void* data, size_t size);

  // A large file is mapped, and any other is read. An error starts with the path.
  static absl::StatusOr<Buffer> Open(const std::string& path);

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const uint8_t* begin() const { return data_; }
  const uint8_t* end() const { return data_ + size_; }
  uint8_t operator[](size_t i) const { return data_[i]; }
  Bytes Copy() const { return {begin(), end()}; }

  bool Holds(uint64_t offset, uint64_t size) const {
    return offset <= size_ && size <= size_ - offset;
  }
  Buffer Slice(size_t offset, size_t size) const;

  // Null unless it is mapped.
  const MappedFile* file() const { return file_; }

  // Gives the pages of a mapped file back, until they are read again.
  void Evict() const;

  // Whether they are the same memory.
  bool operator==(const Buffer& other) const {
    return data_ == other.data_ && size_ == other.size_ && !owner_ == !other.owner_;
  }
  bool operator!=(const Buffer& other) const { return !(*this == other); }
  bool operator<(const Buffer& other) const {
    return std::pair(data_, size_) < std::pair(other.data_, other.size_);
  }

 private:
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
  std::shared_ptr<const void> owner_;
  const MappedFile* file_ = nullptr;
};

}  // namespace delcheck
