// IF, WHILE, CALL_ONCE and composites. They resize, allocate and release their subgraphs at the
// same moments as the real kernels, because a delegate inside one sees each of those as calls of
// its own.
#include <array>
#include <functional>
#include <set>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "interpreter_shim/runtime/cpu_kernel.h"
#include "interpreter_shim/runtime/subgraph_ports.h"

namespace delcheck {
namespace {

template <typename Params>
const Params& ParamsOf(const TfLiteNode& node) {
  return *static_cast<const Params*>(node.builtin_data);
}

// Null, after an error message, unless there is such a subgraph with as many inputs and outputs.
Subgraph* FindCallee(Host& host, int index, size_t inputs, size_t outputs) {
  Subgraph* callee = host.FindSubgraph(index);
  if (callee == nullptr) return nullptr;
  if (callee->inputs().size() == inputs && callee->outputs().size() == outputs) return callee;
  host.Fail(
      absl::StrCat("subgraph ", index, " must have ", inputs, " inputs and ", outputs, " outputs"));
  return nullptr;
}

TfLiteStatus CheckCondition(Host& host, const TfLiteTensor* condition) {
  if (condition != nullptr && condition->type == kTfLiteBool &&
      ElementCount(ToVector(condition->dims)) == 1) {
    return kTfLiteOk;
  }
  return host.Fail("the condition is not one bool");
}

TfLiteStatus ReadCondition(Host& host, const TfLiteTensor* condition, bool& holds) {
  DELCHECK_RETURN_IF_FAILED(CheckCondition(host, condition));
  if (condition->data.raw == nullptr) return host.Fail("the condition lacks data");
  holds = condition->data.uint8[0] != 0;
  return kTfLiteOk;
}

template <typename Alike>
bool AllShapes(const Ports& a, const Ports& b, Alike alike) {
  for (int i = 0; i < a.size(); ++i) {
    if (a[i] != nullptr && b[i] != nullptr && !alike(ToVector(a[i]->dims), ToVector(b[i]->dims))) {
      return false;
    }
  }
  return true;
}

// IF, or a composite, which has no condition and only one branch.
class BranchKernel : public CpuKernel {
 public:
  explicit BranchKernel(bool has_condition) : conditions_(has_condition ? 1 : 0) {}
  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    Host& host = graph.host();
    const Ports inputs = {graph, View(node.inputs)};
    if (conditions_ > 0)
      DELCHECK_RETURN_IF_FAILED(CheckCondition(host, inputs.size() > 0 ? inputs[0] : nullptr));
    const Ports arguments = {graph, inputs.indices.subspan(conditions_)};
    const Ports outputs = {graph, View(node.outputs)};
    branches_.clear();
    for (const int callee : CalleesOf(node))
      branches_.push_back(FindCallee(host, callee, arguments.size(), outputs.size()));
    if (absl::c_linear_search(branches_, nullptr)) return kTfLiteError;

    for (Subgraph* branch : branches_) {
      branch->DropUnusedInputs();
      DELCHECK_RETURN_IF_FAILED(ShapeInputsLike(arguments, *branch));
    }
    for (Subgraph* branch : branches_) {
      MarkBorrowed(Ports::InputsOf(*branch));
      DELCHECK_RETURN_IF_FAILED(branch->Allocate());
      dynamic_ |= branch->has_dynamic_tensors();
    }
    const Ports results = Ports::OutputsOf(*branches_[0]);
    dynamic_ |= !AllShapes(results, Ports::OutputsOf(*branches_.back()), std::equal_to<>());
    if (!dynamic_) return ShapeOutputsLike(results, outputs);
    MakeDynamic(outputs);
    return kTfLiteOk;
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    const Ports inputs = {graph, View(node.inputs)};
    bool holds = true;
    if (conditions_ > 0) DELCHECK_RETURN_IF_FAILED(ReadCondition(graph.host(), inputs[0], holds));
    Subgraph& branch = *branches_[holds ? 0 : 1];
    const Ports outputs = {graph, View(node.outputs)};
    const Ports results = Ports::OutputsOf(branch);
    const std::vector<int> computed = ComputedResults(branch);

