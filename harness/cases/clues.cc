#include "harness/cases/clues.h"

#include <iterator>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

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

}  // namespace

std::string FirstComplaint(const Finding& finding) {
  for (const absl::string_view line : absl::StrSplit(finding.log, '\n', absl::SkipWhitespace())) {
    if (!absl::StartsWith(line, "INFO")) return std::string(line);
  }
  return "";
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
  return Gist(FirstComplaint(a)) == Gist(FirstComplaint(b));
}

std::string DelegateFrame(const Finding& finding) {
  for (const absl::string_view line : absl::StrSplit(finding.detail, '\n')) {
    if (IsDelegateFrame(line)) return std::string(line);
  }
  return "";
}

}  // namespace delcheck
