#include "harness/cases/clues.h"

#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace delcheck {
namespace {

// A frame reads "function (library+0xoffset)".
bool IsDelegateFrame(absl::string_view frame) {
  constexpr const char* kOthers[] = {"delcheck+",     "libc.so",      "libm.so",
                                     "libpthread.so", "libstdc++.so", "libc++",
                                     "libgcc_s.so",   "ld-linux",     "linux-vdso"};
  const size_t open = frame.rfind(" (");
  if (open == absl::string_view::npos) return false;
  const absl::string_view place = frame.substr(open + 2);
  return absl::StrContains(place, "+0x") && absl::c_none_of(kOthers, [place](const char* name) {
           return absl::StartsWith(place, name);
         });
}

enum class Gravity { kNotice, kWarning, kUnmarked, kError, kFatal };

// By the word that starts the line, or by Abseil's letter before the date, as in "E0102 ".
Gravity GravityOf(absl::string_view line) {
  // Abseil's stack trace follows the line that says why.
  line = absl::StripLeadingAsciiWhitespace(line);
  if (absl::StartsWith(line, "@ ") || absl::StartsWith(line, "*** Check failure"))
    return Gravity::kNotice;
  absl::ConsumePrefix(&line, "[");
  constexpr std::pair<const char*, Gravity> kMarks[] = {
      {"INFO", Gravity::kNotice},     {"VERBOSE", Gravity::kNotice}, {"DEBUG", Gravity::kNotice},
      {"WARNING", Gravity::kWarning}, {"ERROR", Gravity::kError},    {"FATAL", Gravity::kFatal}};
  const bool is_dated =
      line.size() > 5 && line[5] == ' ' && absl::c_all_of(line.substr(1, 4), absl::ascii_isdigit);
  for (const auto& [mark, gravity] : kMarks) {
    if (is_dated ? line[0] == mark[0] : absl::StartsWithIgnoreCase(line, mark)) return gravity;
  }
  return Gravity::kUnmarked;
}

std::vector<absl::string_view> LinesOf(const std::string& log) {
  return absl::StrSplit(log, '\n', absl::SkipWhitespace());
}

// The first of the gravest lines, unless that is a notice.
std::string Gravest(const std::vector<absl::string_view>& lines,
                    Gravity (*weigh)(absl::string_view)) {
  const auto gravest =
      absl::c_max_element(lines, [weigh](auto a, auto b) { return weigh(a) < weigh(b); });
  if (gravest == lines.end() || weigh(*gravest) == Gravity::kNotice) return "";
  return LastLines(std::string(*gravest), 1);
}

// Each word that holds a digit becomes one mark.
std::string WithoutNumbers(absl::string_view line) {
  std::string form;
  for (const absl::string_view word :
       absl::StrSplit(line, absl::ByAnyChar(" \t:=,()[]"), absl::SkipEmpty()))
    absl::StrAppend(&form, absl::c_any_of(word, absl::ascii_isdigit) ? "#" : word, " ");
  return form;
}

}  // namespace

std::string FirstComplaint(const std::string& log) { return Gravest(LinesOf(log), GravityOf); }

std::string LastWords(const std::string& log) {
  std::vector<absl::string_view> lines = LinesOf(log);
  absl::c_reverse(lines);
  // It lived on after an earlier error.
  return Gravest(lines, [](absl::string_view line) {
    const Gravity gravity = GravityOf(line);
    return gravity == Gravity::kError ? Gravity::kUnmarked : gravity;
  });
}

std::string LogExcerpt(const std::string& log) {
  constexpr int kLines = 6;
  const std::string complaint = FirstComplaint(log);
  std::string end = LastLines(log, kLines);
  if (absl::StrContains(end, complaint)) return end;
  return absl::StrCat(complaint, "\n", LastLines(log, kLines - 1));
}

void Banner::Learn(const std::string& log) {
  constexpr size_t kMostLines = 1 << 14;
  const std::lock_guard lock(mutex_);
  for (const absl::string_view line : LinesOf(log)) {
    if (lines_.size() < kMostLines) lines_.insert(WithoutNumbers(line));
  }
}

std::string Banner::RemoveFrom(const std::string& log) const {
  const std::lock_guard lock(mutex_);
  std::string rest;
  for (const absl::string_view line : LinesOf(log)) {
    if (lines_.count(WithoutNumbers(line)) == 0) absl::StrAppend(&rest, line, "\n");
  }
  return rest;
}

std::string Gist(const std::string& text) {
  std::string gist;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    // Numbers, handles and paths. A handle in hexadecimal may happen to have no digit.
    constexpr size_t kShortestHandle = 6;
    if (word.find_first_of("0123456789/") != absl::string_view::npos ||
        (absl::c_count_if(word, absl::ascii_isalpha) ==
             absl::c_count_if(word, absl::ascii_isxdigit) &&
         word.size() >= kShortestHandle)) {
      continue;
    }
    absl::c_copy_if(word, std::back_inserter(gist), absl::ascii_islower);
  }
  return gist;
}

bool SameComplaint(const Finding& a, const Finding& b) {
  if (!IsOf(a.rule, kRefusal)) return true;
  return Gist(FirstComplaint(a.log)) == Gist(FirstComplaint(b.log));
}

std::string DelegateFrame(const Finding& finding) {
  for (const absl::string_view line : absl::StrSplit(finding.detail, '\n')) {
    if (IsDelegateFrame(line)) return std::string(line);
  }
  return "";
}

}  // namespace delcheck
