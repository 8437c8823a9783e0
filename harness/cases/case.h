// A case is data: a model, its inputs and a list of steps. So the same case runs on the shim or in
// the real runtime, and can be saved, shrunk and replayed.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/delegate_spec.h"
#include "interpreter_shim/model/model.h"
#include "interpreter_shim/runtime/observer.h"
#include "interpreter_shim/runtime/runtime_options.h"

namespace delcheck {

// The delegate under test. Slot n above it is Case::neighbours[n - 1].
inline constexpr int kSubjectSlot = 0;

struct Step {
  enum class Kind {
    kApply,               // ModifyGraphWithDelegate.
    kAllocate,            // AllocateTensors.
    kResize,              // Give the graph's inputs the shapes of an input set.
    kInvoke,              // Write an input set, run, and read the outputs.
    kInvokeWithFallback,  // The same, on the CPU if a delegate fails.
    kRemoveDelegates,
    kReleaseMemory,  // ReleaseNonPersistentMemory.
    kSwapBuffers,    // Give the graph's inputs and outputs new buffers of the application's own.
    kKeepOnDevice,   // Let outputs stay behind their buffer handles until they are read.
    kClose,          // Destroy the interpreter. The next step that names it makes a new one.
    kRestart,        // Destroy every interpreter and delegate. Later ones use `layout`.
    // Another instance of the delegate, with an interpreter of its own whose results do not count:
    kRunOtherWeights,  // It runs the same graph with other weights, and ends.
    kRunAlongside,     // It runs an input set over and over on another thread, until the case ends.
  };

  Kind kind = Kind::kAllocate;
  int slot = kSubjectSlot;
  int input_set = 0;
  int interpreter = 0;  // All of a case's interpreters load its model and share its delegates.
  TensorLayout layout = TensorLayout::kApart;
  bool may_fail = false;  // An error status is no finding, and the case goes on.
  bool on_other_thread = false;

  static Step Apply(int slot = kSubjectSlot) { return {Kind::kApply, slot}; }
  static Step Allocate() { return {Kind::kAllocate}; }
  static Step Resize(int input_set) { return {Kind::kResize, kSubjectSlot, input_set}; }
  static Step Invoke(int input_set) { return {Kind::kInvoke, kSubjectSlot, input_set}; }
  static Step Restart(TensorLayout layout = TensorLayout::kApart) {
    return {Kind::kRestart, kSubjectSlot, 0, 0, layout};
  }

  Step In(int which) const {
    Step step = *this;
    step.interpreter = which;
    return step;
  }
  Step MayFail() const {
    Step step = *this;
    step.may_fail = true;
    return step;
  }

  bool applies_subject() const { return kind == Kind::kApply && slot == kSubjectSlot; }
  bool starts_bystander() const {
    return kind == Kind::kRunOtherWeights || kind == Kind::kRunAlongside;
  }
  bool invokes() const { return kind == Kind::kInvoke || kind == Kind::kInvokeWithFallback; }
};

// The host fails one of the calls that the delegate under test makes.
struct InjectedFailure {
  HostCall::Kind call = HostCall::Kind::kGetExecutionPlan;
  int nth = 1;  // Among the case's calls of that kind, from 1.
};

// "GetExecutionPlan", as the context names it.
const char* HostCallName(HostCall::Kind call);
std::optional<HostCall::Kind> ParseHostCall(const std::string& name);

// Where a case comes from. The data of the last two is somebody's own.
enum class Origin { kSuite, kCaseFolder, kUsersModel };

// Where a case is counted. Known without building it.
struct CaseLabel {
  std::string id;    // Starts with the suite's name and a slash.
  std::string op;    // The operator that the case is about, or empty.
  std::string type;  // Its type label, or empty.
  Origin origin = Origin::kSuite;
};

struct Case {
  CaseLabel label;
  Model model;
  std::vector<std::vector<Array>> input_sets;
  std::vector<Step> steps;
  std::vector<DelegateSpec> neighbours;
  std::optional<InjectedFailure> injected_failure;
  // The case is declined, and stops early, unless the delegate claims one of these nodes of the
  // primary graph. If empty, any claim will do and every step runs.
  std::vector<int> focus;
  bool extreme = false;      // Wrong results are warnings.
  bool strict = true;        // See RuntimeOptions::strict. The watcher needs it.
  bool poisons_dims = true;  // The watcher overwrites a dims array that the host has freed.
  // The steps from this one on are a loop, which is repeated to see whether it leaks.
  std::optional<int> loop_start;
  // Outputs that came with the case, by input set. They stand in where we have no reference.
  std::vector<std::vector<Array>> recorded_outputs;

  // It is about how real loaders would fare with the library, and about nothing else.
  bool inspects_loading = false;
  bool timed = false;  // The host says what each step cost.

  bool involves_others() const { return !neighbours.empty() || injected_failure; }
};

// A case that has not been built, so that listing, filtering and sharding make no tensors.
struct PlannedCase {
  CaseLabel label;
  std::function<absl::StatusOr<Case>()> build;  // Unimplemented if it cannot apply.

  // With its label.
  absl::StatusOr<Case> Build() const;
};

// Apply the delegate, allocate, and invoke once with each input set. Inputs whose shapes differ
// from the model's are resized first.
std::vector<Step> PlainSteps(const Model& model, const std::vector<std::vector<Array>>& input_sets);
inline constexpr size_t kPlainSteps = 3;  // For one input set of the model's shapes.

// "numeric" for "numeric/ADD/...".
std::string SuiteOf(const std::string& case_id);

// Shell wildcards, in which '*' also crosses '/'. Ignores letter case.
bool MatchesGlob(const std::string& glob, const std::string& case_id);

// Refuses a case whose steps or inputs do not fit its model, as a hand-edited one may not.
absl::Status ValidateCase(const Case& test_case);

// One NEG on one float, for where any valid model will do.
Case SmallestCase();

// One that cannot be built, so that it is counted and named.
PlannedCase Unbuildable(CaseLabel label, const absl::Status& why);

}  // namespace delcheck
