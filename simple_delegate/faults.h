// The defects that a fake can be given with `fault=NAME`, and the legal habits that it can be
// given with `quirk=NAME`. A checker must report each of the first and none of the second.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace delcheck {

namespace fake {
class Habit;
}

// The kinds of defect in public reports on real delegates.
enum class DefectClass {
  kBrokenClaim,  // Claims a node, then cannot run it.
  kBoundaries,   // Graph structure and partition boundaries.
  kOptions,      // Options ignored or misread.
  kLeaks,
  kStaleState,  // Resizes, buffers, variables and caches.
  kLifecycle,   // Pointers' lifetimes, failures and threads.
  kOperands,    // Constant, fp16 and omitted operands.
  kQuantization,
  kExtremeRanks,
  kFusions,
  kBroadcasting,
  kLayout,  // Layout and channel padding.
  kRangeAndRounding,
  kScale,  // Needs many elements, nodes or runs.
};

struct FakeFault {
  const char* name;
  std::unique_ptr<fake::Habit> (*make)();
  DefectClass defect_class;
  const char* rule;   // The id of the rule that names its cause.
  const char* cases;  // A glob for the ids of the cases that concern it.
  const char* description;
  // What else it needs, as KEY=VALUE. `fault=NAME` implies these, except that a value with `{tmp}`
  // must be passed, because only the caller can supply the folder.
  std::vector<std::string> options = {};
};

struct FakeQuirk {
  const char* name;
  std::unique_ptr<fake::Habit> (*make)();
  const char* description;
};

const std::vector<FakeFault>& AllFaults();
const std::vector<FakeQuirk>& AllQuirks();
// For `arithmetic=NAME`: habits that are legal only once --precision or --allow declares them.
const std::vector<FakeQuirk>& AllLooseArithmetic();

}  // namespace delcheck
