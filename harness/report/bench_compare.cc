#include "harness/report/bench_compare.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/text.h"
#include "harness/report/bench_text.h"

namespace delcheck {
namespace {

// Other programs only ever add time, so a run's best round repeats far better than its median: on
// a busy machine within a few percent, where medians were up to three times apart.
struct Figure {
  const char* name;
  double BenchRound::* seconds;
  double margin;  // A share, on top of the noise that the rounds show.
  double least_seconds;
};

// What happens once in a round has few samples, and waits for the system's page faults.
constexpr Figure kFigures[] = {{"latency", &BenchRound::fastest_seconds, 0.15, 2e-6},
                               {"compile time", &BenchRound::compile_seconds, 0.25, 5e-3},
                               {"first run", &BenchRound::first_run_seconds, 0.25, 5e-3}};
// For a delegate that still has a fast run now and then: its best median against the worst before.
constexpr Figure kUsualRun = {"usual latency", &BenchRound::median_seconds, 0.5, 1e-5};

struct Change {
  double before = 0;
  double now = 0;
  double allowed = 0;  // A share of `before`.
  double least_seconds = 0;

  // `pace` is how much slower the machine itself has become.
  bool IsSlower(double pace) const {
    return now > before * pace * (1 + allowed) && now - before > least_seconds;
  }
  bool IsFaster() const { return Change{now, before, allowed, least_seconds}.IsSlower(1); }
  std::string Text(const std::string& id, const char* name) const {
    return absl::StrFormat("%s: %s went from %s to %s (%+.0f%%, where noise explains %.0f%%)", id,
                           name, SecondsText(before), SecondsText(now), 100 * (now / before - 1),
                           100 * allowed);
  }
};

double Best(const BenchSide& side, const Figure& figure) {
  return std::max(Quantile(side.Values(figure.seconds), 0), 1e-9);
}

// How far the second best round is from the best, as a share.
double Noise(const BenchSide& side, const Figure& figure) {
  std::vector<double> values = side.Values(figure.seconds);
  absl::c_sort(values);
  return std::max(values[1] / Best(side, figure) - 1, 0.0);
}

Change ChangeOf(const BenchSide& before, const BenchSide& now, const Figure& figure) {
  return {Best(before, figure), Best(now, figure),
          figure.margin + std::max(Noise(before, figure), Noise(now, figure)),
          figure.least_seconds};
}

bool HasEnough(const BenchSide& side) { return side.rounds.size() >= kLeastRounds; }

using Pairs = std::vector<std::pair<const BenchWorkload*, const BenchWorkload*>>;

// By the CPU path, which no change to the delegate touches.
double PaceOf(const BenchReport& earlier, const BenchReport& report, const Pairs& pairs) {
  if (!report.peer_is_cpu || report.peer != earlier.peer) return 1;
  std::vector<double> ratios;
  for (const auto& [before, now] : pairs) {
    if (HasEnough(before->peer) && HasEnough(now->peer))
      ratios.push_back(Best(now->peer, kFigures[0]) / Best(before->peer, kFigures[0]));
  }
  return ratios.empty() ? 1 : std::max(Quantile(ratios, 0.5), 1.0);
}

// The workloads that both runs timed. It names the others.
Pairs PairUp(const BenchReport& earlier, const BenchReport& report, Comparison& comparison) {
  std::map<std::string, const BenchWorkload*> unmatched;
  for (const BenchWorkload& each : earlier.workloads) {
    if (HasEnough(each.delegate)) unmatched[each.id] = &each;
  }
  Pairs pairs;
  for (const BenchWorkload& now : report.workloads) {
    const auto found = unmatched.extract(now.id);
    const BenchWorkload* before = found.empty() ? nullptr : found.mapped();
    const auto skip = [&](const char* why) {
      comparison.settings.push_back(absl::StrCat(now.id, " is not compared: ", why));
    };
    if (before == nullptr) {
      if (HasEnough(now.delegate)) skip("the earlier run did not time it");
    } else if (before->digest != now.digest) {
      skip("the model or its inputs differ");
    } else if (now.delegate.outcome == Outcome::kDeclined) {
      comparison.worse.push_back(now.id + " is no longer claimed");
    } else if (!HasEnough(now.delegate)) {
      skip("it has too few rounds");
    } else {
      pairs.emplace_back(before, &now);
    }
  }
  if (!unmatched.empty()) {
    comparison.settings.push_back(absl::StrCat("only the earlier run has ",
                                               Counted(unmatched.size(), "workload"), ", such as ",
                                               unmatched.begin()->first));
  }
  return pairs;
}

std::vector<std::string> MachineLines(const Provenance& provenance) {
  std::vector<std::string> lines;
  for (const Machine& machine : provenance.machines)
    lines.push_back("the machine " + machine.Text());
  return lines;
}

}  // namespace

absl::Status CheckComparable(const BenchReport& earlier, const RunSettings& settings,
                             const Provenance& provenance) {
  if (earlier.settings.host != settings.host) {
    return InvalidInput("it was measured on the ", earlier.settings.host, " host, and not on ",
                        settings.host, ", so its times cannot be compared");
  }
  const auto processors = [](const Provenance& each) {
    std::set<std::string> names;
    for (const Machine& machine : each.machines) names.insert(machine.processor);
    return absl::StrJoin(names, " and ");
  };
  if (processors(earlier.provenance) == processors(provenance)) return absl::OkStatus();
  return InvalidInput("it was measured on another processor, '", processors(earlier.provenance),
                      "' and not '", processors(provenance), "', so its times cannot be compared");
}

std::set<std::string> CompareBenches(const BenchReport& earlier, const std::string& path,
                                     BenchReport& report) {
  Comparison comparison{
      path, {}, {}, Differences(earlier.settings.Lines(), report.settings.Lines())};
  absl::c_copy(Differences(MachineLines(earlier.provenance), MachineLines(report.provenance)),
               std::back_inserter(comparison.settings));
  const Pairs pairs = PairUp(earlier, report, comparison);
  const double pace = PaceOf(earlier, report, pairs);

  std::set<std::string> slower;
  for (const auto& pair : pairs) {
    const std::string& id = pair.second->id;
    const BenchSide& before = pair.first->delegate;
    const BenchSide& now = pair.second->delegate;
    const auto weigh = [&](const Change& change, const char* name) {
      if (!change.IsSlower(1)) return;
      slower.insert(id);
      if (change.IsSlower(pace)) return comparison.worse.push_back(change.Text(id, name));
      comparison.settings.push_back(
          absl::StrFormat("the CPU path is %.0f%% slower too, so this does not count: %s",
                          100 * (pace - 1), change.Text(id, name)));
    };
    for (const Figure& figure : kFigures) {
      const Change change = ChangeOf(before, now, figure);
      weigh(change, figure.name);
      if (change.IsFaster()) comparison.better.push_back(change.Text(id, figure.name));
    }
    if (slower.count(id) > 0) continue;
    weigh({std::max(Quantile(before.Values(kUsualRun.seconds), 1), 1e-9), Best(now, kUsualRun),
           kUsualRun.margin, kUsualRun.least_seconds},
          kUsualRun.name);
  }
  report.is_inconclusive = pairs.empty();
  report.comparison = std::move(comparison);
  return slower;
}

}  // namespace delcheck
