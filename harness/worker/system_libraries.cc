#include "harness/worker/system_libraries.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "harness/worker/child_process.h"

namespace delcheck {
namespace {

// The dynamic loader's lines of "name => path (address)". It runs none of the library's code.
std::string ListDependencies(const std::string& library) {
  constexpr double kPatienceSeconds = 30;
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return "";
  const auto process = ChildProcess::Start({{loader.dli_fname, "--list", library}});
  if (!process.ok()) return "";
  (*process)->AwaitEnd(kPatienceSeconds);
  (*process)->Finish();
  return (*process)->TakeOutput();
}

}  // namespace

std::optional<std::string> NewerSystemLibrary(const std::string& delegate_path,
                                              const std::string& load_error) {
  // "/usr/lib/libstdc++.so.6: version `CXXABI_1.3.15' not found (required by ...)"
  const size_t complaint = load_error.find(": version `");
  if (complaint == std::string::npos) return std::nullopt;
  const std::string name = std::filesystem::path(load_error.substr(0, complaint)).filename();

  const std::string listing = ListDependencies(delegate_path);
  for (absl::string_view line : absl::StrSplit(listing, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (absl::ConsumePrefix(&line, name + " => ")) {
      return std::string(line.substr(0, line.rfind(" (")));
    }
  }
  return std::nullopt;
}

}  // namespace delcheck
