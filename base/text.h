// Text that came from a delegate or a model, made fit to show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace delcheck {

// The last `count` lines that are not blank, each cut to a readable length.
std::string LastLines(const std::string& text, int count);

// Bytes that are not UTF-8 become U+FFFD, exactly as they do in report.json.
std::string ValidUtf8(const std::string& text);

// One line of UTF-8, of at most `width` bytes, with no control character that a terminal would act
// on.
std::string Printable(const std::string& text, size_t width = std::string::npos);

// Quoted, if need be, so that a POSIX shell takes it as one word.
std::string ShellWord(const std::string& text);

// "1 case", "12,345 cases".
std::string Counted(int64_t count, const std::string& noun);
std::string WithCommas(int64_t number);

// A sentence for each line that only one of two runs has.
std::vector<std::string> Differences(const std::vector<std::string>& before,
                                     const std::vector<std::string>& after);

}  // namespace delcheck
