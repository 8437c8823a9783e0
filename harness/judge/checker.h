// From a case to its result, on one executor.
#pragma once

#include <optional>
#include <set>

#include "harness/cases/acceptance.h"
#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/clock.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"

namespace delcheck {

class Banner;

// All that it is given must outlive it.
class Checker {
 public:
  Checker(Executor& executor, Clock& clock, const Acceptance& acceptance, Banner* banner = nullptr)
      : executor_(executor), clock_(clock), acceptance_(acceptance), banner_(banner) {}

  // Runs the case, unless the time is up or the host cannot.
  Observation Observe(const Case& test_case, Patience patience = Patience::kFull);
  // Judges it too. Before a failure stands, others are ruled out and its cause is named.
  CaseResult Check(const Case& test_case, Patience patience = Patience::kFull);

  // The same, for a case that has been observed. A death of the `expected` rule is not repeated to
  // see whether it comes of a freed dims array: the caller has ruled that out in a case like it.
  CaseResult Conclude(const Case& test_case, const Observation& observation,
                      Patience patience = Patience::kFull, std::optional<Rule> expected = {});

  // Tells it that nothing went wrong there, so that no finding quotes what was printed.
  void NoteHarmless(const Observation& observation);

  Executor& executor() const { return executor_; }
  Clock& clock() const { return clock_; }
  const Acceptance& acceptance() const { return acceptance_; }
  bool OutOfTime() const { return clock_.OutOfTime(); }

 private:
  Observation ObserveOnce(const Case& test_case, Patience patience);

  // Threads make the heap jitter, and among hundreds of loops one may grow throughout by chance.
  // So a kind of leak counts only once a fresh worker has shown it too.
  void DropChanceLeaks(const Case& test_case, Observation& observation, Patience patience);

  // For a graph that is too deep for intervals, and for a case that brings outputs of its own.
  CaseResult JudgeFurther(const Case& test_case, const Observation& observation, CaseResult result);

  // What the result is instead, if the failure is the host's or the CPU's.
  std::optional<CaseResult> Excuse(const Case& test_case, const Observation& observation,
                                   const CaseResult& failure, Patience patience);

  Executor& executor_;
  Clock& clock_;
  const Acceptance& acceptance_;
  Banner* banner_;
  std::set<Rule> repeated_leaks_;
};

}  // namespace delcheck
