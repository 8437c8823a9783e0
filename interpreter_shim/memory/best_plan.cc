
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "interpreter_shim/memory/placement.h"
#include "interpreter_shim/memory/shared_objects.h"
#include "interpreter_shim/memory/skyline.h"

namespace delcheck {
namespace {

// In units of Skyline::work, of which a core does about 300 million a second. One descent costs
// about the square of the number of tensors, so a small input gets a small budget.
constexpr int64_t kMaxWork = 600'000'000;
constexpr int64_t kMaxDescents = 20'000;

// Chosen on MiniMalloc's hard instances. Five nearby settings raised the mean height by at most
// 0.6%.
constexpr int kDeadEndsPerSearch = 300;
constexpr double kNoise = 0.5;
constexpr double kBlameGrowth = 1.3;
constexpr double kBlameDecay = 0.98;

constexpr double kMaxBlame = 1e30;  // Only keeps the arithmetic finite.

// The tensors that take space, in the smallest terms that keep every conflict.
struct Problem {
  std::vector<UsageRecord> tensors;
  std::vector<size_t> records;  // Where each came from.
  size_t unit = 0;              // Sizes are in these many bytes.
};

// A column is a moment at which a tensor has just started and one is about to end. What is live
// at any other moment is also live together in some column.
std::vector<int> ColumnTimes(const std::vector<UsageRecord>& tensors) {
  std::vector<std::pair<int, bool>> events;  // The time, and whether a tensor ends there.
  for (const UsageRecord& tensor : tensors) {
    events.emplace_back(tensor.first, false);
    events.emplace_back(tensor.last, true);
  }
  std::sort(events.begin(), events.end());
  std::vector<int> times;
  for (size_t i = 1; i < events.size(); ++i) {
    if (events[i].second && !events[i - 1].second) times.push_back(events[i].first);
  }
  return times;
}

Problem Condense(const std::vector<UsageRecord>& records) {
  Problem problem;
  for (size_t index = 0; index < records.size(); ++index) {
    if (records[index].size == 0) continue;
    problem.tensors.push_back(records[index]);
    problem.records.push_back(index);
    problem.unit = std::gcd(problem.unit, records[index].size);
  }
  const std::vector<int> times = ColumnTimes(problem.tensors);
  for (UsageRecord& tensor : problem.tensors) {
    const auto begin = std::lower_bound(times.begin(), times.end(), tensor.first);
    const auto end = std::upper_bound(times.begin(), times.end(), tensor.last);
    tensor = {tensor.size / problem.unit, static_cast<int>(begin - times.begin()),
              static_cast<int>(end - times.begin()) - 1};
  }
  return problem;
}

// Which tensors a search tries first: the long-lived, which need a wide level floor, and those
// that earlier searches left without room. Noise sends each search another way.
class Urgency {
 public:
  explicit Urgency(const std::vector<UsageRecord>& tensors)
      : tensors_(tensors), blame_(tensors.size(), 1) {}

  std::vector<double> Draw() {
    std::vector<double> urgency;
    urgency.reserve(tensors_.size());
    for (size_t i = 0; i < tensors_.size(); ++i) {
      // The engine's numbers are fixed by the standard; those of its distributions are not.
      const double fraction = static_cast<double>(random_()) / std::minstd_rand::modulus;
      const int columns = tensors_[i].last - tensors_[i].first + 1;
      urgency.push_back(columns * blame_[i] * (1 + kNoise * fraction));
    }
    return urgency;
  }

  void Blame(const std::vector<int>& stranded) {
    for (double& blame : blame_) blame = 1 + (blame - 1) * kBlameDecay;
    for (const int i : stranded) blame_[i] = std::min(blame_[i] * kBlameGrowth, kMaxBlame);
  }

 private:
  const std::vector<UsageRecord>& tensors_;
  std::vector<double> blame_;
  std::minstd_rand random_;
};

// Bold and modest aims take turns. The lowest is often the easiest to reach, because a search
// without slack sees its mistakes at once.
size_t Aim(size_t lowest, size_t highest, int round) {
  constexpr std::array<size_t, 4> kShareOfGap = {1, 2, 8, 32};
  return highest - (highest - lowest) / kShareOfGap[round % kShareOfGap.size()];
}

void Improve(const Problem& problem, OffsetAssignment& plan) {
  const auto count = static_cast<int64_t>(problem.tensors.size());
  if (count * count > kMaxWork) return;  // Not one descent would end.
  int64_t budget = std::min(kMaxWork, kMaxDescents * count * count);
  size_t lowest = LowerBound(problem.tensors);
  Urgency urgency(problem.tensors);
  for (int round = 0; budget > 0 && lowest * problem.unit < plan.total_size; ++round) {
    const size_t aim = Aim(lowest, plan.total_size / problem.unit - 1, round);
    const std::vector<double> drawn = urgency.Draw();
    Skyline skyline(problem.tensors, drawn, static_cast<int64_t>(aim));
    const Skyline::Outcome outcome = skyline.Search(kDeadEndsPerSearch, budget);
    budget -= skyline.work();
    if (outcome == Skyline::Outcome::kImpossible) lowest = aim + 1;
    if (outcome == Skyline::Outcome::kGaveUp) urgency.Blame(skyline.stranded());
    if (outcome != Skyline::Outcome::kFits) continue;

    const OffsetAssignment found = skyline.assignment();
    plan.offsets.assign(plan.offsets.size(), 0);
    for (size_t i = 0; i < found.offsets.size(); ++i) {
      plan.offsets[problem.records[i]] = found.offsets[i] * problem.unit;
    }
    plan.total_size = found.total_size * problem.unit;
  }
}

}  // namespace

OffsetAssignment SearchForBestPlan(const std::vector<UsageRecord>& records) {
  OffsetAssignment plan = PlaceLargestFirst(records);
  if (plan.total_size == LowerBound(records)) return plan;
  OffsetAssignment shared =
      ObjectsToOffsets(*AssignObjectsToTensors(records, MemoryStrategy::kGreedy));
  if (shared.total_size < plan.total_size) plan = std::move(shared);
  Improve(Condense(records), plan);
  return plan;
}

}  // namespace delcheck
