#include "harness/report/baseline_review.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/random.h"
#include "base/text.h"
#include "harness/report/verdict.h"

namespace delcheck {
namespace {

// The other suites build their cases from what the delegate claims, so their counts say nothing.
constexpr char kClaimsSuite[] = "numeric";
constexpr size_t kReasonWidth = 160;

// Planned cases by their ids. One that was left out has no result.
using Cases = std::map<std::string, const CaseResult*>;

bool HasRun(const CaseResult* result) {
  return result != nullptr && result->outcome != Outcome::kNotRun;
}

bool IsClaimed(const CaseResult* result) {
  return HasRun(result) && result->outcome != Outcome::kDeclined;
}

bool NoneLeftOut(const Cases& cases) {
  return std::all_of(cases.begin(), cases.end(), [](const auto& each) { return each.second; });
}

// What is left cannot run on this host at all, or ran.
bool AllHaveRun(const Cases& cases) {
  return absl::c_all_of(cases, [](const auto& each) {
    return HasRun(each.second) ||
           (each.second != nullptr && each.second->gap && !each.second->gap->counts());
  });
}

// `Claims::which` is, in Base64, a checksum of the offered ids and then a bit for each, in their
// order. So it says nothing of another list of cases, as another level or release has.
constexpr size_t kChecksumBytes = 4;

std::string Checksum(const Cases& offered) {
  uint64_t hash = 0;
  for (const auto& [id, result] : offered) hash = Random(hash, id).Next();
  std::string bytes;
  for (size_t i = 0; i < kChecksumBytes; ++i) bytes += static_cast<char>(hash >> (8 * i));
  return bytes;
}

Claims EncodeClaims(const Cases& offered, const Cases& claimed) {
  Claims claims{static_cast<int64_t>(claimed.size()), static_cast<int64_t>(offered.size())};
  if (claims.claimed == claims.offered) return claims;
  std::vector<uint8_t> bits((offered.size() + 7) / 8);
  size_t position = 0;
  for (const auto& [id, result] : offered) {
    bits[position / 8] |= claimed.count(id) << position % 8;
    ++position;
  }
  claims.which = absl::WebSafeBase64Escape(Checksum(offered).append(bits.begin(), bits.end()));
  return claims;
}

// The cases that were claimed when the entry was recorded, if it can tell.
std::optional<Cases> DecodeClaims(const Claims& claims, const Cases& offered) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(claims.which, &bytes) ||
      bytes.size() != kChecksumBytes + (offered.size() + 7) / 8 ||
      !absl::StartsWith(bytes, Checksum(offered))) {
    return std::nullopt;
  }
  Cases claimed;
  size_t position = 0;
  for (const auto& each : offered) {
    if (bytes[kChecksumBytes + position / 8] & 1 << position % 8) claimed.insert(each);
    ++position;
  }
  return claimed;
}

