#include "harness/cases/rules.h"

#include "absl/strings/match.h"

namespace delcheck {

// NOLINTNEXTLINE(readability-function-size): it is one table.
const std::vector<RuleInfo>& AllRules() {
  constexpr Severity kError = Severity::kError;
  constexpr Severity kWarning = Severity::kWarning;
  constexpr int kValue = kAboutValues | kAboutResults | kOnlyASymptom;
  static const auto* const rules = new std::vector<RuleInfo>{
      {Rule::kWrongValue, "numeric.wrong-value", kError, kValue,
       "Every output element lies within the error that the declared arithmetic can cause.",
       "The interval is derived from the exact result and holds for any summation order and any "
       "usual rounding, so a value outside it was computed wrongly.",
       "Look at what the failing cases share: an ignored option, a broadcast, a channel tail or a "
       "zero point. If the arithmetic is looser on purpose, declare it with --precision or "
       "--allow."},
      {Rule::kWrongShape, "numeric.wrong-shape", kError, kAboutResults | kOnlyASymptom,
       "Every output has the shape and type that the builtin operator gives it.",
       "Later nodes and the application size their reads by the tensor's shape.",
       "Resize outputs in the kernel's prepare, or set RequirePropagatedShapes and leave them to "
       "the runtime."},
      {Rule::kPrecisionLoss, "numeric.precision-loss", kError, kValue,
       "Float results are as precise as the declared --precision.",
       "The errors are too large for the declared precision, but fit a lower one. Applications "
       "that ask for float32 rely on its range and its 24 bits.",
       "Keep tensors and accumulators in float32, or declare the --precision that the finding "
       "names."},
      {Rule::kBias, "numeric.bias", kError, kValue,
       "Rounding errors do not lean one way by more than legal rounding does.",
       "Errors that share a sign add up from layer to layer, where unbiased ones cancel.",
       "Round to nearest instead of truncating. For float hardware that truncates by design, use "
       "--allow truncation."},
      {Rule::kExtremeValue, "numeric.extreme-value", kWarning, kValue,
       "Huge, tiny and non-finite values give the results that ordinary values would predict.",
       "Trained models seldom hold such values, but one NaN or wrapped sum spoils all that "
       "follows.",
       "Clamp the argument of an exponential, and saturate before narrowing an integer."},
      {Rule::kNotBitExact, "numeric.not-bit-exact", kError, kNoClass,
       "Under --exact, every output equals the recorded one bit for bit.",
       "You asked for equality with the recorded runtime, which is stricter than correctness.",
       "Follow the recorded kernel's order of operations and rounding, or drop --exact."},

      {Rule::kNothingClaimed, "claim.nothing", kError, kNoClass,
       "The delegate claims at least one node in the run.",
       "A delegate that claims nothing leaves every result to the CPU, so nothing was checked.",
       "Check that its device and options are set up, and that the selected cases include an "
       "operator and a type that it supports."},
      {Rule::kFailedAfterClaim, "claim.failed-after-claim", kError, kRefusal | kOnlyASymptom,
       "A delegate that claims a node can initialize, prepare and run it.",
       "One such node makes the runtime drop every delegate from the whole model, or stops the "
       "run.",
       "Test the same limit (rank, batch, type, scale) when choosing nodes, and decline the node."},
      {Rule::kPrepareFailed, "claim.prepare-failed", kError, kRefusal | kOnlyASymptom,
       "The delegate's Prepare succeeds on a valid graph, also when it claims nothing.",
       "An error from Prepare removes every delegate from the model, other vendors' too.",
       "Leave unsupported nodes out of the claim and return kTfLiteOk."},

      {Rule::kPartitionWrongValue, "partition.wrong-value", kError, kAboutResults | kOnlyASymptom,
       "Nodes that are right alone are right together, wherever the partition's boundaries lie.",
       "Real models are cut wherever an unsupported node happens to stand, and any tensor inside a "
       "partition may also be read outside it.",
       "Look tensors up by index, not by their position in a list. Write every tensor in "
       "output_tensors, and fuse or fold a tensor away only if nothing else reads it."},

      {Rule::kFallbackWrongValue, "fallback.wrong-value", kError, kNoClass,
       "Once the delegate has failed or been removed, the CPU gives the right result.",
       "Applications rely on falling back, and the runtime restores only the execution plan.",
       "In the kernel's free, clear what you left on the tensors, such as data_is_stale."},
      {Rule::kGraphChanged, "fallback.graph-changed", kError, kNoClass,
       "Once the delegate has failed or been removed, nodes and tensors are as they were.",
       "Undoing a delegation reverts no edit but the remapping of fp16 inputs, so the CPU kernels "
       "run on whatever the delegate left.",
       "Keep rewritten operands, options and types in the delegate's own copy of the graph."},

      {Rule::kStaleState, "lifecycle.stale-state", kError, kNeedsHistory | kOnlyASymptom,
       "A run's result does not depend on earlier runs, earlier shapes or other interpreters.",
       "The same inputs gave the right result in a fresh interpreter, so something was carried "
       "over.",
       "Upload every input and clear every accumulator in each invoke, redo the setup in each "
       "prepare, and keep a partition's state in its user_data."},
      {Rule::kNondeterministic, "lifecycle.nondeterministic", kWarning, kNoClass,
       "The same inputs give the same outputs, bit for bit.",
       "Both results were within bounds, but a difference often comes from a race or from "
       "uninitialized memory.",
       "Fix the order of parallel sums, and initialize padding."},
      {Rule::kCacheMismatch, "lifecycle.cache-mismatch", kError, kNoClass,
       "A second instance of the delegate, with a warm compile cache, works as a first one does, "
       "also after the same graph with other weights.",
       "Users meet the cold path once and the warm path ever after.",
       "Store the order of inputs and outputs with the program, and key it by all that went into "
       "it."},
      {Rule::kConcurrentUse, "lifecycle.concurrent-use", kError, kNeedsHistory,
       "Two instances of the delegate, each with an interpreter and a thread of its own, do not "
       "disturb each other.",
       "Applications run several models at once, and take no lock between them.",
       "Keep scratch memory with the instance, or take a lock around the device. A delegate that "
       "cannot share its device may refuse the second instance."},
      {Rule::kRefusedStep, "lifecycle.refused-step", kError, kNeedsHistory | kOnlyASymptom,
       "What worked on a fresh interpreter works again after a resize, a reallocation or an undo.",
       "The runtime calls prepare any number of times, and applies a static delegate again after "
       "each resize. A failure then stops the application.",
       "Make prepare repeatable. Set AllowDynamicTensors only if the kernel follows a resize."},
      {Rule::kBufferHandle, "lifecycle.buffer-handle", kError, kNeedsHistory,
       "An output that is kept on the device is marked stale after every run, and can be copied "
       "back.",
       "The runtime never sets data_is_stale, and copies only tensors that have it and a handle.",
       "Set data_is_stale in each invoke, and keep the handle valid until FreeBufferHandle."},

      {Rule::kPairWrongValue, "pairwise.wrong-value", kError, kNoClass,
       "Results are right when another delegate shares the graph.",
       "Most applications add XNNPACK behind their own delegate, and the runtime does so by "
       "default.",
       "Treat a tensor as yours only if its `delegate` is you, and read all others from the host."},
      {Rule::kPairConflict, "pairwise.conflict", kError, kNoClass,
       "The delegate can be applied before or after another, and keeps neither from working.",
       "A failure of either removes both, and each works on this graph alone.",
       "Decline nodes whose code is DELEGATE, go by node indices and not by positions in the plan, "
       "and tag no tensor yourself."},

      {Rule::kIgnoredFailure, "contract.ignored-failure", kWarning, kNoClass,
       "When a call to the host fails, the delegate stops or does without it.",
       "A failed replacement can leave the plan half built, and a failed resize leaves the old "
       "buffer. This is an error where the real runtime can fail the call and harm followed.",
       "Check every TfLiteStatus, and pass a failure on."},
      {Rule::kForbiddenCallback, "contract.forbidden-callback", kWarning, kNoClass,
       "The graph is inspected and changed only while the delegate's Prepare runs.",
       "At other times these callbacks log an error, fail and leave their output arguments as they "
       "were.",
       "Copy what you need of the plan and the nodes in Prepare or in the kernel's init."},
      {Rule::kEditedForeignNode, "contract.edited-foreign-node", kError, kNoClass,
       "A node that the delegate does not claim keeps its operands and its options.",
       "GetNodeAndRegistration hands out the runtime's own records, and another kernel runs on "
       "them.",
       "Decide on the claim first and rewrite afterwards, or rewrite a copy."},
      {Rule::kEditedTensor, "contract.edited-tensor", kError, kNoClass,
       "A tensor that others use keeps its type and quantization, and only its producer resizes "
       "it.",
       "The application and the other nodes read and write the tensor as its record describes it.",
       "Convert types, zero points and shapes in the backend's own description of the tensor."},

      {Rule::kNeedsDisjointTensors, "memory.needs-disjoint-tensors", kError, kStrayMemory,
       "Results are right when tensors that are never live together share memory.",
       "The arena reuses a tensor's bytes as soon as its last reader has run, and tensors inside a "
       "partition own none.",
       "Do not identify a tensor by its address, and touch only the node's own inputs, outputs and "
       "temporaries, during its invoke."},
      {Rule::kStaleDataPointer, "memory.stale-data-pointer", kError, kStrayMemory,
       "A tensor's data pointer is read anew in every invoke.",
       "The arena moves at any reallocation, and an application may swap a buffer between two runs "
       "without any prepare.",
       "Compare each pointer with the one that you bound, and bind again when it differs."},
      {Rule::kStaleTensorPointer, "memory.stale-tensor-pointer", kError, kStrayMemory,
       "No TfLiteTensor pointer is kept from one callback to the next, or across AddTensors.",
       "The runtime moves context->tensors whenever it grows, which a small graph never makes it "
       "do.",
       "Keep the index, and look the tensor up in context->tensors when you need it."},
      {Rule::kStaleNodePointer, "memory.stale-node-pointer", kError, kStrayMemory,
       "No node or registration pointer is kept across a replacement, and no TfLiteDelegateParams "
       "is used in free.",
       "The node table moves when it grows by a delegate's node, and the params are freed before "
       "the kernel is.",
       "Keep the node's index, or a copy of the fields that you need."},
      {Rule::kStalePlanPointer, "memory.stale-plan-pointer", kError, kStrayMemory,
       "The execution plan and a partitioning preview are used only until the next request, and "
       "only during Prepare.",
       "Each request frees the answer to the one before, also when it comes from a kernel's init.",
       "Copy the array at once."},
      {Rule::kStaleDimsPointer, "memory.stale-dims-pointer", kError, kStrayMemory,
       "A tensor's dims pointer is not used after the tensor has been resized.",
       "Every resize frees the old array, even when the shape stays the same.",
       "Copy the shape, or read tensor->dims again."},
      {Rule::kTensorIndex, "memory.tensor-index", kError, kStrayMemory,
       "context->tensors is indexed only from 0 to tensors_size - 1.",
       "An omitted operand has the index -1, and what lies around the table is somebody else's "
       "memory.",
       "Test for kTfLiteOptionalTensor, and for node->inputs->size, before you look an operand "
       "up."},
      {Rule::kWroteInput, "memory.wrote-input", kError, kStrayMemory | kOnlyASymptom,
       "A kernel does not write to its inputs, unless they are variables.",
       "A later node may read the same tensor, and an application may run again without refilling "
       "it.",
       "Work in a temporary, or in the output."},
      {Rule::kWroteConstant, "memory.wrote-constant", kError, kStrayMemory,
       "A delegate does not write to a constant.",
       "A model file is mapped read-only, and other nodes and interpreters share its buffers.",
       "Repack the weights into memory of your own."},
      {Rule::kWrotePastOutput, "memory.wrote-past-output", kError,
       kStrayMemory | kOfWrongSizes | kOnlyASymptom,
       "A kernel stays within the bytes of its outputs and temporaries.",
       "The next tensor, or the end of the application's buffer, may follow without a gap.",
       "Store the last partial vector or tile with a mask, or through a padded copy."},
      {Rule::kReadPastInput, "memory.read-past-input", kError,
       kStrayMemory | kOfWrongSizes | kOnlyASymptom,
       "A kernel reads at most 16 bytes past the end of an input, and none before its start.",
       "The runtime leaves no more room than that after a dynamic tensor, and an unmapped page may "
       "follow.",
       "Handle the last partial tile apart, or copy the input into a padded buffer."},
      {Rule::kOutputUnwritten, "memory.output-unwritten", kError, kStrayMemory | kOnlyASymptom,
       "Every invoke writes every element of every output.",
       "The arena is not cleared, and other tensors use the same bytes between two runs.",
       "Look for a tail that the loop leaves out, and write every tensor in output_tensors."},

      {Rule::kHeapLeak, "leak.heap", kError, kLeak,
       "After a warm-up, runs, interpreters and delegates leave no heap memory behind.",
       "A long-lived application runs out of memory. Where the delegate is too slow to tell a leak "
       "from a cache that is still filling, the finding is a warning.",
       "Free in the kernel's free what its init made, and free node->temporaries before replacing "
       "it. Run the case under a leak checker."},
      {Rule::kDescriptorLeak, "leak.descriptor", kError, kLeak,
       "After a warm-up, runs, interpreters and delegates leave no file descriptor open.",
       "A process often has only 1,024, and then no file or device can be opened.",
       "Close devices, fences and shared buffers in the kernel's free, and on every error path."},
      {Rule::kMappingLeak, "leak.mapping", kError, kLeak,
       "After a warm-up, runs, interpreters and delegates leave no memory mapped.",
       "Mapped buffers hold on to device memory, and a process may have only so many mappings.",
       "Unmap buffers in the kernel's free, and join the threads that you start."},

      {Rule::kCrash, "process.crash", kError, kDeath | kOnlyASymptom | kOfWrongSizes,
       "The delegate does not crash its process.",
       "A delegate runs inside the application, which dies with it.",
       "Start from the stack trace, and run the case under a debugger."},
      {Rule::kHang, "process.hang", kError, kDeath | kOnlyASymptom,
       "Every call into the delegate returns.",
       "The runtime cannot interrupt a delegate, so the application's thread is lost.",
       "Look for a wait without a timeout. If the device is merely slow, raise --timeout."},
      {Rule::kException, "process.exception", kError, kDeath | kOnlyASymptom | kOfWrongSizes,
       "No C++ exception leaves the delegate.",
       "The runtime is built without exception handling, so one that escapes ends the process.",
       "Catch exceptions in each callback, report them with ReportError, and return kTfLiteError."},
      {Rule::kExit, "process.exit", kError, kDeath | kOnlyASymptom,
       "The delegate does not end its process.",
       "Calling exit takes away the application's chance to fall back to the CPU.",
       "Report the problem with ReportError and return kTfLiteError."},
      {Rule::kSanitizerReport, "process.sanitizer-report", kWarning, kNoClass,
       "A sanitizer that the delegate was built with has nothing to report.",
       "Undefined behaviour and races give right results until the compiler or the timing changes.",
       "Go to the line that the report names."},

      {Rule::kUndefinedSymbol, "load.undefined-symbol", kWarning, kNoClass,
       "Every function that the library refers to is defined, also one that it never calls.",
       "TFLite's C++ loader binds a function when it is called, but Python's and Android's bind "
       "them "
       "all at once, and refuse the library.",
       "Link the library that has it, and pass -Wl,--no-undefined to the linker."},
      {Rule::kNullErrorCallback, "load.null-error-callback", kError, kNoClass,
       "A plugin can be created with a null report_error.",
       "TFLite's C++ loader, and so --external_delegate_path, passes null.",
       "Test report_error before you call it."},
      {Rule::kOpaquePlugin, "load.opaque-plugin", kWarning, kNoClass,
       "What tflite_plugin_create_delegate returns has a Prepare function.",
       "An opaque delegate has none, and TFLite's --external_delegate_path calls it all the same.",
       "Export TFL_TheStableDelegate, which is how an opaque delegate is meant to be loaded."},
  };
  return *rules;
}

const RuleInfo& Describe(Rule rule) { return AllRules()[static_cast<size_t>(rule)]; }

std::optional<Rule> ParseRule(const std::string& id) {
  for (const RuleInfo& info : AllRules()) {
    if (absl::EqualsIgnoreCase(info.id, id)) return info.rule;
  }
  return std::nullopt;
}

const char* SeverityName(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

}  // namespace delcheck
