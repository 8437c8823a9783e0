#include "workflows/provenance.h"

#include <array>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "harness/execute/sha256.h"
#include "harness/execute/worker_executor.h"
#include "harness/host/delegate_loader.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

std::string DateNow() {
  const time_t now = time(nullptr);
  tm parts{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

const char* DelcheckVersion() { return DELCHECK_VERSION; }

std::string DelegateFile(const std::string& name, const RunConfig& config) {
  if (!config.devices.empty() && absl::StartsWith(name, kOnDevice)) return name;
  return LibraryPath(name,
                     fs::path(WorkerProgram(config)).parent_path().parent_path() / "lib/delcheck");
}

ProvenanceRecorder::ProvenanceRecorder(const Boards& boards) : boards_(boards), date_(DateNow()) {}

void ProvenanceRecorder::AddFile(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (hashes_.count(path) > 0) return;
  if (boards_.size() > 0 && absl::StartsWith(path, kOnDevice)) {
    hashes_[path] = std::async(std::launch::deferred, &Boards::Sha256Of, &boards_, path);
  } else if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    hashes_[path] = std::async(std::launch::async | std::launch::deferred, FileSha256, path,
                               std::cref(abandoned_));
  }
}

Provenance ProvenanceRecorder::Take(const std::string& delegate_file) {
  AddFile(delegate_file);
  Provenance provenance{date_, DelcheckVersion(), boards_.Machines()};
  const std::lock_guard lock(mutex_);
  for (const auto& [path, hash] : hashes_) {
    if (!hash.get().empty()) provenance.sha256[path] = hash.get();
  }
  if (provenance.sha256.count(delegate_file) > 0) provenance.delegate_file = delegate_file;
  return provenance;
}

}  // namespace delcheck
