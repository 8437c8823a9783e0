// Ctrl-C, as a request that long loops look at.
#pragma once

#include <atomic>

namespace delcheck {

// Safe to set in a signal handler.
inline std::atomic<bool> interrupted{false};

}  // namespace delcheck
