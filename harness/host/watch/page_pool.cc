#include "harness/host/watch/page_pool.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace delcheck {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;

// Wide enough that a stride of a whole row still lands in it, and a multiple of any page size.
constexpr size_t kGuardBytes = 64 << 10;

// Each run takes up to three of the 65,530 mappings that Linux allows a process.
constexpr size_t kMaxRuns = 8192;

// A larger run gives its memory back while it waits.
constexpr size_t kMaxResidentBytes = 1 << 20;

// Does nothing unless the program was built with it, or it is preloaded for a delegate.
void TellLeakSanitizer(const void* root, size_t bytes) {
  static void* const tell = dlsym(RTLD_DEFAULT, "__lsan_register_root_region");
  if (tell != nullptr) reinterpret_cast<void (*)(const void*, size_t)>(tell)(root, bytes);
}

size_t SizeClass(size_t bytes) {
  size_t size = PageBytes();
  while (size < bytes) size *= 2;
  return size;
}

}  // namespace

size_t PageBytes() {
  static const size_t bytes = sysconf(_SC_PAGESIZE);
  return bytes;
}

void Pages::Protect(int access, char* from, char* to) {
  const bool changed = mprotect(from, to - from, access) == 0;
  is_open = changed && access == kOpen && from == begin && to == end;
}

PagePool& PagePool::OfThisProcess() {
  static auto* const pool = new PagePool;
  return *pool;
}

PagePool::PagePool() { all_.reserve(kMaxRuns); }

Pages* PagePool::Take(size_t bytes) {
  const size_t size = SizeClass(bytes);
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelves_[size];
  Pages* pages = nullptr;
  if (!shelf.open.empty()) {
    pages = shelf.open.back();
    shelf.open.pop_back();
    return pages;
  }
  if (shelf.closed.empty()) {
    pages = Map(size);
  } else {
    pages = shelf.closed.front();
    shelf.closed.pop_front();
  }
  if (pages == nullptr) return nullptr;
  pages->Protect(kOpen);
  return pages->is_open ? pages : nullptr;
}

void PagePool::Return(Pages* pages) {
  const size_t size = pages->end - pages->begin;
  if (size > kMaxResidentBytes) madvise(pages->begin, size, MADV_DONTNEED);
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelves_[size];
  pages->is_open ? shelf.open.push_back(pages) : shelf.closed.push_back(pages);
}

const Pages* PagePool::Around(const void* address) const {
  for (const Pages& pages : all_) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) -
                             reinterpret_cast<uintptr_t>(pages.begin - kGuardBytes);
    if (offset < (pages.end - pages.begin) + 2 * kGuardBytes) return &pages;
  }
  return nullptr;
}

Pages* PagePool::Map(size_t bytes) {
  if (all_.size() == kMaxRuns) return nullptr;
  void* mapped =
      mmap(nullptr, bytes + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  Pages& pages = all_.emplace_back();
  pages.begin = static_cast<char*>(mapped) + kGuardBytes;
  pages.end = pages.begin + bytes;
  // With a flag that its guards lack, the kernel need not merge and split the mapping each time
  // that it is closed and opened.
  madvise(pages.begin, bytes, MADV_DONTDUMP);
  // If the process exits during a case, what the tensors point to must not look leaked.
  TellLeakSanitizer(pages.begin, bytes);
  return &pages;
}

}  // namespace delcheck
