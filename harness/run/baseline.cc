#include "harness/run/baseline.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "harness/findings/text.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

constexpr int64_t kMaxBaselineBytes = 4 << 20;

std::string TakeWord(absl::string_view& line) {
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  std::string word(line.substr(0, end));
  line = absl::StripLeadingAsciiWhitespace(line.substr(end));
  return word;
}

bool TakeTag(absl::string_view& line, const char* tag) {
  if (!absl::StartsWithIgnoreCase(line, tag)) return false;
  TakeWord(line);
  return true;
}

absl::StatusOr<BaselineEntry> ParseEntry(const std::string& rule_id, absl::string_view rest) {
  const std::optional<Rule> rule = ParseRule(rule_id);
  if (!rule) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", Printable(rule_id, 60), "' is no rule. A line holds a rule, a case pattern and a ",
        "reason, with spaces between them; a comment starts with #"));
  }
  BaselineEntry entry{*rule, TakeWord(rest)};
  while (true) {
    if (TakeTag(rest, "[flaky]")) {
      entry.flaky = true;
    } else if (TakeTag(rest, "[standard]")) {
      entry.level = Level::kStandard;
    } else if (TakeTag(rest, "[deep]")) {
      entry.level = Level::kDeep;
    } else {
      break;
    }
  }
  entry.reason = std::string(rest);
  if (entry.reason.empty()) {
    return absl::InvalidArgumentError("a known failure needs a case pattern and a reason");
  }
  return entry;
}

bool HasFinding(const CaseResult& result, Rule rule) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [rule](const Finding& finding) { return finding.rule == rule; });
}

bool IsStale(const BaselineEntry& entry, const std::vector<CaseResult>& results,
             const std::vector<std::string>& left_out) {
  const auto matches = [&entry](const std::string& id) { return MatchesGlob(entry.pattern, id); };
  const auto may_fail = [&](const CaseResult& result) {
    return (result.outcome == Outcome::kNotRun || HasFinding(result, entry.rule)) &&
           matches(result.label.id);
  };
  const auto reached = [&](const CaseResult& result) { return matches(result.label.id); };
  return std::none_of(results.begin(), results.end(), may_fail) &&
         std::any_of(results.begin(), results.end(), reached) &&
         std::none_of(left_out.begin(), left_out.end(), matches);
}

}  // namespace

const BaselineEntry* Baseline::Find(Rule rule, const std::string& case_id) const {
  for (const BaselineEntry& entry : entries) {
    if (entry.rule == rule && MatchesGlob(entry.pattern, case_id)) return &entry;
  }
  return nullptr;
}

bool Baseline::Excuses(const CaseResult& result) const {
  const auto excused = [&](const Finding& finding) {
    return finding.severity != Severity::kError || Find(finding.rule, result.label.id) != nullptr;
  };
  return result.outcome == Outcome::kFailed &&
         std::all_of(result.findings.begin(), result.findings.end(), excused);
}

std::vector<std::string> Baseline::StaleEntries(const std::vector<CaseResult>& results,
                                                const std::vector<std::string>& left_out,
                                                Level level) const {
  std::vector<std::string> stale;
  for (const BaselineEntry& entry : entries) {
    if (entry.flaky || entry.level > level || !IsStale(entry, results, left_out)) continue;
    stale.push_back(absl::StrCat("line ", entry.line, ": ", Describe(entry.rule).id, " ",
                                 entry.pattern, " no longer fails"));
  }
  return stale;
}

absl::StatusOr<Baseline> ParseBaseline(const std::string& text) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError("it is not UTF-8 text; save it as UTF-8, not UTF-16");
  }
  Baseline baseline;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    const std::string first = TakeWord(line);
    if (absl::EqualsIgnoreCase(first, "format")) {
      if (line == "1") continue;
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, ": this delcheck reads format 1 only"));
    }
    absl::StatusOr<BaselineEntry> entry = ParseEntry(first, line);
    if (!entry.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, ": ", entry.status().message()));
    }
    entry->line = number;
    baseline.entries.push_back(*std::move(entry));
  }
  return baseline;
}

absl::StatusOr<Baseline> ReadBaseline(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, kMaxBaselineBytes));
  absl::StatusOr<Baseline> baseline = ParseBaseline(std::string(file.begin(), file.end()));
  if (baseline.ok()) return baseline;
  return absl::InvalidArgumentError(absl::StrCat(path, ": ", baseline.status().message()));
}

}  // namespace delcheck
