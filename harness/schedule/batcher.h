// How many cases share a model, which ones may, and who is suspected when a batch goes wrong.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case_result.h"
#include "harness/judge/checker.h"
#include "harness/schedule/batch.h"
#include "harness/schedule/journal.h"
#include "harness/schedule/timekeeper.h"

namespace delcheck {

// For several threads at once.
class Batcher {
 public:
  // Places in the plan. A member that is in neither list has passed, or has to run alone in its
  // turn.
  struct Aftermath {
    std::vector<size_t> suspects;  // Worth running alone at once.
    std::vector<size_t> untried;   // They may join another batch.
    bool ran_whole = false;
  };

  Batcher(Timekeeper& clock, Journal& journal) : clock_(clock), journal_(journal) {}

  // Not a case that is about partitions or steps, or one like those that were all declined.
  bool Wants(const CaseLabel& label) const;
  void Learn(const CaseResult& result);

  size_t capacity() const;
  // As many as the last batch took.
  double ExpectedSeconds() const;

  // Leaves the passes in the journal.
  Aftermath Run(const Batch& whole, Checker& checker);

 private:
  // False if it went wrong as a whole.
  bool Try(const Batch& batch, Checker& checker, Patience& patience, Aftermath& aftermath);
  void Adapt(size_t size, bool ran, double seconds);

  Timekeeper& clock_;
  Journal& journal_;
  mutable std::mutex mutex_;                                         // Guards the rest.
  std::map<std::pair<std::string, std::string>, bool> was_claimed_;  // By operator and type.
  size_t capacity_ = 16;
  bool has_shrunk_ = false;
  double last_seconds_ = 0;
};

}  // namespace delcheck
