// Known failures, as a text file that people edit:
//
//   format 1
//   # RULE               CASES                      REASON
//   numeric.wrong-value  numeric/SUM/int8/*         Reads its bytes as uint8.
//   process.crash        numeric/PAD/*rank=6*       [deep] Only ranks up to 5 were meant to work.
//   process.hang         lifecycle/*thread*         [flaky] The driver sometimes loses a fence.
//
// An entry that no longer fails is stale, and fails the run. [flaky] turns that off, and
// [standard] or [deep] names the lowest level at which the entry fails.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/operator_case.h"
#include "harness/cases/case_result.h"

namespace delcheck {

struct BaselineEntry {
  Rule rule = Rule::kWrongValue;
  std::string pattern;
  std::string reason;
  bool flaky = false;
  Level level = Level::kQuick;
  int line = 0;
};

struct Baseline {
  std::vector<BaselineEntry> entries;

  // The first entry that covers the finding, or null.
  const BaselineEntry* Find(Rule rule, const std::string& case_id) const;

  // Whether the result has errors, all of which are covered.
  bool Excuses(const CaseResult& result) const;

  // An entry is judged only if every case that it matches was run: `left_out` holds the ids that
  // a filter or a shard dropped.
  std::vector<std::string> StaleEntries(const std::vector<CaseResult>& results,
                                        const std::vector<std::string>& left_out,
                                        Level level) const;
};

absl::StatusOr<Baseline> ParseBaseline(const std::string& text);
absl::StatusOr<Baseline> ReadBaseline(const std::string& path);

}  // namespace delcheck
