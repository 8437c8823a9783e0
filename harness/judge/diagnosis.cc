#include "harness/judge/diagnosis.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "harness/cases/variants.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Larger graphs are for `delcheck model`.
constexpr size_t kMaxIsolatedNodes = 32;

// The calls that the real runtime can fail when they are made correctly.
bool CanReallyFail(HostCall::Kind call) {
  return call == HostCall::Kind::kReplaceNodeSubsets || call == HostCall::Kind::kResizeTensor ||
         call == HostCall::Kind::kPreviewPartitioning || call == HostCall::Kind::kGetModelMetadata;
}

// In a large graph, only the first of those that have the same operator, options and shapes.
std::vector<int> NodesToIsolate(const Graph& graph) {
  std::vector<int> nodes;
  std::set<std::string> kinds;
  for (const Node& node : graph.nodes) {
    std::string kind = NodeName(node);
    for (const OptionText& option : DescribeOptions(node.op, node.options))
      absl::StrAppend(&kind, ",", option.name, option.value);
    for (const int input : node.inputs)
      absl::StrAppend(&kind, ",", input < 0 ? "" : ShapeText(graph.tensors[input].shape));
    if (kinds.insert(kind).second || graph.nodes.size() <= kMaxIsolatedNodes)
      nodes.push_back(static_cast<int>(&node - graph.nodes.data()));
  }
  return nodes;
}

class Diagnosis {
 public:
  Diagnosis(const Case& test_case, const Observation& observation, CaseResult result,
            const VariantRunner& run)
      : case_(test_case), observation_(observation), result_(std::move(result)), run_(run) {}

  CaseResult Make() && {
    if (case_.inspects_loading) return AfterNullCallback();
    if (!case_.neighbours.empty() && run_(WithoutSubject(case_)).outcome == Outcome::kFailed) {
      return Excused("the other delegate fails the case by itself");
    }
    if (IsOf(finding().rule, kRefusal) && NodeChangedHands()) return Declined();
    if (case_.injected_failure) return AfterInjectedFailure();
    if (ComesOfPoisonedDims()) {
      Rename(Rule::kStaleDimsPointer, "the outcome depends on what a freed dims array holds");
      return std::move(result_);
    }
    if (finding().rule == Rule::kOutputUnwritten && ComesOf(Step::Kind::kSwapBuffers)) {
      Rename(Rule::kStaleDataPointer, "only after the buffers were swapped");
    }
    if (!finding().step ||
        !(IsOf(finding().rule, kAboutResults) || IsOf(finding().rule, kRefusal))) {
      return std::move(result_);
    }
    const absl::StatusOr<Case> plain = PlainVariant(case_, InputSetAtFailure());
    if (!plain.ok()) return std::move(result_);

    const CaseResult alone = FailedPlainly() ? result_ : run_(*plain);
    if (alone.outcome == Outcome::kFailed) {
      finding() = *FirstError(alone.findings);
      if (IsOf(finding().rule, kAboutResults)) BlameNodeOrPartition(*plain);
    } else if (alone.outcome == Outcome::kDeclined && IsOf(finding().rule, kRefusal) &&
               Earlier(Step::Kind::kResize) != nullptr) {
      // It would have declined this shape from the start, and it said so cleanly.
      return Declined();
    } else if (alone.outcome != Outcome::kNotRun) {
      BlameCircumstance(*plain);
    }
    return std::move(result_);
  }

 private:
  Finding& finding() { return *absl::c_find_if(result_.findings, IsError); }

  CaseResult Excused(const char* why) const {
    return {
        result_.label, Outcome::kNotRun, {}, Gap{GapCause::kOthersFail, why}, result_.worker_died};
  }

  CaseResult Declined() const { return {result_.label, Outcome::kDeclined}; }

  // One cause stands for all the outputs that were wrong at that step.
  void Rename(Rule rule, const std::string& circumstance) {
    std::vector<Finding>& all = result_.findings;
    const auto later = absl::c_find_if(all, IsError) + 1;
    const auto is_symptom = [](const Finding& other) { return IsOf(other.rule, kAboutResults); };
    all.erase(std::remove_if(later, all.end(), is_symptom), all.end());
    finding().rule = rule;
    finding().message = absl::StrCat(circumstance, ": ", finding().message);
  }

  // The latest step of this kind, up to the one that failed.
  const Step* Earlier(Step::Kind kind) {
    for (int i = *finding().step; i >= 0; --i) {
      if (case_.steps[i].kind == kind) return &case_.steps[i];
    }
    return nullptr;
  }

  int InputSetAtFailure() {
    const Step& failed = case_.steps[*finding().step];
    const Step* resize = Earlier(Step::Kind::kResize);
    return failed.invokes() || resize == nullptr ? failed.input_set : resize->input_set;
  }

