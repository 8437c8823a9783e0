// The rules that a delegate is held to. An id is never reused or renamed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace delcheck {

// An error is what the real runtime can turn into a wrong result, a crash or a lost delegation.
enum class Severity { kWarning, kError };

enum class Rule {
  kWrongValue,
  kWrongShape,
  kPrecisionLoss,
  kBias,
  kExtremeValue,
  kNotBitExact,

  kNothingClaimed,
  kFailedAfterClaim,
  kPrepareFailed,

  kPartitionWrongValue,

  kFallbackWrongValue,
  kGraphChanged,

  kStaleState,
  kNondeterministic,
  kCacheMismatch,
  kRefusedStep,
  kBufferHandle,

  kPairWrongValue,
  kPairConflict,

  kIgnoredFailure,
  kForbiddenCallback,
  kEditedForeignNode,
  kEditedTensor,

  kNeedsDisjointTensors,
  kStaleDataPointer,
  kStaleTensorPointer,
  kStaleNodePointer,
  kStalePlanPointer,
  kStaleDimsPointer,
  kTensorIndex,
  kWroteInput,
  kWroteConstant,
  kWrotePastOutput,
  kReadPastInput,
  kOutputUnwritten,

  kHeapLeak,
  kDescriptorLeak,
  kMappingLeak,

  kCrash,
  kHang,
  kException,
  kExit,
};

struct RuleInfo {
  Rule rule;
  const char* id;
  Severity severity;
  const char* contract;  // One sentence.
  const char* why;
  const char* fix;
};

const std::vector<RuleInfo>& AllRules();
const RuleInfo& Describe(Rule rule);

// Ignores letter case.
std::optional<Rule> ParseRule(const std::string& id);

const char* SeverityName(Severity severity);

}  // namespace delcheck
