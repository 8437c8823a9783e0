// The one table of settings. Flags, config files, the GoogleTest front end, journals, reports and
// replay commands all go by it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"

namespace delcheck {

// What a user typed, by flag.
using Arguments = std::map<std::string, std::vector<std::string>>;

struct Flag {
  enum Form {
    kOne,     // The last value counts.
    kMany,    // It may be repeated.
    kList,    // So may this one, and each value is split at commas.
    kPairs,   // As kMany, but those of a config file stay unless their key is given anew.
    kSwitch,  // Its value is "true" or "false".
  };

  const char* name;   // Without dashes, it is a positional argument.
  const char* value;  // What the help calls it.
  const char* help;
  Form form = kOne;
};

// Settings that commands take together.
enum SettingGroup { kNoGroup = 0, kOfDelegate = 1, kOfNumericCases = 2, kOfAllCases = 4 };

enum SettingRole {
  kNoRole = 0,
  kDecides = 1,   // Which cases there are, or their verdicts. Shards and sittings must agree on it.
  kReplayed = 2,  // A reproducer needs it to run as it did.
};

struct Setting {
  Flag flag;
  SettingGroup group;
  int roles;
  // Called for each value, and for the settings in the table's order.
  std::function<absl::Status(const std::string& text, RunConfig& config)> parse;
  // The values that give this setting back. Needed only for one that has a role.
  std::function<std::vector<std::string>(const RunConfig& config)> print;
};

const std::vector<Setting>& AllSettings();

// Passes over the arguments that are no settings.
absl::StatusOr<RunConfig> ParseSettings(const Arguments& arguments, RunConfig config = {});

// The settings of a role that differ from their defaults, as flags with their values.
std::vector<std::pair<std::string, std::string>> PrintSettings(const RunConfig& config,
                                                               SettingRole role);

}  // namespace delcheck
