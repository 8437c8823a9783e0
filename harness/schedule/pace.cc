#include "harness/schedule/pace.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

constexpr double kLeastTimeoutSeconds = 20;

// How often a loop is repeated in search of a leak: for a delegate that has none, and at most for
// a slow one that has.
constexpr int kUsualRounds = 4;
constexpr int kMostRounds = 16;

std::string KindOf(const CaseLabel& label) {
  return absl::StrCat(SuiteOf(label.id), "/", label.op, "/", label.type);
}

// How often the delegate is handed the graph. A resize hands it over again.
int Delegations(const Case& test_case, int rounds) {
  int count = 0;
  for (int i = 0; i < static_cast<int>(test_case.steps.size()); ++i) {
    const Step& step = test_case.steps[i];
    const bool repeats = test_case.loop_start && i >= *test_case.loop_start;
    if (step.applies_subject() || step.kind == Step::Kind::kResize) count += repeats ? rounds : 1;
  }
  return std::max(count, 1);
}

// As if each node were a partition.
double MostCompilations(const Case& test_case) {
  size_t nodes = 0;
  for (const Graph& graph : test_case.model.graphs) nodes += graph.nodes.size();
  return static_cast<double>(std::max<size_t>(nodes, 1)) * Delegations(test_case, kMostRounds);
}

}  // namespace

double Pace::TimeoutSeconds() const {
  return std::max(kLeastTimeoutSeconds, 50 * slowest_seconds_);
}

double Pace::AmpleSeconds(const Case& test_case) const {
  return 10 * slowest_compilation_seconds_ * MostCompilations(test_case);
}

double Pace::ThriftyTimeoutSeconds(const Case& test_case) const {
  return std::clamp(AmpleSeconds(test_case), kLeastTimeoutSeconds, TimeoutSeconds());
}

double Pace::ExpectedSeconds(const Case& test_case) const {
  return SecondsPerDelegation() * Delegations(test_case, kUsualRounds);
}

void Pace::AllowFor(double seconds) {
  slowest_seconds_ = std::max(slowest_seconds_, seconds);
  slowest_compilation_seconds_ = std::max(slowest_compilation_seconds_, seconds);
}

void Pace::RecordAnswer(const Case& test_case, bool claimed, double seconds) {
  slowest_seconds_ = std::max(slowest_seconds_, seconds);
  slowest_compilation_seconds_ =
      std::max(slowest_compilation_seconds_, seconds / MostCompilations(test_case));
  if (claimed) delegation_.Add(seconds / Delegations(test_case, kUsualRounds));
}

void Forecast::Expect(const CaseLabel& label) { ++kinds_[KindOf(label)].expected; }

void Forecast::Settle(const CaseLabel& label, std::optional<double> seconds) {
  Kind& kind = kinds_[KindOf(label)];
  --kind.expected;
  if (!seconds) return;
  kind.time.Add(*seconds);
  overall_.Add(*seconds);
}

std::optional<double> Forecast::SecondsFor(const CaseLabel& label) const {
  const auto kind = kinds_.find(KindOf(label));
  if (kind == kinds_.end() || !kind->second.time.known()) return std::nullopt;
  return kind->second.time.seconds();
}

double Forecast::SecondsLeft() const {
  double seconds = 0;
  for (const auto& [name, kind] : kinds_) {
    const MeanTime& time = kind.time.known() ? kind.time : overall_;
    seconds += time.seconds() * static_cast<double>(kind.expected);
  }
  return seconds;
}

}  // namespace delcheck
