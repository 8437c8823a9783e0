// Whatever runs cases: a worker, this process, or a wrapper around either.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/gap.h"
#include "harness/cases/observation.h"

namespace delcheck {

// What a host can do with a case.
struct Abilities {
  std::set<Step::Kind> lacks_steps;
  bool neighbours = true;
  bool fails_calls = true;
  bool has_watcher = true;  // Which finds leaks, and overwrites freed shapes.
  // If not, the CPU's kernels are ruled out before a delegate is blamed.
  bool cpu_is_trusted = true;
  // The delegate is part of the runtime, so nothing can apply or remove it.
  bool built_in = false;
  const char* limit = "";  // What it lacks, in words.
  // If not, it runs a model whole or not at all, and no node can be left to a CPU.
  bool falls_back = true;
  // Its worker can take large constants from the files that this process has mapped.
  bool maps_files = false;
};

// Absent if the case can be sent.
std::optional<Gap> WhyNot(const Abilities& abilities, const Case& test_case);

struct Deadline {
  double timeout_seconds = 0;  // Silence for longer is a hang. Each run and round breaks it.
  double budget_seconds = 0;   // What is left of the run. Silence past it proves nothing.
  // Far longer than the case should take. If the budget ends later, it may have hidden a hang.
  double overdue_seconds = std::numeric_limits<double>::infinity();

  Deadline After(double seconds) const {
    return {timeout_seconds, budget_seconds - seconds, overdue_seconds};
  }
};

// Cases that are sent ahead spare Run the round trip, and nothing else changes: what follows a
// death does not run, and Restart forgets them all.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  // Empty for this machine.
  virtual const std::string& device() const = 0;
  virtual bool HasRoom() = 0;
  // That very object is to be run after those sent before it, unless its owner lets go of it.
  virtual void SendAhead(const std::shared_ptr<const Case>& test_case,
                         const Deadline& deadline) = 0;
  // False again if it has been forgotten.
  virtual bool Holds(const Case& test_case) = 0;
  // Unless they run by themselves. If one ends the worker, that case must have its turn next: it
  // may have wedged the device, on which the judging of the others would run more.
  virtual const Case* RunAhead() { return nullptr; }
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Creates the delegate once, unless that is done, and tells what was loaded. An error is one line
  // that names the cause.
  virtual absl::StatusOr<Observation> Start(double budget_seconds) = 0;
  // Starts first, if need be. A crash is an observation.
  virtual Observation Run(const Case& test_case, const Deadline& deadline) = 0;
  // Lets go of the device. The next case runs in a fresh process.
  virtual void Restart() = 0;
  // Whether another process may load the library in readiness for the next death or Restart,
  // which then need not let go of the device. It creates no delegate before its turn.
  virtual void AllowSpare(bool /*allowed*/) {}
  virtual const Abilities& abilities() const = 0;
  virtual Pipeline* pipeline() { return nullptr; }
};

// Passes on whatever a subclass does not override.
class ExecutorWrapper : public Executor {
 public:
  explicit ExecutorWrapper(std::shared_ptr<Executor> inner) : inner_(std::move(inner)) {}

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    return inner_->Start(budget_seconds);
  }
  void Restart() override { inner_->Restart(); }
  void AllowSpare(bool allowed) override { inner_->AllowSpare(allowed); }
  const Abilities& abilities() const override { return inner_->abilities(); }
  Pipeline* pipeline() override { return inner_->pipeline(); }

 protected:
  Executor& inner() { return *inner_; }

 private:
  std::shared_ptr<Executor> inner_;
};

}  // namespace delcheck
