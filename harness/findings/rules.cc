#include "harness/findings/rules.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace delcheck {

const std::vector<RuleInfo>& AllRules() {
  constexpr Severity kError = Severity::kError;
  constexpr Severity kWarning = Severity::kWarning;
  static const auto* const rules = new std::vector<RuleInfo>{
      {Rule::kWrongValue, "numeric.wrong-value", kError,
       "Every output element lies within the error that the declared arithmetic can cause.",
       "The interval is derived from the exact result and holds for any summation order and any "
       "usual rounding, so a value outside it was computed wrongly.",
       "Look at what the failing cases share: an ignored option, a broadcast, a channel tail or a "
       "zero point. If the arithmetic is looser on purpose, declare it with --precision or "
       "--allow."},
      {Rule::kWrongShape, "numeric.wrong-shape", kError,
       "Every output has the shape and type that the builtin operator gives it.",
       "Later nodes and the application size their reads by the tensor's shape.",
       "Resize outputs in the kernel's prepare, or set RequirePropagatedShapes and leave them to "
       "the runtime."},
      {Rule::kPrecisionLoss, "numeric.precision-loss", kError,
       "Float results are as precise as the declared --precision.",
       "The errors are too large for the declared precision, but fit a lower one. Applications "
       "that ask for float32 rely on its range and its 24 bits.",
       "Keep tensors and accumulators in float32, or declare --precision fp16-storage or fp16."},
      {Rule::kBias, "numeric.bias", kError,
       "Rounding errors do not lean one way by more than legal rounding does.",
       "Errors that share a sign add up from layer to layer, where unbiased ones cancel.",
       "Round to nearest instead of truncating. For float hardware that truncates by design, use "
       "--allow truncation."},
      {Rule::kExtremeValue, "numeric.extreme-value", kWarning,
       "Huge, tiny and non-finite values give the results that ordinary values would predict.",
       "Trained models seldom hold such values, but one NaN or wrapped sum spoils all that "
       "follows.",
       "Clamp the argument of an exponential, and saturate before narrowing an integer."},
      {Rule::kNotBitExact, "numeric.not-bit-exact", kError,
       "Under --exact, every output equals the recorded one bit for bit.",
       "You asked for equality with the recorded runtime, which is stricter than correctness.",
       "Follow the recorded kernel's order of operations and rounding, or drop --exact."},

      {Rule::kNothingClaimed, "claim.nothing", kError,
       "The delegate claims at least one node in the run.",
       "A delegate that claims nothing leaves every result to the CPU, so nothing was checked.",
       "Check that its device and options are set up, and that the selected cases include an "
       "operator and a type that it supports."},
      {Rule::kFailedAfterClaim, "claim.failed-after-claim", kError,
       "A delegate that claims a node can initialize, prepare and run it.",
       "One such node makes the runtime drop every delegate from the whole model, or stops the "
       "run.",
       "Test the same limit (rank, batch, type, scale) when choosing nodes, and decline the node."},
      {Rule::kPrepareFailed, "claim.prepare-failed", kError,
       "The delegate's Prepare succeeds on a valid graph, also when it claims nothing.",
       "An error from Prepare removes every delegate from the model, other vendors' too.",
       "Leave unsupported nodes out of the claim and return kTfLiteOk."},

      {Rule::kCrash, "process.crash", kError, "The delegate does not crash its process.",
       "A delegate runs inside the application, which dies with it.",
       "Start from the stack trace, and run the case under a debugger."},
      {Rule::kHang, "process.hang", kError, "Every call into the delegate returns.",
       "The runtime cannot interrupt a delegate, so the application's thread is lost.",
       "Look for a wait without a timeout. If the device is merely slow, raise --timeout."},
      {Rule::kException, "process.exception", kError, "No C++ exception leaves the delegate.",
       "The runtime is built without exception handling, so one that escapes ends the process.",
       "Catch exceptions in each callback, report them with ReportError, and return kTfLiteError."},
      {Rule::kExit, "process.exit", kError, "The delegate does not end its process.",
       "Calling exit takes away the application's chance to fall back to the CPU.",
       "Report the problem with ReportError and return kTfLiteError."},
  };
  return *rules;
}

const RuleInfo& Describe(Rule rule) {
  const std::vector<RuleInfo>& rules = AllRules();
  return *std::find_if(rules.begin(), rules.end(),
                       [rule](const RuleInfo& info) { return info.rule == rule; });
}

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
