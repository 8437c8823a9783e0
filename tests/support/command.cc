#include "tests/support/command.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text.h"
#include "nlohmann/json.hpp"
#include "tests/support/status.h"

namespace delcheck {

CommandResult RunProgram(const std::vector<std::string>& arguments, const std::string& folder) {
  const ScratchDir streams;
  std::string line = absl::StrCat("cd ", ShellWord(folder), " && exec");
  for (const std::string& argument : arguments) absl::StrAppend(&line, " ", ShellWord(argument));
  absl::StrAppend(&line, " >", ShellWord(streams / "out"), " 2>", ShellWord(streams / "err"));
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadText(streams / "out"),
          ReadText(streams / "err")};
}

std::string ReadText(const std::string& path) {
  const Bytes bytes = ReadFile(path).value_or(Bytes());
  return {bytes.begin(), bytes.end()};
}

std::string PluginPath(const std::string& target) {
  return BuildPath(absl::StrCat("lib/delcheck/lib", target, ".so"));
}

CommandResult CommandTest::Delcheck(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), BuildPath("bin/delcheck"));
  return RunProgram(arguments, folder_.path());
}

void CommandTest::Write(const std::string& name, const std::string& text) const {
  EXPECT_OK(WriteFile(folder_ / name, text));
}

std::vector<std::string> CommandTest::Rules(const std::string& report) const {
  std::vector<std::string> rules;
  const nlohmann::json findings = nlohmann::json::parse(Read(report)).at("findings");
  for (const nlohmann::json& finding : findings) rules.push_back(finding.at("rule"));
  return rules;
}

std::string CommandTest::Field(const std::string& pointer, const std::string& report) const {
  const auto value = nlohmann::json::parse(Read(report)).at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

::testing::AssertionResult Refused(const CommandResult& result, const std::string& cause) {
  if (result.status == 2 && absl::StrContains(result.err, cause) &&
      std::count(result.err.begin(), result.err.end(), '\n') == 1) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "status " << result.status << ", with: " << result.err;
}

}  // namespace delcheck
