#include "harness/report/baseline.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace delcheck {
namespace {

constexpr int64_t kMaxBaselineBytes = 64 << 20;
constexpr char kClaims[] = "claims";
constexpr char kErrorTag[] = "[error<=";
constexpr char kWhichTag[] = "[which=";
constexpr char kWildcards[] = "*?[\\";

std::string TakeWord(absl::string_view& line) {
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  std::string word(line.substr(0, end));
  line = absl::StripLeadingAsciiWhitespace(line.substr(end));
  return word;
}

bool TakeTag(absl::string_view& line, absl::string_view tag) {
  if (!absl::StartsWithIgnoreCase(line, tag)) return false;
  line = absl::StripLeadingAsciiWhitespace(line.substr(tag.size()));
  return true;
}

// Tags may stand anywhere in the reason, as behind a ticket's number. It keeps what is left.
absl::Status ParseTags(absl::string_view rest, BaselineEntry& entry) {
  while (!rest.empty()) {
    if (TakeTag(rest, "[flaky]")) {
      entry.flaky = true;
    } else if (TakeTag(rest, "[standard]")) {
      entry.level = Level::kStandard;
    } else if (TakeTag(rest, "[deep]")) {
      entry.level = Level::kDeep;
    } else if (entry.is_claim() && TakeTag(rest, kWhichTag)) {
      entry.claims.which = std::string(absl::StripSuffix(TakeWord(rest), "]"));
    } else if (absl::StartsWithIgnoreCase(rest, "[error") &&
               (entry.reason.empty() || absl::StrContains(rest.substr(0, rest.find(']')), '<'))) {
      double limit = -1;
      if (!TakeTag(rest, kErrorTag) ||
          !absl::SimpleAtod(absl::StripSuffix(TakeWord(rest), "]"), &limit) || !(limit >= 0)) {
        return InvalidInput("a limit on the error is written as in [error<=0.25]");
      }
      entry.error_limit = limit;
    } else {
      const size_t next = std::min(rest.find('[', 1), rest.size());
      absl::StrAppend(&entry.reason, rest.substr(0, next));
      rest.remove_prefix(next);
    }
  }
  absl::StripTrailingAsciiWhitespace(&entry.reason);
  return absl::OkStatus();
}

absl::Status ParseClaimCount(absl::string_view& rest, Claims& count) {
  if (absl::SimpleAtoi(TakeWord(rest), &count.claimed) && TakeTag(rest, "of") &&
      absl::SimpleAtoi(TakeWord(rest), &count.offered) && count.claimed >= 0 &&
      count.claimed <= count.offered) {
    return absl::OkStatus();
  }
  return InvalidInput(
      "a claim is a case pattern and two counts, as in: claims numeric/ADD/int8/* 310 of 350");
}

absl::StatusOr<BaselineEntry> ParseEntry(const std::string& first_word, absl::string_view rest) {
  const bool is_claim = absl::EqualsIgnoreCase(first_word, kClaims);
  BaselineEntry entry{is_claim ? "" : absl::AsciiStrToLower(first_word), TakeWord(rest)};
  const auto is_covered = [&entry](const RuleInfo& info) { return entry.Covers(info.rule); };
  if (is_claim) {
    DELCHECK_RETURN_IF_ERROR(ParseClaimCount(rest, entry.claims));
  } else if (absl::c_none_of(AllRules(), is_covered) && !entry.Covers(Outcome::kNotRun) &&
             !entry.Covers(Outcome::kUnjudged)) {
    // Escaped, so that a no-break space shows.
    return InvalidInput("'", Printable(absl::CHexEscape(first_word), 60),
                        "' is no rule. A line holds a rule, a case pattern and a ",
                        "reason, with spaces between them; a comment starts with #");
  }
  DELCHECK_RETURN_IF_ERROR(ParseTags(rest, entry));

  if (!is_claim && entry.reason.empty()) {
    return InvalidInput("a known failure needs a case pattern and a reason");
  }
  return entry;
}

std::string IndexKey(const std::string& pattern) {
  const bool is_one_id = pattern.find_first_of(kWildcards) == std::string::npos;
  return absl::AsciiStrToLower(is_one_id ? pattern : FixedFolders(pattern));
}

}  // namespace

bool BaselineEntry::Covers(Rule rule) const { return MatchesGlob(rules, Describe(rule).id); }

bool BaselineEntry::Covers(Outcome gap) const {
  return GapWord(gap) != nullptr && rules == GapWord(gap);
}

const char* GapWord(Outcome outcome) {
  return outcome == Outcome::kNotRun     ? "not-run"
         : outcome == Outcome::kUnjudged ? "unjudged"
                                         : nullptr;
}