  // Whether the steps so far were just those of the plain variant.
  bool FailedPlainly() {
    constexpr Step::Kind kPlain[] = {Step::Kind::kApply, Step::Kind::kAllocate,
                                     Step::Kind::kInvoke};
    const auto same = [](const Step& step, Step::Kind kind) {
      return step.kind == kind && step.slot == kSubjectSlot && !step.on_other_thread;
    };
    const int count = *finding().step + 1;
    return count <= static_cast<int>(std::size(kPlain)) &&
           std::equal(case_.steps.begin(), case_.steps.begin() + count, kPlain, same);
  }

  // An undo leaves each delegate's tags on its old outputs, so the runtime itself may refuse a node
  // to one delegate that the other had before.
  bool NodeChangedHands() const {
    std::map<std::pair<int, int>, int> first_owner;
    for (const StepResult& step : observation_.steps) {
      for (const Claim& claim : step.claims) {
        for (const int node : claim.nodes) {
          if (node >= case_.model.graphs[claim.subgraph].nodes.size()) continue;
          const auto owner = first_owner.emplace(std::pair(claim.subgraph, node), claim.slot).first;
          if (owner->second != claim.slot) return true;
        }
      }
    }
    return false;
  }

  // A dims array comes from malloc, so no guard page can tell that it was used too late.
  bool ComesOfPoisonedDims() {
    const bool is_symptom = finding().step || IsOf(finding().rule, kOfWrongSizes);
    if (!is_symptom || !case_.strict) return false;
    // That is a corrupted heap, which shows or not with where blocks lie, and poison moves them.
    if (observation_.died_between_calls) return false;
    Case spared = case_;
    spared.poisons_dims = false;
    // The failure must follow the poison, in an order that one which varies by itself will not.
    constexpr bool kPoisons[] = {false, false, true, true, false, true, false, true};
    return std::all_of(std::begin(kPoisons), std::end(kPoisons), [&](bool poisons) {
      const CaseResult other = run_(poisons ? case_ : spared);
      const Finding* error = FirstError(other.findings);
      return poisons == (error != nullptr && error->message == finding().message);
    });
  }

  CaseResult AfterNullCallback() {
    Case with_callback = case_;
    with_callback.inspects_loading = false;
    if (result_.worker_died && !run_(with_callback).worker_died)
      Rename(Rule::kNullErrorCallback, "only with a null report_error");
    return std::move(result_);
  }

  CaseResult AfterInjectedFailure() {
    Case unharmed = case_;
    unharmed.injected_failure.reset();
    const CaseResult otherwise = run_(unharmed);
    if (otherwise.outcome == Outcome::kFailed) {
      // Then it is the business of the cases that fail no call.
      return Excused("it fails even when no host call does");
    }
    const HostCall::Kind call = case_.injected_failure->call;
    if (finding().rule != Rule::kGraphChanged) {
      Rename(Rule::kIgnoredFailure, absl::StrCat("after ", HostCallName(call), " failed"));
    }
    if (!CanReallyFail(call)) {
      for (Finding& each : result_.findings) each.severity = Severity::kWarning;
      result_.outcome = Outcome::kPassed;
    }
    return std::move(result_);
  }

  // It is wrong on a fresh interpreter too: is any node wrong by itself?
  void BlameNodeOrPartition(const Case& plain) {
    const Graph& graph = plain.model.graphs.front();
    const int count = static_cast<int>(graph.nodes.size());
    const std::vector<int> nodes = NodesToIsolate(graph);
    if (plain.focus.size() == 1 || nodes.size() > kMaxIsolatedNodes) return;
    if (count == 1 && plain.model.graphs.size() == 1) return;
    // The nodes of its branches cannot be run alone here, so none would be shown to be right.
    if (count == 1 && graph.nodes.front().op != kTfLiteBuiltinWhile &&
        RunsSubgraphs(graph.nodes.front()))
      return;
    const absl::StatusOr<std::vector<Array>> tensors =
        ReferenceTensors(plain.model, plain.input_sets.front());
    if (!tensors.ok()) return;

    const Wiring wiring(graph);
    for (const int node : nodes) {
      // One that unpacks a constant goes with its readers, unless it makes an output.
      const auto is_inner_constant = [&](int tensor) {
        return wiring.unpacker_of.count(tensor) > 0 &&
               !absl::c_linear_search(graph.outputs, tensor);
      };
      if (absl::c_any_of(graph.nodes[node].outputs, is_inner_constant)) continue;
      const absl::StatusOr<Case> isolated = IsolateNodes(plain.model, wiring, {node}, *tensors);
      if (!isolated.ok()) continue;
      const CaseResult alone = run_(*isolated);
      if (alone.outcome != Outcome::kFailed) continue;
      // The graph did run, so a node that is refused alone does not explain its result.
      if (IsOf(FirstError(alone.findings)->rule, kRefusal)) continue;
      finding() = *FirstError(alone.findings);
      Rename(finding().rule, absl::StrCat("node ", node, ", run alone"));
      finding().node = node;
      finding().tensor.reset();
      result_.label.op = isolated->label.op;
      result_.label.type = isolated->label.type;
      return;
    }
    // Precision that is lost between the nodes is still lost precision.
    if (finding().rule != Rule::kPrecisionLoss) {
      Rename(Rule::kPartitionWrongValue,
             absl::StrCat("each ", nodes.size() < count ? "kind of " : "",
                          "node is right alone, but in this graph"));
    }
  }

