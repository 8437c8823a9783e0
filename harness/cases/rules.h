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
  kConcurrentUse,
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
  kSanitizerReport,

  kUndefinedSymbol,
  kNullErrorCallback,
  kOpaquePlugin,
};

// What code may ask of a rule. One may be of several classes.
enum RuleClass {
  kNoClass = 0,
  kAboutValues = 1,     // Looser arithmetic could explain it.
  kAboutResults = 2,    // An output's values or shape.
  kRefusal = 4,         // A call returned an error.
  kDeath = 8,           // The worker did not answer.
  kStrayMemory = 16,    // What else it breaks depends on what lies there.
  kNeedsHistory = 32,   // The first run is right.
  kOfWrongSizes = 64,   // Sizes that were read from freed memory could cause it.
  kOnlyASymptom = 128,  // Unrelated defects can share it.
  kLeak = 256,          // It is a warning if there was no time to tell it from a cache.
};

struct RuleInfo {
  Rule rule;
  const char* id;
  Severity severity;
  int classes;
  const char* contract;  // One sentence.
  const char* why;
  const char* fix;
};

// In the order of the enum.
const std::vector<RuleInfo>& AllRules();
const RuleInfo& Describe(Rule rule);

inline bool IsOf(Rule rule, RuleClass wanted) { return (Describe(rule).classes & wanted) != 0; }
// Ignores letter case.
std::optional<Rule> ParseRule(const std::string& id);

const char* SeverityName(Severity severity);

}  // namespace delcheck
