// Commands that the user gives as one string, such as a vendor's compiler. No shell sees them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace delcheck {

// Splits at white space. Quotes keep words together, and a backslash outside single quotes keeps
// the next character. Nothing is expanded. Refuses an empty command and an open quote.
absl::StatusOr<std::vector<std::string>> SplitCommand(const std::string& text);

// Runs a program to its end, and then kills whatever it left running. The error is NotFound if it
// could not start, DeadlineExceeded or Cancelled if it was stopped, and otherwise Aborted, with how
// it ended and the last line that it printed.
absl::Status RunToEnd(const std::vector<std::string>& arguments, double seconds);

// What SplitCommand takes apart again.
std::string JoinCommand(const std::vector<std::string>& words);

}  // namespace delcheck
