// A thin face over CLI11, whose header is too heavy to include in every command.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace delcheck {

class Flags {
 public:
  Flags(const std::string& command, const std::string& description);
  ~Flags();

  // A name without dashes is a positional argument. `value` names the flag's value in the help.
  // The target keeps what it holds unless the flag is given.
  void Add(const char* name, const char* value, std::string& target, const char* help);
  void Add(const char* name, const char* value, int& target, const char* help);
  void Add(const char* name, const char* value, uint64_t& target, const char* help);
  void Add(const char* name, const char* value, std::optional<double>& target, const char* help);
  // The flag may be repeated.
  void Add(const char* name, const char* value, std::vector<std::string>& target, const char* help);
  // The flag may be repeated, and each value split at commas.
  void AddList(const char* name, const char* value, std::vector<std::string>& target,
               const char* help);
  void AddSwitch(const char* name, bool& target, const char* help);
  void Require(const char* name);

  // Adds --config. One file serves all commands, so it may hold `foreign` flags that this command
  // lacks; any other unknown key is an error.
  void AllowConfigFile();

  // The long names, without their dashes.
  std::vector<std::string> Names() const;

  // The help text if it was asked for.
  absl::StatusOr<std::optional<std::string>> Parse(std::vector<std::string> arguments,
                                                   const std::vector<std::string>& foreign);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace delcheck
