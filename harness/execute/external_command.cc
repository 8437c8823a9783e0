#include "harness/execute/external_command.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/interruption.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "harness/execute/child_process.h"

namespace delcheck {

absl::StatusOr<std::vector<std::string>> SplitCommand(const std::string& text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == '\0' && absl::ascii_isspace(letter)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == '\0' && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (letter == quote) {
      quote = '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != '\0') return absl::InvalidArgumentError("a quote is not closed in: " + text);
  if (words.empty()) return absl::InvalidArgumentError("a command must not be empty");
  return words;
}

absl::Status RunToEnd(const std::vector<std::string>& arguments, double seconds) {
  constexpr double kLookSeconds = 0.05;
  const auto process = ChildProcess::Start({arguments});
  if (!process.ok()) return absl::NotFoundError(process.status().message());

  const std::string& program = arguments.front();
  const Stopwatch stopwatch;
  while (!(*process)->AwaitEnd(kLookSeconds)) {
    if (interrupted) return absl::CancelledError("the run was interrupted");
    if (stopwatch.Seconds() > seconds) {
      return absl::DeadlineExceededError(absl::StrCat(program, " did not end in time"));
    }
  }
  const Ending ending = (*process)->Finish();
  if (!ending.signalled && ending.code == 0) return absl::OkStatus();
  const std::string last_line = LastLines((*process)->TakeOutput(), 1);
  return absl::AbortedError(
      absl::StrCat(program, ending.signalled ? " died of signal " : " exited with status ",
                   ending.code, last_line.empty() ? "" : ": ", last_line));
}

std::string JoinCommand(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ", [](std::string* out, const std::string& word) {
    const bool plain = !word.empty() && word.find_first_of(" \t\n'\"\\") == std::string::npos;
    out->append(plain ? word : ShellWord(word));
  });
}

}  // namespace delcheck
