// How fast the delegate is, and when to stop waiting for it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "harness/cases/case.h"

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
  // Generous, because a slow case must not be blamed.
  double TimeoutSeconds() const;

  // Ten times what a case of its size could take at the slowest pace so far.
  double AmpleSeconds(const Case& test_case) const;
  // For a run with a budget, in which one hang must not take it all: a small case gets less.
  double ThriftyTimeoutSeconds(const Case& test_case) const;

  // What a claimed case takes for each time that it applies the delegate. Zero until one has run.
  double SecondsPerDelegation() const { return delegation_.seconds(); }
  double ExpectedSeconds(const Case& test_case) const;

  void RecordAnswer(const Case& test_case, bool claimed, double seconds);
  // Makes both timeouts as long as if a case had taken this long.
  void AllowFor(double seconds);

 private:
  MeanTime delegation_;
  double slowest_seconds_ = 0;
  double slowest_compilation_seconds_ = 0;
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

}  // namespace delcheck
