// Applies delegates to one subgraph, takes them back, and applies them again.
#pragma once

#include <cstdint>
#include <vector>

#include "interpreter_shim/delegation/graph_editor.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {

class Delegator : public AppliedDelegates {
 public:
  explicit Delegator(Subgraph& graph) : graph_(graph), editor_(graph) {}

  static Delegator& Of(Subgraph& graph) { return static_cast<Delegator&>(graph.delegates()); }

  // kTfLiteDelegateError means that every delegate is gone and the graph is ready for the CPU.
  TfLiteStatus Apply(TfLiteDelegate* delegate);
  TfLiteStatus RemoveAll();

  void Undo() override;
  TfLiteStatus Redo() override;
  bool NeedPropagatedShapes() const override;

  bool has_delegates() const { return !applied_.empty(); }
  bool IsFullyDelegated() const;
  GraphEditor& editor() { return editor_; }

  // Whether the interpreter passes over this subgraph when it applies a delegate.
  bool skippable() const { return skippable_; }
  void MarkSkippable() override { skippable_ = true; }

 private:
  TfLiteStatus RequireStaticShapes();
  TfLiteStatus Settle(int64_t flags, Subgraph::State entry_state);
  TfLiteStatus RollBackUnlessOk(TfLiteStatus status);
  void RestoreFloat32Inputs();

  Subgraph& graph_;
  GraphEditor editor_;
  std::vector<TfLiteDelegate*> applied_;
  bool offered_ = false;  // Some delegate has had the chance to change the plan.
  bool undone_ = false;
  bool skippable_ = false;
};

}  // namespace delcheck
