#include "base/machine.h"

#include <sys/utsname.h>

#include <fstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace delcheck {
namespace {

// From a file whose lines read KEY=VALUE or KEY: VALUE.
std::string ValueIn(const char* path, const char* key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    absl::string_view rest = line;
    if (!absl::ConsumePrefix(&rest, key) || rest.find_first_of("=:") == absl::string_view::npos)
      continue;
    rest.remove_prefix(rest.find_first_of("=:") + 1);
    return absl::StrReplaceAll(absl::StripAsciiWhitespace(rest), {{"\"", ""}});
  }
  return "";
}

}  // namespace

std::string Machine::Text() const {
  return absl::StrCat(processor, processor.empty() ? "" : ", ", Counted(cores, "core"), ", ",
                      system);
}

Machine ThisMachine() {
  utsname kernel{};
  uname(&kernel);
  const std::string release = ValueIn("/etc/os-release", "PRETTY_NAME");
  std::string processor = ValueIn("/proc/cpuinfo", "model name");
  // Arm's have only a number.
  if (const std::string part = ValueIn("/proc/cpuinfo", "CPU part"); processor.empty())
    processor = part.empty() ? "" : "CPU part " + part;
  return {kernel.nodename,
          absl::StrCat(release, release.empty() ? "" : ", ", kernel.sysname, " ", kernel.release,
                       " ", kernel.machine),
          processor, static_cast<int>(std::thread::hardware_concurrency())};
}

}  // namespace delcheck
