#include "harness/host/watch/leaks.h"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/stopwatch.h"

namespace delcheck {
namespace {

// Each window is as long as all the rounds before it, so that a vector which doubles grows in every
// one. A delegate that does not leak is done after the first.
constexpr int kWarmUpRounds = 2;
constexpr int kFewestRounds = 16;
// Quick rounds go on, so that a cache of bounded size has the time to fill.
constexpr int kMostRounds = 1024;
constexpr double kQuickSeconds = 1;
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

// A leak in code that all cases share would cost a second in each of hundreds of loops. So this
// process remembers those that it has followed to the end, and knows them again by their rate.
struct KnownLeak {
  Rule rule;
  double rate;
  Severity severity;
};

std::vector<KnownLeak>& KnownLeaks() {
  static auto* const leaks = new std::vector<KnownLeak>;
  return *leaks;
}

// What has grown in every window since the warm-up.
class Growth {
 public:
  Growth() {
    Measure();  // Its own first use allocates.
    warm_ = latest_ = Measure();
  }

  void CloseWindow(int rounds) {
    const Usage now = Measure();
    const bool shrank =
        !std::equal(now.begin(), now.end(), latest_.begin(), std::greater_equal<>());
    if (shrank && rounds_ == kWarmUpRounds) {
      // A fresh process is still settling, which can hide a small leak. So this was warm-up too.
      warm_ = now;
      warm_rounds_ = rounds;
    } else {
      for (size_t i = 0; i < kResourceCount; ++i) growing_[i] = growing_[i] && now[i] > latest_[i];
    }
    latest_ = now;
    rounds_ = rounds;
  }

  bool any() const { return growing_.any(); }

  bool IsAllKnown() const {
    for (size_t i = 0; i < kResourceCount; ++i) {
      if (growing_[i] && !Settled(i)) return false;
    }
    return true;
  }

  std::vector<Finding> Conclude() {
    const Severity shown = rounds_ >= kConvincingRounds ? Severity::kError : Severity::kWarning;
    std::vector<Finding> findings;
    for (size_t i = 0; i < kResourceCount; ++i) {
      if (!growing_[i]) continue;
      const Resource& resource = kResources[i];
      const std::optional<Severity> earlier = Settled(i);
      if (!earlier) known_.push_back({resource.rule, Rate(i), shown});
      findings.push_back({resource.rule,
                          absl::StrFormat("each of %d rounds left %.0f %s behind, on average",
                                          rounds_ - warm_rounds_, Rate(i), resource.unit),
                          std::max(shown, earlier.value_or(shown))});
    }
    return findings;
  }

 private:
  double Rate(size_t i) const {
    return static_cast<double>(latest_[i] - warm_[i]) / (rounds_ - warm_rounds_);
  }

  // Nothing, unless it is settled what growth at this rate is.
  std::optional<Severity> Settled(size_t i) const {
    // One search that ran out of time may have met a busy machine.
    constexpr int kInconclusiveSearches = 3;
    int alike = 0;
    for (const auto& [rule, rate, severity] : known_) {
      if (rule != kResources[i].rule || Rate(i) > 2 * rate || rate > 2 * Rate(i)) continue;
      if (severity == Severity::kError) return Severity::kError;
      ++alike;
    }
    return alike >= kInconclusiveSearches ? std::optional(Severity::kWarning) : std::nullopt;
  }

  std::vector<KnownLeak>& known_ = KnownLeaks();
  Usage warm_{};
  Usage latest_{};
  int warm_rounds_ = kWarmUpRounds;
  int rounds_ = kWarmUpRounds;
  std::bitset<kResourceCount> growing_ = std::bitset<kResourceCount>().set();
};

}  // namespace

std::vector<Finding> FindLeaks(absl::FunctionRef<bool()> round, double seconds) {
  int rounds = 1;
  const auto run_until = [&](int total) {
    while (rounds < total && round()) ++rounds;
    return rounds == total;
  };
  const Stopwatch stopwatch;
  if (!run_until(kWarmUpRounds)) return {};

  Growth growth;
  const auto has_seen_enough = [&] {
    const double spent = stopwatch.Seconds();
    const bool can_convince =
        rounds < kConvincingRounds && spent / rounds * kConvincingRounds <= seconds;
    return rounds >= kFewestRounds && (rounds >= kMostRounds || growth.IsAllKnown() ||
                                       (spent >= kQuickSeconds && !can_convince));
  };
  while (growth.any() && !has_seen_enough()) {
    if (!run_until(2 * rounds)) return {};
    growth.CloseWindow(rounds);
  }
  return growth.Conclude();
}

}  // namespace delcheck
