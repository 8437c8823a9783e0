#include "harness/watch/leaks.h"

#include <dlfcn.h>
#include <malloc.h>

#include <array>
#include <bitset>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

namespace delcheck {
namespace {

// Each window is as long as all the rounds before it, so that a vector which doubles grows in every
// one. A delegate that does not leak is done after the first.
constexpr int kWarmUpRounds = 2;
constexpr int kFewestRounds = 16;
// Quick rounds go on, so that a cache of bounded size has the time to fill.
constexpr int kMostRounds = 1024;
constexpr std::chrono::milliseconds kPatience(1000);
// Growth that was followed for fewer rounds may still be such a cache.
constexpr int kConvincingRounds = 256;

// Null unless a sanitizer has replaced malloc. A weak reference would miss one that is preloaded.
using ByteCounter = size_t (*)();
ByteCounter SanitizersCounter() {
  static void* const counter = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
  return reinterpret_cast<ByteCounter>(counter);
}

int64_t HeapBytes() {
  if (const ByteCounter count = SanitizersCounter()) return static_cast<int64_t>(count());
  const struct mallinfo2 info = mallinfo2();
  return static_cast<int64_t>(info.uordblks + info.hblkhd);
}

int64_t Descriptors() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
}

// Bytes, because the kernel merges mappings that touch. What malloc has mapped counts as heap.
int64_t MappedBytes() {
  // A sanitizer keeps freed blocks mapped, to catch their use.
  if (SanitizersCounter() != nullptr) return 0;
  int64_t bytes = -static_cast<int64_t>(mallinfo2().hblkhd);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (absl::EndsWith(line, "[heap]") || absl::EndsWith(line, "[stack]")) continue;
    size_t dash = 0;
    const uint64_t begin = std::stoull(line, &dash, 16);
    bytes += static_cast<int64_t>(std::stoull(line.substr(dash + 1), nullptr, 16) - begin);
  }
  return bytes;
}

struct Resource {
  Rule rule;
  const char* unit;
  int64_t (*measure)();
};

constexpr Resource kResources[] = {
    {Rule::kHeapLeak, "byte(s) of heap", HeapBytes},
    {Rule::kDescriptorLeak, "open descriptor(s)", Descriptors},
    {Rule::kMappingLeak, "mapped byte(s)", MappedBytes},
};
constexpr size_t kResourceCount = std::size(kResources);

using Usage = std::array<int64_t, kResourceCount>;

Usage Measure() {
  Usage usage;
  for (size_t i = 0; i < kResourceCount; ++i) usage[i] = kResources[i].measure();
  return usage;
}

}  // namespace

std::vector<Finding> FindLeaks(absl::FunctionRef<bool()> round) {
  int rounds = 1;
  const auto run_until = [&](int total) {
    while (rounds < total && round()) ++rounds;
    return rounds == total;
  };
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  if (!run_until(kWarmUpRounds)) return {};
  Measure();  // Its own first use allocates.
  const Usage warm = Measure();

  Usage latest = warm;
  auto growing = std::bitset<kResourceCount>().set();
  while (growing.any() && rounds < kMostRounds &&
         (rounds < kFewestRounds || std::chrono::steady_clock::now() < deadline)) {
    if (!run_until(2 * rounds)) return {};
    const Usage now = Measure();
    for (size_t i = 0; i < kResourceCount; ++i) growing[i] = growing[i] && now[i] > latest[i];
    latest = now;
  }

  std::vector<Finding> findings;
  const int measured = rounds - kWarmUpRounds;
  for (size_t i = 0; i < kResourceCount; ++i) {
    if (!growing[i]) continue;
    findings.push_back(
        {kResources[i].rule,
         absl::StrFormat("each of %d rounds left %.0f %s behind, on average", measured,
                         static_cast<double>(latest[i] - warm[i]) / measured, kResources[i].unit)});
    if (rounds < kConvincingRounds) findings.back().severity = Severity::kWarning;
  }
  return findings;
}

}  // namespace delcheck
