#pragma once

#include <functional>

namespace delcheck {

// Calls `task` with 0 on this thread, and with 1 to `count` - 1 on as many others as the system
// grants, so the tasks must share their work. Passes on what one of them throws.
void OnThreads(size_t count, const std::function<void(size_t)>& task);

}  // namespace delcheck
