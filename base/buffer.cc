#include "base/buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

// Below this, copies cost little, and the watcher can fence each constant.
constexpr int64_t kLeastMappedBytes = 32 << 20;

size_t PageBytes() { return sysconf(_SC_PAGESIZE); }

struct Mapping : MappedFile {
  ~Mapping() {
    if (length > 0) munmap(const_cast<uint8_t*>(start), length);
  }

  Descriptor descriptor;
  size_t length = 0;
};

}  // namespace

Buffer Buffer::View(const void* data, size_t size) {
  static const auto* const nobody = new std::shared_ptr<const void>(std::make_shared<int>());
  Buffer view;
  view.data_ = static_cast<const uint8_t*>(data);
  view.size_ = size;
  view.owner_ = *nobody;
  return view;
}

absl::StatusOr<Buffer> Buffer::Open(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) ||
      facts.st_size < kLeastMappedBytes) {
    DELCHECK_ASSIGN_OR_RETURN(Bytes bytes, ReadFile(path));
    return Buffer(std::move(bytes));
  }
  const auto failure = [&path] {
    return InvalidInput(path, ": cannot read: ", std::strerror(errno));
  };
  auto mapping = std::make_shared<Mapping>();
  mapping->descriptor = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const int file = mapping->descriptor.get();
  if (file < 0 || fstat(file, &facts) != 0) return failure();

  // A page of zeros follows, since kernels read a little past a tensor.
  const size_t length = facts.st_size + PageBytes();
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return failure();
  mapping->start = static_cast<const uint8_t*>(start);
  mapping->length = length;
  if (mmap(start, facts.st_size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)
    return failure();
  mapping->path = absl::StrCat("/proc/", getpid(), "/fd/", file);

  Buffer buffer = View(start, facts.st_size);
  buffer.file_ = mapping.get();
  buffer.owner_ = std::move(mapping);
  return buffer;
}

Buffer Buffer::Slice(size_t offset, size_t size) const {
  Buffer part = *this;
  part.data_ += offset;
  part.size_ = size;
  return part;
}

void Buffer::Evict() const {
  if (file_ == nullptr) return;
  const size_t before = (data_ - file_->start) % PageBytes();
  madvise(const_cast<uint8_t*>(data_ - before), before + size_, MADV_DONTNEED);
}

}  // namespace delcheck