Claims CurrentClaims(const Cases& offered) {
  Cases claimed;
  for (const auto& each : offered) {
    if (IsClaimed(each.second)) claimed.insert(each);
  }
  return EncodeClaims(offered, claimed);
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
bool IsCovered(const std::string& pattern, const Coverage& coverage) {
  if (pattern.find_first_of("*?[") == std::string::npos) return true;
  const std::string folders = FixedFolders(pattern);
  const auto depth = std::count(folders.begin(), folders.end(), '/');
  if (coverage.all_operators) return coverage.all_suites || depth >= 1;
  return depth >= 2 && absl::EqualsIgnoreCase(SuiteOf(folders), kClaimsSuite);
}

struct EntryReview {
  Cases cases;    // All that the entry's pattern matches.
  Cases offered;  // Those that its claims were recorded from, or else the same.
  EntryTally tally;
  double worst_error = 0;
  std::string worst_case;
};

void CountFailures(const BaselineEntry& entry, const Coverage& coverage, EntryReview& review) {
  EntryTally& tally = review.tally;
  tally.needed = IsCovered(entry.pattern, coverage) ? 1 : 0;
  tally.matched = static_cast<int64_t>(review.cases.size());
  for (const auto& [id, result] : review.cases) {
    bool fails = result != nullptr && entry.Covers(result->outcome);
    if (!fails && !HasRun(result)) continue;
    ++tally.reached;
    for (const Finding& finding : result->findings) {
      if (!entry.Covers(finding.rule)) continue;
      fails = true;
      if (ErrorOf(finding) <= review.worst_error) continue;
      review.worst_error = ErrorOf(finding);
      review.worst_case = id;
    }
    tally.hits += fails;
  }
}

// Where the entry says which cases were claimed, only those count, so no gain hides a loss.
void CountClaims(const Claims& claims, EntryReview& review) {
  EntryTally& tally = review.tally;
  // A lower level lacks some of the cases, and each of those may have been a claimed one.
  const int64_t missing =
      std::max<int64_t>(claims.offered - static_cast<int64_t>(review.offered.size()), 0);
  tally.needed = std::max<int64_t>(claims.claimed - missing, 0);
  const std::optional<Cases> recorded = DecodeClaims(claims, review.offered);
  for (const auto& [id, result] : recorded ? *recorded : review.offered) {
    ++tally.matched;
    tally.reached += HasRun(result);
    tally.hits += IsClaimed(result);
    if (recorded && HasRun(result) && !IsClaimed(result)) tally.lost_case = id;
  }
}

// Finds the level at which each line of claims was recorded, where that is not the run's.
void FindOffered(const Baseline& baseline, const Coverage& coverage,
                 std::vector<EntryReview>& reviews) {
  for (EntryReview& review : reviews) review.offered = review.cases;
  for (const Level level : {Level::kQuick, Level::kStandard, Level::kDeep}) {
    std::map<size_t, Cases> there;
    for (size_t i = 0; i < reviews.size(); ++i) {
      const BaselineEntry& entry = baseline.entries()[i];
      const int64_t lacking =
          entry.claims.offered - static_cast<int64_t>(reviews[i].offered.size());
      if (entry.is_claim() && !reviews[i].cases.empty() && SuiteOf(entry.pattern) == kClaimsSuite &&
          (lacking > 0 ? level > coverage.level : lacking < 0 && level < coverage.level)) {
        there[i];
      }
    }
    if (there.empty() || !coverage.ids_at) continue;
    for (const std::string& id : coverage.ids_at(level)) {
      for (const size_t i : baseline.Matching(id)) {
        const Cases& run = reviews[i].cases;
        if (there.count(i) > 0) there[i].emplace(id, run.count(id) > 0 ? run.at(id) : nullptr);
      }
    }
    for (auto& [i, cases] : there) {
      if (cases.size() == baseline.entries()[i].claims.offered)
        reviews[i].offered = std::move(cases);
    }
  }
}

// One for each entry.
std::vector<EntryReview> Review(const Baseline& baseline, const std::vector<CaseResult>& results,
                                const Coverage& coverage) {
  std::vector<EntryReview> reviews(baseline.entries().size());
  const auto add = [&](const std::string& id, const CaseResult* result) {
    for (const size_t i : baseline.Matching(id)) reviews[i].cases.emplace(id, result);
  };
  for (const CaseResult& result : results) add(result.label.id, &result);
  for (const std::string& id : coverage.left_out) add(id, nullptr);
  FindOffered(baseline, coverage, reviews);

  for (size_t i = 0; i < reviews.size(); ++i) {
    const BaselineEntry& entry = baseline.entries()[i];
    reviews[i].tally = {entry.line, entry.Subject(), entry.is_claim()};
    if (entry.is_claim()) {
      CountClaims(entry.claims, reviews[i]);
    } else {
      CountFailures(entry, coverage, reviews[i]);
    }
    if (entry.flaky || entry.level > coverage.level) reviews[i].tally.needed = 0;
  }
  return reviews;
}

bool ErrorGrew(const BaselineEntry& entry, const EntryReview& review) {
  return entry.error_limit && review.worst_error > *entry.error_limit;
}

// A run that saw only some of the cases takes away what it found lost, and adds nothing.
Claims RevisedClaims(Claims claims, const EntryReview& review) {
  if (AllHaveRun(review.cases) && review.cases.size() >= claims.offered) {
    return CurrentClaims(review.cases);
  }
  if (Shortfall(review.tally) == 0) return claims;
  if (std::optional<Cases> kept = DecodeClaims(claims, review.offered)) {
    for (const auto& [id, result] : review.cases) {
      if (HasRun(result) && !IsClaimed(result)) kept->erase(id);
    }
    return EncodeClaims(review.offered, *kept);
  }
  claims.claimed -= Shortfall(review.tally);
  return claims;
}

// The entry as it should now be, or nothing if it should go.
std::optional<BaselineEntry> Revised(BaselineEntry entry, const EntryReview& review) {
  if (!entry.is_claim()) {
    if (Shortfall(review.tally) > 0) return std::nullopt;
    if (ErrorGrew(entry, review)) entry.error_limit = LimitFor(review.worst_error);
    return entry;
  }
  if (entry.flaky || review.tally.reached == 0) return entry;
  entry.claims = RevisedClaims(entry.claims, review);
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

  Cases cases;
  Tally tally;
  std::vector<const CaseResult*> new_gaps;
  std::map<Rule, std::vector<Failure>> new_failures;
};

std::map<std::string, Family> Families(const Baseline& baseline,
                                       const std::vector<CaseResult>& results,
                                       const Coverage& coverage) {
  std::map<std::string, Family> families;
  const auto family_of = [&families](const std::string& id) -> Family& {
    return families[id.substr(0, id.rfind('/') + 1)];
  };
  for (const std::string& id : coverage.left_out) family_of(id).cases.emplace(id, nullptr);
  for (const CaseResult& result : results) {
    const std::string& id = result.label.id;
    Family& family = family_of(id);
    family.cases.emplace(id, &result);
    family.tally.Count(result.outcome);
    if (result.gap && result.gap->counts() && baseline.FindGap(result) == nullptr)
      family.new_gaps.push_back(&result);
    for (const Finding& finding : result.findings) {
      if (!(IsError(finding) || coverage.warnings_count) || baseline.Find(finding.rule, id))
        continue;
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
  return {Describe(finding.rule).id,
          std::move(pattern),
          "Not yet explained: " + Printable(finding.message, kReasonWidth),
          /*flaky=*/false,
          level,
          LimitFor(ErrorOf(finding))};
}

// A wildcard is used only where it covers no case that passes.
void AddKnownFailures(const std::string& folder, const Family& family, Level level,
                      std::vector<BaselineEntry>& entries) {
  const bool all_known =
      SuiteOf(folder) == kClaimsSuite && NoneLeftOut(family.cases) && !family.tally.not_run;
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

// A few unjudged cases beside checked ones leave the run complete, and need no line.
void AddKnownGaps(const std::string& folder, const Family& family,
                  std::vector<BaselineEntry>& entries) {
  for (const CaseResult* result : family.new_gaps) {
    const bool is_own = result->label.origin == Origin::kCaseFolder;
    if (result->outcome == Outcome::kUnjudged && family.tally.checked() > 0 && !is_own) continue;
    const bool for_all =
        SuiteOf(folder) == kClaimsSuite && NoneLeftOut(family.cases) && family.cases.size() > 1 &&
        std::max(family.tally.not_run, family.tally.unjudged) == family.cases.size();
    entries.push_back({GapWord(result->outcome),
                       for_all ? Escaped(folder) + "*" : Escaped(result->label.id),
                       "Not yet explained: " + Printable(result->gap->Text(), kReasonWidth)});
    if (for_all) return;
  }
}

// The cases whose claims one line records: an operator and type, the nodes of one graph of a
// user's model, or one of the user's cases. Empty for those that are built from what is claimed.
std::string ClaimsPattern(const CaseLabel& label) {
  const std::string& id = label.id;
  if (label.origin == Origin::kCaseFolder) return Escaped(id);
  if (label.origin == Origin::kSuite)
    return SuiteOf(id) == kClaimsSuite ? Escaped(id.substr(0, id.rfind('/') + 1)) + "*" : "";
  const size_t name = id.rfind('/');
  const size_t node = id.rfind(",node=");
  return node == std::string::npos || node < name
             ? ""
             : absl::StrCat("model/*", Escaped(id.substr(name, node - name)), ",node=*");
}

void AddClaims(const Baseline& baseline, const std::vector<CaseResult>& results,
               const Coverage& coverage, std::vector<BaselineEntry>& entries) {
  std::map<std::string, Cases> groups;
  for (const CaseResult& result : results) {
    const std::string& id = result.label.id;
    groups[coverage.edges.count(id) > 0 ? id : ClaimsPattern(result.label)].emplace(id, &result);
  }
  for (const std::string& id : coverage.left_out) groups[ClaimsPattern({id})].emplace(id, nullptr);
  groups.erase("");
  for (const auto& [pattern, cases] : groups) {
    const bool has_entry =
        absl::c_any_of(cases, [&](const auto& each) { return baseline.CountsClaimOf(each.first); });
    if (has_entry || CurrentClaims(cases).claimed == 0) continue;
    entries.push_back({/*rules=*/"", pattern});
    entries.back().claims = CurrentClaims(cases);
  }
}

std::vector<BaselineEntry> NewEntries(const Baseline& baseline,
                                      const std::vector<CaseResult>& results,
                                      const Coverage& coverage) {
  std::vector<BaselineEntry> entries;
  for (const auto& [folder, family] : Families(baseline, results, coverage)) {
    AddKnownFailures(folder, family, coverage.level, entries);
    AddKnownGaps(folder, family, entries);
  }
  AddClaims(baseline, results, coverage, entries);
  return entries;
}

}  // namespace

void ReviewBaseline(const Baseline& baseline, const std::vector<CaseResult>& results,
                    const Coverage& coverage, Report& report) {
  const std::vector<EntryReview> reviews = Review(baseline, results, coverage);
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
                              const Coverage& coverage) {
  const std::string text = baseline.text().empty() ? "format 1\n" : baseline.text();
  const std::string newline = absl::StrContains(text, "\r\n") ? "\r\n" : "\n";
  std::vector<std::string> lines = absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  for (std::string& line : lines) line += "\n";
  if (!absl::EndsWith(text, "\n")) lines.back().replace(lines.back().size() - 1, 1, newline);

  BaselineUpdate update;
  const std::vector<EntryReview> reviews = Review(baseline, results, coverage);
  for (size_t i = 0; i < reviews.size(); ++i) {
    const BaselineEntry& entry = baseline.entries()[i];
    const std::optional<BaselineEntry> revised = Revised(entry, reviews[i]);
    if (revised && revised->Text() == entry.Text()) continue;
    lines[entry.line - 1] = revised ? revised->Text() + newline : "";
    ++(revised ? update.changed : update.removed);
  }
  for (const BaselineEntry& entry : NewEntries(baseline, results, coverage)) {
    lines.push_back(entry.Text() + newline);
    ++update.added;
  }
  update.text = absl::StrJoin(lines, "");
  return update;
}

}  // namespace delcheck
