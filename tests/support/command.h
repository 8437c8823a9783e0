// Runs programs as a user does, for end-to-end tests.
#pragma once

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/environment.h"

namespace delcheck {

struct CommandResult {
  int status = -1;  // Stays so after a signal.
  std::string out;
  std::string err;
};

// With `folder` as the working directory.
CommandResult RunProgram(const std::vector<std::string>& arguments,
                         const std::string& folder = ".");

// Empty if the file is missing.
std::string ReadText(const std::string& path);

// A plugin of ours, by its CMake target's name.
std::string PluginPath(const std::string& target);

// Runs delcheck in a scratch folder, so results land in its delcheck-out.
class CommandTest : public ::testing::Test {
 protected:
  CommandResult Delcheck(std::vector<std::string> arguments) const;

  // Files in the scratch folder.
  std::string Read(const std::string& name) const { return ReadText(folder_ / name); }
  void Write(const std::string& name, const std::string& text) const;

  // The rule of each finding in a report.
  std::vector<std::string> Rules(const std::string& report = "delcheck-out/report.json") const;

  // A value of a report by its JSON pointer, such as "/summary/passed". Strings come without their
  // quotes, and the rest as JSON.
  std::string Field(const std::string& pointer,
                    const std::string& report = "delcheck-out/report.json") const;
  int Count(const std::string& pointer) const { return std::stoi(Field(pointer)); }

  ScratchDir folder_;
};

// Exit status 2, and one line on standard error that holds `cause`.
::testing::AssertionResult Refused(const CommandResult& result, const std::string& cause);

}  // namespace delcheck