  // It is right on a fresh interpreter, so the cause is in what the case did besides.
  void BlameCircumstance(Case plain) {
    const bool wrong = IsOf(finding().rule, kAboutResults);
    const StepResult& failed = observation_.steps[*finding().step];
    const Step* restart = Earlier(Step::Kind::kRestart);
    if (restart != nullptr && restart->layout != TensorLayout::kApart) {
      plain.steps.insert(plain.steps.begin(), *restart);
      if (run_(plain).outcome == Outcome::kFailed) {
        return Rename(Rule::kNeedsDisjointTensors, "only when tensors share memory");
      }
    }
    if (!failed.delegated && WasTakenAway()) {
      Rename(Rule::kFallbackWrongValue, "on the CPU, after the delegate was removed");
    } else if (!case_.neighbours.empty() && !FailsWithoutNeighbours()) {
      Rename(wrong ? Rule::kPairWrongValue : Rule::kPairConflict, "only beside another delegate");
    } else if (ComesOf(Step::Kind::kRunAlongside)) {
      Rename(Rule::kConcurrentUse, "only while another instance runs");
    } else if (ComesOf(Step::Kind::kRunOtherWeights)) {
      Rename(Rule::kCacheMismatch, "only after the same graph ran with other weights");
    } else if (restart != nullptr && !FailsFrom(*restart)) {
      Rename(Rule::kCacheMismatch, "only in a second instance of the delegate");
    } else if (!wrong && failed.failed_callback.empty() && case_.steps[*finding().step].invokes()) {
      // No kernel failed, so what did is the copy of a stale tensor.
      Rename(Rule::kBufferHandle, "an output could not be copied back");
    } else if (!wrong) {
      Rename(Rule::kRefusedStep, "it runs on a fresh interpreter, but not at this step");
    } else if (failed.left_on_device) {
      Rename(Rule::kBufferHandle, "in a later run, with an output behind a buffer handle");
    } else if (ComesOf(Step::Kind::kSwapBuffers)) {
      Rename(Rule::kStaleDataPointer, "only after the buffers were swapped");
    } else {
      Rename(Rule::kStaleState, "it is right on a fresh interpreter, but here");
    }
  }

  bool WasTakenAway() {
    for (int i = 0; i < *finding().step; ++i) {
      if (case_.steps[i].may_fail && observation_.steps[i].status != kTfLiteOk) return true;
    }
    return Earlier(Step::Kind::kRemoveDelegates) != nullptr ||
           Earlier(Step::Kind::kInvokeWithFallback) != nullptr;
  }

  bool FailsFrom(const Step& restart) const {
    Case rest = case_;
    rest.steps.assign(&restart, case_.steps.data() + case_.steps.size());
    rest.loop_start.reset();
    return run_(rest).outcome == Outcome::kFailed;
  }

  bool FailsWithoutNeighbours() const {
    Case alone = case_;
    const auto applies_neighbour = [](const Step& step) { return step.slot != kSubjectSlot; };
    alone.steps.erase(std::remove_if(alone.steps.begin(), alone.steps.end(), applies_neighbour),
                      alone.steps.end());
    alone.neighbours.clear();
    alone.loop_start.reset();
    return run_(alone).outcome == Outcome::kFailed;
  }

  // Whether the case is right without its steps of this kind.
  bool ComesOf(Step::Kind kind) {
    if (Earlier(kind) == nullptr) return false;
    Case without = case_;
    for (Step& step : without.steps) {
      if (step.kind == kind) step.kind = Step::Kind::kAllocate;
    }
    return run_(without).outcome != Outcome::kFailed;
  }

  const Case& case_;
  const Observation& observation_;
  CaseResult result_;
  const VariantRunner& run_;
};

}  // namespace

CaseResult Diagnose(const Case& test_case, const Observation& observation, CaseResult result,
                    const VariantRunner& run) {
  if (result.outcome != Outcome::kFailed) return result;
  return Diagnosis(test_case, observation, std::move(result), run).Make();
}

}  // namespace delcheck
