#include "harness/execute/process_table.h"

#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

std::string FileOf(pid_t pid, const char* name) { return absl::StrCat("/proc/", pid, "/", name); }

double Mebibytes(int64_t pages) { return static_cast<double>(pages * getpagesize()) / (1 << 20); }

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
