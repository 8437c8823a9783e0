#include "harness/host/step_cost.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace delcheck {
namespace {

// 0 if the system lacks the file.
double SecondNumberIn(const char* path) {
  double first = 0;
  double second = 0;
  std::ifstream(path) >> first >> second;
  return second;
}

double SecondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

double StepTimer::QueuedSeconds() { return 1e-9 * SecondNumberIn("/proc/thread-self/schedstat"); }

double StepTimer::OtherThreadsSeconds() {
  return SecondsOn(CLOCK_PROCESS_CPUTIME_ID) - SecondsOn(CLOCK_THREAD_CPUTIME_ID);
}

double StepTimer::Seconds() const {
  const double inner = inner_.Seconds();
  const double others = OtherThreadsSeconds() - others_;
  const double lost = std::max(QueuedSeconds() - queued_ - others, 0.0);
  return std::clamp(outer_.Seconds() - lost, 0.0, inner);
}

double ResidentBytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return SecondNumberIn("/proc/self/statm") * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace delcheck
