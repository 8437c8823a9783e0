#include "harness/execute/process_table.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

std::string FileOf(pid_t pid, const char* name) { return absl::StrCat("/proc/", pid, "/", name); }

double Mebibytes(int64_t pages) { return static_cast<double>(pages * getpagesize()) / (1 << 20); }

// From a file whose lines are a name and a number. Zero if it has no such line.
int64_t NumberIn(const std::string& path, const std::string& name) {
  std::ifstream file(path);
  int64_t number = 0;
  for (std::string word; file >> word;) {
    if (word == name && file >> number) break;
  }
  return number;
}

bool StartedWith(pid_t pid, const std::string& entry) {
  std::ifstream environment(FileOf(pid, "environ"));
  for (std::string each; std::getline(environment, each, '\0');) {
    if (each == entry) return true;
  }
  return false;
}

// Whether it found any that is not yet in `killed`.
bool KillMarked(const std::string& mark, std::set<pid_t>& killed) {
  const size_t before = killed.size();
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry->path().filename().string(), &pid)) continue;
    if (StartedWith(pid, mark) && killed.insert(pid).second) kill(pid, SIGKILL);
  }
  return killed.size() > before;
}

}  // namespace

double PrivateMebibytes(pid_t pid) {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t shared = 0;
  std::ifstream(FileOf(pid, "statm")) >> mapped >> resident >> shared;
  return Mebibytes(resident - shared);
}

double MachineMebibytes() { return Mebibytes(sysconf(_SC_PHYS_PAGES)); }

std::optional<double> MebibytesBelowLimit(pid_t pid) {
  std::optional<double> room;
  for (const auto& [resource, name] :
       {std::pair(RLIMIT_AS, "VmPeak:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const double left = (static_cast<double>(limit.rlim_cur) / 1024 -
                         static_cast<double>(NumberIn(FileOf(pid, "status"), name))) /
                        1024;
    room = std::min(room.value_or(left), left);
  }
  return room;
}

int64_t OutOfMemoryKills() { return NumberIn("/proc/vmstat", "oom_kill"); }

void SacrificeFirst(pid_t pid) {
  constexpr int kHighestScore = 1000;
  std::ofstream(FileOf(pid, "oom_score_adj")) << kHighestScore;
}

std::string NewFamilyMark() {
  std::random_device random;
  return absl::StrCat("DELCHECK_WORKER=", getpid(), "-", random(), "-", random());
}

void KillFamily(const std::string& mark) {
  // One of them may fork while the list is read, so it is read again. But not for ever.
  constexpr int kMostSweeps = 100;
  std::set<pid_t> killed;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    if (!KillMarked(mark, killed)) return;
  }
}

}  // namespace delcheck
