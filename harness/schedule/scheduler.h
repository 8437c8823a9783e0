// Which case runs when, and on which worker.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/case_stream.h"
#include "harness/judge/checker.h"
#include "harness/schedule/batcher.h"
#include "harness/schedule/breaker.h"
#include "harness/schedule/journal.h"
#include "harness/schedule/progress.h"
#include "harness/schedule/timekeeper.h"

namespace delcheck {

// Called from several threads at once, each with a checker of its own.
using CheckFunction = std::function<CaseResult(const Case&, Checker&, Patience)>;

class Scheduler {
 public:
  struct Options {
    bool may_batch = true;
    bool may_skip = true;  // Cases like those that have killed the worker.
    ProgressFunction on_progress;
    // Whether the case with this id may fail, and so cannot count against a batch.
    std::function<bool(const std::string&)> is_excused = [](const std::string&) { return false; };
  };

  // A planned case that the journal holds is not run again.
  Scheduler(std::vector<Checker> pool, Timekeeper& clock, Journal& journal, Options options)
      : pool_(std::move(pool)), clock_(clock), journal_(journal), options_(std::move(options)) {}

  void Run(CaseStream& stream, const CheckFunction& check);
  // One result per case, in the round's order.
  std::vector<CaseResult> Run(const Round& round, const CheckFunction& check);

  // The first batch that gave wrong values for cases that are right alone. It is in no round.
  const std::optional<WrongBatch>& wrong_batch() const { return batcher_.wrong_batch(); }

 private:
  class RoundRun;

  // Returns how many of `workers_` to use.
  size_t StartWorkers(size_t wanted);

  std::vector<Checker> pool_;
  size_t tried_ = 1;                                  // Of the pool.
  std::vector<Checker*> workers_ = {&pool_.front()};  // Those that the device has admitted.
  Timekeeper& clock_;
  Journal& journal_;
  const Options options_;
  std::atomic<bool> found_error_ = false;
  CircuitBreaker breaker_;
  Batcher batcher_{clock_, journal_};
};

}  // namespace delcheck
