// Keeps a run from being held up by a delegate that hangs or crashes over and over.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/cases/case_result.h"

namespace delcheck {

// How long to wait for a case, when the user has not said.
class Pace {
 public:
  // Generous until a hang has outlasted it, because a slow case must not be blamed.
  double TimeoutSeconds() const;

  void RecordAnswer(double seconds);
  void RecordHang() { hang_seen_ = true; }

 private:
  double slowest_seconds_ = 0;
  bool hang_seen_ = false;
};

// Gives up on an operator after a few of its cases killed the worker, and on the whole run after
// many in a row did.
class CircuitBreaker {
 public:
  void Record(const CaseResult& result);

  // Why the case should not run, if so.
  std::optional<std::string> Objection(const CaseLabel& label) const;

 private:
  std::map<std::string, int> deaths_;
  int deaths_in_a_row_ = 0;
  bool gave_up_ = false;
};

}  // namespace delcheck
