// From a command line and a config file to arguments. CLI11's header is too heavy for other files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "workflows/settings.h"

namespace delcheck::cli {

struct CommandLine {
  Arguments arguments;
  std::optional<std::string> help;  // If it was asked for.
  absl::Status error;               // The arguments are then those that could be made out.
};

// With `--config` among the flags, a file may give any of them. One file serves all commands, so it
// may also hold flags of `foreign`; any other unknown key is an error.
CommandLine ParseCommandLine(const std::string& command, const std::string& summary,
                             const std::vector<Flag>& flags, const std::vector<Flag>& foreign,
                             std::vector<std::string> words);

}  // namespace delcheck::cli
