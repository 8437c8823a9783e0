#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"
#include "tests/support/environment.h"

namespace delcheck {

namespace fs = std::filesystem;

class VerdictTest : public CommandTest {
 protected:
  // A few cases of NEG.
  CommandResult CheckNeg(const std::string& delegate, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"run", delegate, "--level", "quick", "--op", "NEG", "--jobs", "1",
                                 "--filter", "numeric/NEG/float32/*"});
    return Delcheck(flags);
  }
  CommandResult CheckUnruly(const std::string& does, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"--option", "does=" + does});
    return CheckNeg(PluginPath("delcheck_unruly"), flags);
  }
  // Through a shell, in which $0 is delcheck and $1 the unruly plugin.
  CommandResult Shell(const std::string& script) const {
    return RunProgram(
        {"sh", "-c", script, BuildPath("bin/delcheck"), PluginPath("delcheck_unruly")},
        folder_.path());
  }
};

}  // namespace delcheck
