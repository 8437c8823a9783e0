// How fast the delegate is, and when to stop waiting for it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "harness/cases/case_result.h"

namespace delcheck {

class MeanTime {
 public:
  void Add(double seconds) {
    total_ += seconds;
    ++count_;
  }
  bool known() const { return count_ > 0; }
  double seconds() const { return known() ? total_ / static_cast<double>(count_) : 0; }

 private:
  double total_ = 0;
  int64_t count_ = 0;
};

// How long a case should take, and how long to wait for it when the user has not said.
class Pace {
 public:
  // Generous until a hang has outlasted it, because a slow case must not be blamed.
  double TimeoutSeconds() const;

  // For a run with a budget, in which one hang must not take it all: a small case gets less.
  double ThriftyTimeoutSeconds(const Case& test_case) const;

  // What a claimed case takes for each time that it applies the delegate. Zero until one has run.
  double SecondsPerDelegation() const { return delegation_.seconds(); }
  double ExpectedSeconds(const Case& test_case) const;

  void RecordAnswer(const Case& test_case, bool claimed, double seconds);
  // Makes both timeouts as long as if a case had taken this long.
  void AllowFor(double seconds);
  void RecordHang() { hang_seen_ = true; }

 private:
  MeanTime delegation_;
  double slowest_seconds_ = 0;
  double slowest_compilation_seconds_ = 0;
  bool hang_seen_ = false;
};

// How long the cases that are still to run will take. Those of one suite, operator and type are
// taken to be alike, which tells the declined from the claimed.
class Forecast {
 public:
  void Expect(const CaseLabel& label);
  // The case is no longer expected. It has no time if it did not run.
  void Settle(const CaseLabel& label, std::optional<double> seconds);

  // Absent until a case like it has run.
  std::optional<double> SecondsFor(const CaseLabel& label) const;
  double SecondsLeft() const;

 private:
  struct Kind {
    MeanTime time;
    int64_t expected = 0;
  };

  std::map<std::string, Kind> kinds_;
  MeanTime overall_;
};

// Gives up on an operator after a few of its cases killed the worker, and on the whole run after
// many in a row did.
class CircuitBreaker {
 public:
  // Each plan gets a new chance, since a delegate may die on one type only. It is a short one for a
  // delegate that has died on every case that it took.
  void StartPlan();
  void Record(const CaseResult& result);

  // Why the case should not run, if so.
  std::optional<Gap> WhySkip(const CaseLabel& label) const;

 private:
  std::map<std::string, int> deaths_;
  int deaths_in_a_row_ = 0;
  bool gave_up_ = false;
  bool ever_survived_ = false;
};

}  // namespace delcheck
