#include "base/parallel.h"

#include <future>
#include <vector>

namespace delcheck {

void OnThreads(size_t count, const std::function<void(size_t)>& task) {
  std::vector<std::future<void>> others;
  // One that gets no thread runs here afterwards, and finds the work done.
  for (size_t i = 1; i < count; ++i) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, task, i));
  }
  task(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace delcheck
