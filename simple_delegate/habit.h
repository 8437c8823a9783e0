// The points at which a fake may depart from its plain behaviour. A fault is a habit that breaks a
// rule, and a quirk is one that does not. Each overrides a hook or two.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "simple_delegate/partition.h"

namespace delcheck::fake {

struct Claim {
  TfLiteContext* context = nullptr;
  TfLiteDelegate* delegate = nullptr;
  std::vector<int> plan;
  std::vector<int> nodes;
};

// The delegate holds one instance for the first two hooks. Each kernel gets a copy of it, made at
// `init`, for the rest: so a plain member is per partition, and a shared_ptr is per delegate.
class Habit {
 public:
  virtual ~Habit() = default;
  virtual std::unique_ptr<Habit> Clone() const = 0;

  // In Prepare, with the nodes that are about to be replaced.
  virtual absl::Status OnClaim(Claim& /*claim*/) { return absl::OkStatus(); }
  // At the end of Prepare, with what it is about to return.
  virtual void AfterClaim(absl::Status& /*status*/) {}

  virtual absl::Status OnInit(Partition& /*partition*/) { return absl::OkStatus(); }
  virtual void AfterCompile(Partition& /*partition*/, bool /*from_cache*/) {}

  // With the shapes that the outputs are about to be given.
  virtual absl::Status OnPrepare(Partition& /*partition*/, Shapes& /*outputs*/) {
    return absl::OkStatus();
  }

  // With the inputs that were just read.
  virtual absl::Status OnInvoke(Partition& /*partition*/, Operands& /*inputs*/) {
    return absl::OkStatus();
  }
  // May rewrite the call, and then its results.
  virtual void BeforeNode(Partition& /*partition*/, NodeRun& /*run*/) {}
  virtual void AfterNode(Partition& /*partition*/, NodeRun& /*run*/) {}
  // With the outputs and variables that are about to be written.
  virtual void OnStore(Partition& /*partition*/, Arrays& /*outputs*/) {}
  virtual void AfterInvoke(Partition& /*partition*/) {}

  virtual void OnFree(Partition& /*partition*/) {}
};

using HabitFactory = std::unique_ptr<Habit> (*)();

// The factory of a habit, which need not write its own Clone.
template <typename T>
std::unique_ptr<Habit> Make() {
  struct Cloneable final : T {
    std::unique_ptr<Habit> Clone() const override { return std::make_unique<Cloneable>(*this); }
  };
  return std::make_unique<Cloneable>();
}

// Most numeric habits are one function of the call, or of its results.
template <void (*kRewrite)(NodeRun&)>
struct RewritesCall : Habit {
  void BeforeNode(Partition& /*partition*/, NodeRun& run) override { kRewrite(run); }
};

template <void (*kRewrite)(NodeRun&)>
struct RewritesResults : Habit {
  void AfterNode(Partition& /*partition*/, NodeRun& run) override { kRewrite(run); }
};

// Most others keep no state either, and are one function at one hook.
template <auto kHook>
struct AtClaim : Habit {
  absl::Status OnClaim(Claim& claim) override { return kHook(claim); }
};

template <auto kHook>
struct AtInit : Habit {
  absl::Status OnInit(Partition& partition) override { return kHook(partition); }
};

template <auto kHook>
struct AtPrepare : Habit {
  absl::Status OnPrepare(Partition& partition, Shapes& outputs) override {
    return kHook(partition, outputs);
  }
};

template <auto kHook>
struct BeforeEachNode : Habit {
  void BeforeNode(Partition& partition, NodeRun& run) override { kHook(partition, run); }
};

template <auto kHook>
struct AtStore : Habit {
  void OnStore(Partition& partition, Arrays& outputs) override { kHook(partition, outputs); }
};

template <auto kHook>
struct AfterRun : Habit {
  void AfterInvoke(Partition& partition) override { kHook(partition); }
};

}  // namespace delcheck::fake