    if (dynamic_) {
      DELCHECK_RETURN_IF_FAILED(branch.Allocate());
      if (branch.has_dynamic_tensors()) ReturnToArena({branch, computed});
    } else {
      MarkBorrowed({branch, computed});
    }
    DELCHECK_RETURN_IF_FAILED(PassArguments({graph, inputs.indices.subspan(conditions_)}, branch));
    if (!branch.has_dynamic_tensors()) {
      // Borrowed results are written straight into the node's outputs.
      DELCHECK_RETURN_IF_FAILED(ShapeOutputsLike(results, outputs));
      DELCHECK_RETURN_IF_FAILED(Lend(outputs, {branch, computed}));
    }
    DELCHECK_RETURN_IF_FAILED(RunCallee(branch));
    if (dynamic_) DELCHECK_RETURN_IF_FAILED(ShapeOutputsLike(results, outputs));
    DELCHECK_RETURN_IF_FAILED(CopyValues(results, outputs));
    DismissCallee(branch);
    return kTfLiteOk;
  }

 private:
  std::vector<int> CalleesOf(const TfLiteNode& node) const {
    if (conditions_ == 0) return {ParamsOf<TfLiteStablehloCompositeParams>(node).subgraph_index};
    const auto& params = ParamsOf<TfLiteIfParams>(node);
    return {params.then_subgraph_index, params.else_subgraph_index};
  }

  // The branch's outputs, with -1 for those that are its inputs.
  static std::vector<int> ComputedResults(const Subgraph& branch) {
    std::vector<int> results = branch.outputs();
    for (int& result : results) {
      if (absl::c_linear_search(branch.inputs(), result)) result = kTfLiteOptionalTensor;
    }
    return results;
  }

  // For results that were written in place while the shapes were still static.
  static void ReturnToArena(const Ports& results) {
    for (int i = 0; i < results.size(); ++i) {
      if (results[i] == nullptr || results[i]->allocation_type != kTfLiteCustom) continue;
      results.graph.tensors().SetAllocationType(*results[i], kTfLiteArenaRw);
      results.graph.set_state(Subgraph::State::kNotReady);
    }
  }

  const int conditions_;
  std::vector<Subgraph*> branches_;
  bool dynamic_ = false;  // Once set it stays, as the outputs' allocation type does.
};

class WhileKernel : public CpuKernel {
 public:
  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    Host& host = graph.host();
    const Ports inputs = {graph, View(node.inputs)};
    const Ports outputs = {graph, View(node.outputs)};
    if (inputs.size() != outputs.size()) return host.Fail("it needs an output for each input");
    const auto& params = ParamsOf<TfLiteWhileParams>(node);
    condition_ = FindCallee(host, params.cond_subgraph_index, inputs.size(), 1);
    body_ = FindCallee(host, params.body_subgraph_index, inputs.size(), inputs.size());
    if (condition_ == nullptr || body_ == nullptr) return kTfLiteError;

    condition_->DropUnusedInputs();
    DELCHECK_RETURN_IF_FAILED(ShapeInputsLike(inputs, *condition_));
    DELCHECK_RETURN_IF_FAILED(condition_->Allocate());
    DELCHECK_RETURN_IF_FAILED(ShapeInputsLike(inputs, *body_));
    DropUnreadInvariants(graph, node);
    MarkBorrowed(Ports::InputsOf(*body_));
    DELCHECK_RETURN_IF_FAILED(body_->Allocate());

    const Ports results = Ports::OutputsOf(*body_);
    dynamic_ |= body_->has_dynamic_tensors() || !AllShapes(Ports::InputsOf(*body_), results, Alike);
    if (!dynamic_) return ShapeOutputsLike(results, outputs);
    MakeDynamic(outputs);
    return kTfLiteOk;
  }

  // The node's outputs hold the loop's state.
  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    const Ports inputs = {graph, View(node.inputs)};
    const Ports state = {graph, View(node.outputs)};
    DELCHECK_RETURN_IF_FAILED(condition_->Allocate());
    DELCHECK_RETURN_IF_FAILED(body_->Allocate());
    DELCHECK_RETURN_IF_FAILED(Advance(inputs, state));
    DELCHECK_RETURN_IF_FAILED(Lend({graph, UnreadInvariants(node)}, Ports::InputsOf(*body_)));
    if (!dynamic_) DELCHECK_RETURN_IF_FAILED(Lend(state, Ports::InputsOf(*body_)));

