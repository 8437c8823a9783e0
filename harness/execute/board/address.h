// How a board is reached: through the user's own ssh or adb, with their configuration.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace delcheck {

struct BoardAddress {
  std::string url;
  // Starts `sh` there, on our standard input and output. Nothing else is ever in a remote command
  // line, which a login shell of any kind would interpret.
  std::vector<std::string> shell;
  std::vector<std::string> wake;  // May help after that has failed. Often empty.
};

// ssh://[USER@]HOST[:PORT] or adb://[SERIAL].
absl::StatusOr<BoardAddress> ParseBoardAddress(const std::string& url);

}  // namespace delcheck
