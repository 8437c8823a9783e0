// The memory behind a fake's buffer handles.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/model/array.h"

namespace delcheck::fake {

// Locked, because interpreters on different threads may share one delegate.
class DeviceBuffers {
 public:
  TfLiteBufferHandle Allocate() {
    const std::lock_guard lock(mutex_);
    while (buffers_.count(next_) > 0) ++next_;
    buffers_[next_];
    return next_++;
  }

  // Also accepts a handle that the application made up.
  void Write(TfLiteBufferHandle handle, Bytes bytes) {
    const std::lock_guard lock(mutex_);
    buffers_[handle] = std::move(bytes);
  }

  std::optional<Bytes> Read(TfLiteBufferHandle handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = buffers_.find(handle);
    if (found == buffers_.end()) return std::nullopt;
    return found->second;
  }

  void Free(TfLiteBufferHandle handle) {
    const std::lock_guard lock(mutex_);
    buffers_.erase(handle);
  }

  int size() const {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(buffers_.size());
  }

 private:
  mutable std::mutex mutex_;
  std::map<TfLiteBufferHandle, Bytes> buffers_;
  TfLiteBufferHandle next_ = 0;
};

}  // namespace delcheck::fake