    for (int turns = 0;; ++turns) {
      bool holds = false;
      DELCHECK_RETURN_IF_FAILED(RunCallee(*condition_));
      DELCHECK_RETURN_IF_FAILED(
          ReadCondition(graph.host(), Ports::OutputsOf(*condition_)[0], holds));
      if (!holds) break;
      if (turns == kMaxLoopIterations) {
        return graph.host().Fail(absl::StrCat("the loop has not ended after ", turns, " turns"));
      }
      if (dynamic_) DELCHECK_RETURN_IF_FAILED(PassArguments(state, *body_));
      DELCHECK_RETURN_IF_FAILED(RunCallee(*body_));
      DELCHECK_RETURN_IF_FAILED(Advance(Ports::OutputsOf(*body_), state));
    }
    DismissCallee(*condition_);
    DismissCallee(*body_);
    return kTfLiteOk;
  }

 private:
  // A loop may pass between a scalar and a vector of one.
  static bool Alike(const Shape& a, const Shape& b) {
    return a == b || (a.size() + b.size() == 1 && ElementCount(a) == ElementCount(b));
  }

  // A value that the body passes on unchanged, and that nobody reads after the loop, is never
  // copied. The node then lists -1 among its outputs, which delegates get to see.
  void DropUnreadInvariants(Subgraph& graph, TfLiteNode& node) const {
    const std::vector<int> readers = graph.CountReaders();
    for (int i = 0; i < node.outputs->size; ++i) {
      int& output = node.outputs->data[i];
      if (!graph.tensors().contains(output) || readers[output] > 0) continue;
      if (body_->inputs()[i] != body_->outputs()[i]) continue;
      if (HasFixedElementSize(graph.tensors()[output].type)) output = kTfLiteOptionalTensor;
    }
  }

  // The node's inputs, with -1 for all but those.
  static std::vector<int> UnreadInvariants(const TfLiteNode& node) {
    std::vector<int> inputs = ToVector(node.inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (node.outputs->data[i] != kTfLiteOptionalTensor) inputs[i] = kTfLiteOptionalTensor;
    }
    return inputs;
  }

  // Makes `values` the condition's inputs and the loop's state.
  TfLiteStatus Advance(const Ports& values, const Ports& state) {
    if (dynamic_) {
      DELCHECK_RETURN_IF_FAILED(ShapeInputsLike(values, *condition_));
      DELCHECK_RETURN_IF_FAILED(condition_->Allocate());
    }
    DELCHECK_RETURN_IF_FAILED(CopyValues(values, Ports::InputsOf(*condition_)));
    return CopyValues(values, state);
  }

  Subgraph* condition_ = nullptr;
  Subgraph* body_ = nullptr;
  bool dynamic_ = false;
};

class CallOnceKernel : public CpuKernel {
 public:
  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    if (node.inputs->size + node.outputs->size > 0)
      return graph.host().Fail("it takes no operands");
    callee_ =
        FindCallee(graph.host(), ParamsOf<TfLiteCallOnceParams>(node).init_subgraph_index, 0, 0);
    return callee_ != nullptr ? kTfLiteOk : kTfLiteError;
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& /*node*/) override {
    std::set<int>& done = graph.host().resources.initialized_subgraphs;
    if (done.count(callee_->index()) > 0) return kTfLiteOk;
    DELCHECK_RETURN_IF_FAILED(callee_->Allocate());
    DELCHECK_RETURN_IF_FAILED(callee_->Invoke());
    callee_->ReleaseArena();
    done.insert(callee_->index());
    return kTfLiteOk;
  }

 private:
  Subgraph* callee_ = nullptr;
};

}  // namespace

std::unique_ptr<CpuKernel> MakeControlFlowKernel(TfLiteBuiltinOperator op) {
  if (op == kTfLiteBuiltinIf || op == kTfLiteBuiltinStablehloComposite)
    return std::make_unique<BranchKernel>(op == kTfLiteBuiltinIf);
  if (op == kTfLiteBuiltinWhile) return std::make_unique<WhileKernel>();
  if (op == kTfLiteBuiltinCallOnce) return std::make_unique<CallOnceKernel>();
  return nullptr;
}

}  // namespace delcheck
