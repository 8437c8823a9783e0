// Known failures and claims, as a text file that people edit. docs/ctest-and-ci.md has the rules.
//
//   format 1
//   numeric.wrong-value  numeric/SUM/int8/*    [error<=3] Reads its bytes as uint8.
//   process.crash        numeric/PAD/*rank=6*  [deep] Only ranks up to 5 were meant to work.
//   process.hang         lifecycle/*thread*    [flaky] The driver sometimes loses a fence.
//   memory.*             numeric/TILE/*        Writes to wild addresses.
//   not-run              user/large*           The board has too little memory.
//   unjudged             numeric/SUM/float32/* Long sums in fp16 may be anything.
//   claims               numeric/ADD/int8/*    21 of 24 [which=nR4cW__fdw]
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/operator_case.h"
#include "harness/cases/case_result.h"

namespace delcheck {

struct Claims {
  int64_t claimed = 0;
  int64_t offered = 0;
  std::string which;  // Encodes the cases that are claimed. Empty if only the counts are known.
};

struct BaselineEntry {
  std::string rules;  // A pattern for the rule ids of a known failure. Empty for a claim.
  std::string pattern;
  std::string reason;
  bool flaky = false;
  Level level = Level::kQuick;        // The lowest at which it fails.
  std::optional<double> error_limit;  // For the worst element, in stored numbers.
  Claims claims;
  int line = 0;  // From 1.

  bool is_claim() const { return rules.empty(); }
  bool Covers(Rule rule) const;
  bool Covers(Outcome gap) const;

  // Its rules, or "claims", and its pattern.
  std::string Subject() const;
  // The whole line.
  std::string Text() const;
};

class Baseline {
 public:
  // An error names the line.
  static absl::StatusOr<Baseline> Parse(const std::string& text);

  const std::vector<BaselineEntry>& entries() const { return entries_; }
  const std::string& text() const { return text_; }

  // The positions of the entries whose pattern matches, in ascending order.
  std::vector<size_t> Matching(const std::string& case_id) const;

  // Whether a line of claims matches the case, and whether any other line does.
  bool CountsClaimOf(const std::string& case_id) const {
    return HasEntry(case_id, /*is_claim=*/true);
  }
  bool Excuses(const std::string& case_id) const { return HasEntry(case_id, /*is_claim=*/false); }

  // The first entry that covers the finding, or null.
  const BaselineEntry* Find(Rule rule, const std::string& case_id) const;

  // The entry that accepts that the case was not run or not judged, or null.
  const BaselineEntry* FindGap(const CaseResult& result) const;
  // A failure is kKnown just if all of its errors are covered, whatever another baseline said.
  void Excuse(CaseResult& result) const;

 private:
  bool HasEntry(const std::string& case_id, bool is_claim) const;

  std::string text_;
  std::vector<BaselineEntry> entries_;
  // By the pattern, or by its folders up to the first wildcard, so that an id meets few patterns.
  std::unordered_map<std::string, std::vector<size_t>> index_;
};

// What an entry that accepts such a gap has in the place of a rule. Null for other outcomes.
const char* GapWord(Outcome outcome);

absl::StatusOr<Baseline> ReadBaseline(const std::string& path);

// The whole folders that every id which matches starts with: "numeric/" for "numeric/AD*".
std::string FixedFolders(const std::string& pattern);

}  // namespace delcheck
