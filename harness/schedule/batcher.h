// How many cases share a model, which ones may, and who is suspected when a batch goes wrong.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "harness/cases/case_result.h"
#include "harness/judge/checker.h"
#include "harness/schedule/batch.h"
#include "harness/schedule/journal.h"
#include "harness/schedule/timekeeper.h"

namespace delcheck {

struct WrongBatch {
  Case test_case;
  CaseResult result;
};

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

  // Checks a batch whose members are right alone as one case. Keeps the first that is wrong, and
  // says whether this one is.
  bool Blame(const Batch& batch, absl::FunctionRef<CaseResult(const Case&)> check);
  const std::optional<WrongBatch>& wrong_batch() const { return wrong_batch_; }

 private:
  // With a note in the journal, in case it ends the run.
  template <typename Function>
  auto Noting(const Function& run);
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
  std::optional<WrongBatch> wrong_batch_;
};

}  // namespace delcheck
