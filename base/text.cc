#include "base/text.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json_text.h"
#include "nlohmann/json.hpp"

namespace delcheck {

std::string LastLines(const std::string& text, int count) {
  constexpr size_t kLineWidth = 400;
  std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  lines.erase(lines.begin(), lines.end() - std::min(count, static_cast<int>(lines.size())));
  for (std::string& line : lines) line = Printable(line, kLineWidth);
  return absl::StrJoin(lines, "\n");
}

std::string JsonText(const nlohmann::json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

std::string ValidUtf8(const std::string& text) { return nlohmann::json::parse(JsonText(text)); }

std::string Printable(const std::string& text, size_t width) {
  std::string line = ValidUtf8(text);
  if (line.size() > width) {
    const auto continues_character = [](char c) { return (c & 0xc0) == 0x80; };
    size_t end = width - std::min<size_t>(width, 3);
    while (end > 0 && continues_character(line[end])) --end;
    line.replace(end, std::string::npos, "...");
  }
  std::replace_if(line.begin(), line.end(), [](char c) { return absl::ascii_iscntrl(c); }, ' ');
  // U+0080 to U+009F are controls too, and one of them starts an escape sequence.
  for (size_t at = line.find('\xC2'); at != std::string::npos; at = line.find('\xC2', at + 1)) {
    if (static_cast<unsigned char>(line[at + 1]) < 0xA0) line.replace(at, 2, "  ");
  }
  return line;
}

std::string ShellWord(const std::string& text) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-+=.,:/@%", c);
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return text;
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string WithCommas(int64_t number) {
  std::string digits = absl::StrCat(number);
  const int first = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(digits.size()) - 3; at > first; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string Counted(int64_t count, const std::string& noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::vector<std::string> Differences(const std::vector<std::string>& before,
                                     const std::vector<std::string>& after) {
  std::vector<std::string> differences;
  for (const std::string& line : after) {
    if (!absl::c_linear_search(before, line)) differences.push_back("only this run has " + line);
  }
  for (const std::string& line : before) {
    if (!absl::c_linear_search(after, line)) differences.push_back("only the other has " + line);
  }
  return differences;
}

}  // namespace delcheck