std::string BaselineEntry::Subject() const {
  return absl::StrCat(is_claim() ? kClaims : rules, "  ", pattern);
}

std::string BaselineEntry::Text() const {
  std::string text = Subject() + "  ";
  if (is_claim()) absl::StrAppend(&text, claims.claimed, " of ", claims.offered, " ");
  if (!claims.which.empty()) absl::StrAppend(&text, kWhichTag, claims.which, "] ");
  if (flaky) text += "[flaky] ";
  if (level != Level::kQuick) text += level == Level::kDeep ? "[deep] " : "[standard] ";
  if (error_limit) absl::StrAppend(&text, kErrorTag, *error_limit, "] ");
  return std::string(absl::StripTrailingAsciiWhitespace(text + reason));
}

absl::StatusOr<Baseline> Baseline::Parse(const std::string& text) {
  if (absl::StrContains(text, '\0')) {
    return InvalidInput("it is not UTF-8 text; save it as UTF-8, not UTF-16");
  }
  Baseline baseline;
  baseline.text_ = text;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (absl::StrContains(line, '\r')) {
      return InvalidInput("line ", number, ": lines must end in LF or CRLF, not CR");
    }
    if (line.empty() || line.front() == '#') continue;
    const std::string first = TakeWord(line);
    if (absl::EqualsIgnoreCase(first, "format")) {
      if (line == "1") continue;
      return InvalidInput("line ", number, ": this delcheck reads format 1 only");
    }
    absl::StatusOr<BaselineEntry> entry = ParseEntry(first, line);
    if (!entry.ok()) return InvalidInput("line ", number, ": ", entry.status().message());
    entry->line = number;
    baseline.index_[IndexKey(entry->pattern)].push_back(baseline.entries_.size());
    baseline.entries_.push_back(*std::move(entry));
  }
  return baseline;
}

std::vector<size_t> Baseline::Matching(const std::string& case_id) const {
  const std::string id = absl::AsciiStrToLower(case_id);
  std::vector<size_t> positions;
  for (size_t length = 0; length <= id.size() && !index_.empty(); ++length) {
    if (length > 0 && length < id.size() && id[length - 1] != '/') continue;
    const auto candidates = index_.find(id.substr(0, length));
    if (candidates == index_.end()) continue;
    for (const size_t position : candidates->second) {
      if (MatchesGlob(entries_[position].pattern, case_id)) positions.push_back(position);
    }
  }
  std::sort(positions.begin(), positions.end());
  return positions;
}

bool Baseline::HasEntry(const std::string& case_id, bool is_claim) const {
  return absl::c_any_of(Matching(case_id),
                        [&](size_t i) { return entries_[i].is_claim() == is_claim; });
}

const BaselineEntry* Baseline::Find(Rule rule, const std::string& case_id) const {
  for (const size_t position : Matching(case_id)) {
    if (entries_[position].Covers(rule)) return &entries_[position];
  }
  return nullptr;
}

const BaselineEntry* Baseline::FindGap(const CaseResult& result) const {
  if (!result.gap) return nullptr;
  const GapCause cause = result.gap->cause;
  // These are no property of a case.
  if (cause == GapCause::kInterrupted || cause == GapCause::kDeviceDown) return nullptr;
  // A wild write may this time have hit something that makes the death look like the host's.
  const bool may_be_crash = result.worker_died && cause == GapCause::kHostFailed;
  for (const size_t position : Matching(result.label.id)) {
    const BaselineEntry& entry = entries_[position];
    if (entry.Covers(result.outcome) || (may_be_crash && entry.Covers(Rule::kCrash))) return &entry;
  }
  return nullptr;
}

void Baseline::Excuse(CaseResult& result) const {
  if (result.outcome != Outcome::kFailed && result.outcome != Outcome::kKnown) return;
  const auto excused = [&](const Finding& finding) {
    return !IsError(finding) || Find(finding.rule, result.label.id) != nullptr;
  };
  result.outcome = absl::c_all_of(result.findings, excused) ? Outcome::kKnown : Outcome::kFailed;
}

absl::StatusOr<Baseline> ReadBaseline(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, kMaxBaselineBytes));
  absl::StatusOr<Baseline> baseline = Baseline::Parse(std::string(file.begin(), file.end()));
  if (baseline.ok()) return baseline;
  return InvalidInput(path, ": ", baseline.status().message());
}

std::string FixedFolders(const std::string& pattern) {
  const size_t last_slash = pattern.rfind('/', pattern.find_first_of(kWildcards));
  return last_slash == std::string::npos ? "" : pattern.substr(0, last_slash + 1);
}

}  // namespace delcheck
