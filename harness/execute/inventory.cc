#include "harness/execute/inventory.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "harness/host/loaded_libraries.h"

namespace delcheck {
namespace {

// Changes whenever the file is written or replaced, whatever date it is then given.
std::string Stamp(const std::string& path) {
  struct stat file{};
  stat(path.c_str(), &file);
  return absl::StrCat(file.st_ino, " ", file.st_ctim.tv_sec, " ", file.st_ctim.tv_nsec);
}

}  // namespace

class Inventory::Watched : public ExecutorWrapper {
 public:
  Watched(Inventory& inventory, std::unique_ptr<Executor> inner)
      : ExecutorWrapper(std::move(inner)), inventory_(inventory) {}

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    absl::StatusOr<Observation> started = inner().Start(budget_seconds);
    if (started.ok()) inventory_.AddLibraries(*started);
    return started;
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    Observation observation = inner().Run(test_case, deadline);
    inventory_.AddLibraries(observation);
    return observation;
  }

 private:
  Inventory& inventory_;
};

std::set<std::string> LibraryReader::OwnLibraries() {
  static const auto* const own = [] {
    auto* paths = new std::set<std::string>;
    const char* preloaded = std::getenv("LD_PRELOAD");
    for (const std::string& path : NewLibraries()) {
      const std::string name = std::filesystem::path(path).filename();
      if (preloaded == nullptr || !absl::StrContains(preloaded, name)) paths->insert(path);
    }
    return paths;
  }();
  return *own;
}

LibraryReader::Digests LibraryReader::Read(const std::vector<std::string>& paths) {
  Digests digests;
  for (const std::string& path : paths) {
    if (own_libraries_.count(path) > 0) continue;
    const std::lock_guard lock(mutex_);
    Reading& reading = readings_[path];
    if (const std::string stamp = Stamp(path); stamp != reading.stamp)
      reading = {stamp, FileDigest(path)};
    if (!reading.digest.empty()) digests.emplace_back(path, reading.digest);
  }
  return digests;
}

std::unique_ptr<Executor> Inventory::Watch(std::unique_ptr<Executor> inner) {
  return std::make_unique<Watched>(*this, std::move(inner));
}

void Inventory::Add(const std::string& name, const std::string& digest) {
  const std::lock_guard lock(mutex_);
  if (!digest.empty() && contents_.emplace(name, digest).second) on_new_(name, digest);
}

void Inventory::AddLibraries(const Observation& observation) {
  const auto add = [this](const LibraryReader::Digests& digests, const char* otherwise) {
    for (const auto& [name, digest] : digests) {
      const std::lock_guard lock(mutex_);
      Add(name, digest);
      if (contents_[name] != digest) clock_.Stop({GapCause::kHostFailed, name + otherwise});
    }
  };
  add(reader_.Read(observation.libraries), " changed during the run");
  add(observation.library_digests, " changed during the run, or differs between the boards");
}

ContentDigests Inventory::contents() const {
  const std::lock_guard lock(mutex_);
  return contents_;
}

}  // namespace delcheck
