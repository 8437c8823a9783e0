#include "harness/baseline/review.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "harness/findings/text.h"
#include "harness/report/verdict.h"

namespace delcheck {
namespace {

// The other suites build their cases from what the delegate claims, so their counts say nothing.
constexpr char kClaimsSuite[] = "numeric";

struct EntryReview {
  EntryTally tally;
  int64_t left_out = 0;
  double worst_error = 0;
  std::string worst_case;
};

bool IsClaimed(const CaseResult& result) {
  return result.outcome != Outcome::kDeclined && result.outcome != Outcome::kNotRun;
}

double ErrorOf(const Finding& finding) {
  if (!finding.mismatch) return 0;
  const double error = std::abs(finding.mismatch->actual - finding.mismatch->expected);
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

// Twice what was seen, since other data or another processor gives another error.
std::optional<double> LimitFor(double error) {
  double limit = 0;
  if (!absl::SimpleAtod(absl::StrFormat("%.2g", 2 * error), &limit)) return std::nullopt;
  return limit > 0 && std::isfinite(limit) ? std::optional(limit) : std::nullopt;
}

// Whether the run planned every case that the pattern can match, given that it planned one.
bool IsWithinReach(const std::string& pattern, const Reach& reach) {
  if (pattern.find_first_of("*?[") == std::string::npos) return true;
  const std::string folders = FixedFolders(pattern);
  const auto depth = std::count(folders.begin(), folders.end(), '/');
  if (reach.all_operators) return reach.all_suites || depth >= 1;
  return depth >= 2 && absl::EqualsIgnoreCase(SuiteOf(folders), kClaimsSuite);
}

int64_t HitsNeeded(const BaselineEntry& entry, int64_t matched, const Reach& reach) {
  if (entry.flaky || entry.level > reach.level) return 0;
  if (entry.rule) return IsWithinReach(entry.pattern, reach) ? 1 : 0;
  // A lower level lacks some of the cases, and each of those may have been a claimed one.
  const int64_t missing = std::max<int64_t>(entry.claims.offered - matched, 0);
  return std::max<int64_t>(entry.claims.claimed - missing, 0);
}

void Count(const BaselineEntry& entry, const CaseResult& result, EntryReview& review) {
  ++review.tally.matched;
  if (result.outcome == Outcome::kNotRun) return;
  ++review.tally.reached;
  bool hit = !entry.rule && IsClaimed(result);
  for (const Finding& finding : result.findings) {
    if (finding.rule != entry.rule) continue;
    hit = true;
    if (ErrorOf(finding) <= review.worst_error) continue;
    review.worst_error = ErrorOf(finding);
    review.worst_case = result.label.id;
  }
  review.tally.hits += hit;
}

// One for each entry.
std::vector<EntryReview> Review(const Baseline& baseline, const std::vector<CaseResult>& results,
                                const Reach& reach) {
  const std::vector<BaselineEntry>& entries = baseline.entries();
  std::vector<EntryReview> reviews(entries.size());
  for (const CaseResult& result : results) {
    for (const size_t i : baseline.Matching(result.label.id)) Count(entries[i], result, reviews[i]);
  }
  for (const std::string& id : reach.left_out) {
    for (const size_t i : baseline.Matching(id)) ++reviews[i].left_out;
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    EntryTally& tally = reviews[i].tally;
    tally.line = entries[i].line;
    tally.entry = entries[i].Subject();
    tally.is_claim = !entries[i].rule;
    tally.matched += reviews[i].left_out;
    tally.needed = HitsNeeded(entries[i], tally.matched, reach);
  }
  return reviews;
}

bool ErrorGrew(const BaselineEntry& entry, const EntryReview& review) {
  return entry.error_limit && review.worst_error > *entry.error_limit;
}

// The entry as it should now be, or nothing if it should go.
std::optional<BaselineEntry> Revised(BaselineEntry entry, const EntryReview& review) {
  const EntryTally& tally = review.tally;
  if (entry.rule) {
    if (Shortfall(tally) > 0) return std::nullopt;
    if (ErrorGrew(entry, review)) entry.error_limit = LimitFor(review.worst_error);
    return entry;
  }
  if (entry.flaky || tally.reached == 0) return entry;
  if (review.left_out == 0 && tally.matched >= entry.claims.offered) {
    entry.claims = {tally.hits, tally.matched};
  } else {
    entry.claims.claimed -= Shortfall(tally);
  }
  return entry.claims.claimed > 0 ? std::optional(entry) : std::nullopt;
}

// A pattern that matches this text, as one word.
std::string Escaped(const std::string& text) {
  std::string pattern;
  for (const char c : text) {
    if (absl::StrContains("*?[\\", c)) pattern += '\\';
    pattern += c == ' ' || absl::ascii_iscntrl(c) ? '?' : c;
  }
  return pattern;
}

// The cases whose ids agree up to the last slash: in the numeric suite, one operator and type.
struct Family {
  struct Failure {
    const std::string* id;
    const Finding* finding;
  };

  Tally tally;
  bool whole = true;  // No case was left out.
  bool has_claim_entry = false;
  std::map<Rule, std::vector<Failure>> new_failures;
};

std::map<std::string, Family> Families(const Baseline& baseline,
                                       const std::vector<CaseResult>& results, const Reach& reach) {
  std::map<std::string, Family> families;
  const auto family_of = [&families](const std::string& id) -> Family& {
    return families[id.substr(0, id.rfind('/') + 1)];
  };
  for (const std::string& id : reach.left_out) family_of(id).whole = false;
  for (const CaseResult& result : results) {
    const std::string& id = result.label.id;
    Family& family = family_of(id);
    family.tally.Count(result.outcome);
    for (const size_t i : baseline.Matching(id)) {
      family.has_claim_entry |= !baseline.entries()[i].rule;
    }
    for (const Finding& finding : result.findings) {
      if (!IsError(finding) || baseline.Find(finding.rule, id)) continue;
      std::vector<Family::Failure>& failures = family.new_failures[finding.rule];
      if (failures.empty() || failures.back().id != &id) {
        failures.push_back({&id, &finding});
      } else if (ErrorOf(finding) > ErrorOf(*failures.back().finding)) {
        failures.back().finding = &finding;
      }
    }
  }
  return families;
}

BaselineEntry KnownFailure(std::string pattern, const Finding& finding, Level level) {
  constexpr size_t kReasonWidth = 160;
  return {finding.rule,
          std::move(pattern),
          "Not yet explained: " + Printable(finding.message, kReasonWidth),
          /*flaky=*/false,
          level,
          LimitFor(ErrorOf(finding))};
}

// A wildcard is used only where it covers no case that passes.
void AddKnownFailures(const std::string& folder, const Family& family, Level level,
                      std::vector<BaselineEntry>& entries) {
  const bool all_known = SuiteOf(folder) == kClaimsSuite && family.whole && !family.tally.not_run;
  for (const auto& [rule, failures] : family.new_failures) {
    if (all_known && failures.size() > 1 && failures.size() == family.tally.claimed()) {
      const auto worst = std::max_element(
          failures.begin(), failures.end(),
          [](const auto& a, const auto& b) { return ErrorOf(*a.finding) < ErrorOf(*b.finding); });
      entries.push_back(KnownFailure(Escaped(folder) + "*", *worst->finding, level));
      continue;
    }
    for (const Family::Failure& failure : failures) {
      entries.push_back(KnownFailure(Escaped(*failure.id), *failure.finding, Level::kQuick));
    }
  }
}

std::vector<BaselineEntry> NewEntries(const std::map<std::string, Family>& families, Level level) {
  std::vector<BaselineEntry> entries;
  for (const auto& [folder, family] : families) AddKnownFailures(folder, family, level, entries);
  for (const auto& [folder, family] : families) {
    const Tally& tally = family.tally;
    if (SuiteOf(folder) != kClaimsSuite || !family.whole || family.has_claim_entry) continue;
    if (tally.claimed() == 0) continue;
    entries.push_back({std::nullopt, Escaped(folder) + "*"});
    entries.back().claims = {tally.claimed(), tally.cases()};
  }
  return entries;
}

}  // namespace

void ReviewBaseline(const Baseline& baseline, const std::vector<CaseResult>& results,
                    const Reach& reach, Report& report) {
  const std::vector<EntryReview> reviews = Review(baseline, results, reach);
  for (size_t i = 0; i < reviews.size(); ++i) {
    const BaselineEntry& entry = baseline.entries()[i];
    report.entry_tallies.push_back(reviews[i].tally);
    if (!ErrorGrew(entry, reviews[i])) continue;
    report.grown_errors.push_back(absl::StrCat("line ", entry.line, ": the error is ",
                                               reviews[i].worst_error, ", above its limit of ",
                                               *entry.error_limit, ", in ", reviews[i].worst_case));
  }
  JudgeEntries(report);
}

BaselineUpdate UpdateBaseline(const Baseline& baseline, const std::vector<CaseResult>& results,
                              const Reach& reach) {
  const std::string text = baseline.text().empty() ? "format 1\n" : baseline.text();
  const std::string newline = absl::StrContains(text, "\r\n") ? "\r\n" : "\n";
  std::vector<std::string> lines = absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  for (std::string& line : lines) line += "\n";
  if (!absl::EndsWith(text, "\n")) lines.back().replace(lines.back().size() - 1, 1, newline);

  BaselineUpdate update;
  const std::vector<EntryReview> reviews = Review(baseline, results, reach);
  for (size_t i = 0; i < reviews.size(); ++i) {
    const BaselineEntry& entry = baseline.entries()[i];
    const std::optional<BaselineEntry> revised = Revised(entry, reviews[i]);
    if (revised && revised->Text() == entry.Text()) continue;
    lines[entry.line - 1] = revised ? revised->Text() + newline : "";
    ++(revised ? update.changed : update.removed);
  }
  for (const BaselineEntry& entry : NewEntries(Families(baseline, results, reach), reach.level)) {
    lines.push_back(entry.Text() + newline);
    ++update.added;
  }
  update.text = absl::StrJoin(lines, "");
  return update;
}

}  // namespace delcheck
