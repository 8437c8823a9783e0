// Runs of pages with a guard on either side. They are kept for reuse, because mapping and first
// touching one costs several times as much as changing its protection.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "interpreter_shim/runtime/allocator.h"

namespace delcheck {

size_t PageBytes();

struct Pages {
  char* begin = nullptr;
  char* end = nullptr;
  bool is_open = false;  // All of them can be read and written.

  // The block that they hold, or held last.
  BlockUse use;
  char* block = nullptr;
  size_t bytes = 0;
  bool is_retired = false;
  bool is_output = false;  // Of the kernel that ran last on it.

  // `access` is PROT_NONE, PROT_READ and so on. `from` and `to` lie on page boundaries.
  void Protect(int access, char* from, char* to);
  void Protect(int access) { Protect(access, begin, end); }
};

class PagePool {
 public:
  static PagePool& OfThisProcess();

  // Open, and at least this large. Null if the process can spare no more mappings.
  Pages* Take(size_t bytes);
  // They keep their protection until they are taken again.
  void Return(Pages* pages);

  // The pages that hold this address, in themselves or in a guard. Safe in a signal handler.
  const Pages* Around(const void* address) const;

 private:
  struct Shelf {
    std::vector<Pages*> open;
    std::deque<Pages*> closed;
  };

  PagePool();
  Pages* Map(size_t bytes);

  std::mutex mutex_;
  std::vector<Pages> all_;           // Never moves.
  std::map<size_t, Shelf> shelves_;  // By size.
};

}  // namespace delcheck
