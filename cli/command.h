// A command of the program: flags in, a call of a workflow, and what it gave printed.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/invalid_input.h"
#include "harness/cases/run_config.h"
#include "workflows/setting_values.h"
#include "workflows/settings.h"

namespace delcheck::cli {

// The exit statuses.
enum class Verdict { kNoError = 0, kErrorFound = 1, kSkipped = 77 };
inline constexpr int kCouldNotDoTheJob = 2;  // For any error status.

struct Invocation {
  RunConfig config;
  Arguments arguments;

  // Of a flag that is no setting.
  std::string Value(const char* flag, const std::string& absent = "") const {
    return arguments.count(flag) > 0 ? arguments.at(flag).back() : absent;
  }
  // Leaves `value` as it is unless the flag is given.
  template <typename Type>
  absl::Status Read(const char* flag, Type& value) const {
    for (const std::string& text :
         arguments.count(flag) > 0 ? arguments.at(flag) : std::vector<std::string>()) {
      const absl::Status status = ParseValue(text, value);
      if (!status.ok()) return InvalidInput(flag, ": ", status.message());
    }
    return absl::OkStatus();
  }
};

struct Subcommand {
  const char* name;
  const char* summary;
  absl::StatusOr<Verdict> (*run)(const Invocation& call);
  std::vector<Flag> own;              // Those that are no settings.
  std::vector<std::string> settings;  // Beside those of its groups.
  int groups = kNoGroup;
};

// Those that judge a delegate and write a report, those that use one otherwise, and those that
// need none.
std::vector<Subcommand> CheckingCommands();
std::vector<Subcommand> SurveyCommands();
std::vector<Subcommand> OfflineCommands();

}  // namespace delcheck::cli
