#include "harness/execute/system_libraries.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "harness/execute/child_process.h"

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

// The path of the first dependency whose name holds `name`.
std::optional<std::string> FindDependency(const std::string& library, const std::string& name) {
  for (const std::string& path : DependenciesOf(library)) {
    if (absl::StrContains(std::filesystem::path(path).filename().string(), name)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> DependenciesOf(const std::string& path) {
  std::vector<std::string> paths;
  const std::string listing = ListDependencies(path);
  for (absl::string_view line : absl::StrSplit(listing, '\n')) {
    const size_t address = line.rfind(" (0x");
    if (address == absl::string_view::npos) continue;
    line = line.substr(0, address);
    const size_t arrow = line.find(" => ");
    line.remove_prefix(arrow == absl::string_view::npos ? 1 : arrow + 4);
    if (absl::StrContains(line, '/')) paths.emplace_back(line);
  }
  return paths;
}

std::optional<std::string> LibraryToPreload(const std::string& delegate_path,
                                            const std::string& load_error) {
  // GCC's is libasan.so, and Clang's libclang_rt.asan-<processor>.so.
  if (absl::StrContains(load_error, "ASan runtime does not come first")) {
    return FindDependency(delegate_path, "asan");
  }
  // "/usr/lib/libstdc++.so.6: version `CXXABI_1.3.15' not found (required by ...)"
  const size_t complaint = load_error.find(": version `");
  if (complaint == std::string::npos) return std::nullopt;
  return FindDependency(delegate_path,
                        std::filesystem::path(load_error.substr(0, complaint)).filename());
}

}  // namespace delcheck
