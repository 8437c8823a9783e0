#include "workflows/provenance.h"

// Its newer interface would link in most of the library, and read the system's configuration.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <sys/utsname.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "harness/execute/worker_executor.h"
#include "harness/host/delegate_loader.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// Empty if it cannot be read to its end.
std::string Sha256Of(const std::string& path, const std::atomic<bool>& abandoned) {
  std::ifstream file(path, std::ios::binary);
  std::string chunk(1 << 18, '\0');
  SHA256_CTX context;
  SHA256_Init(&context);
  while (!abandoned &&
         file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    SHA256_Update(&context, chunk.data(), file.gcount());
  }
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(hash.data()), &context);
  return file.eof() ? absl::BytesToHexString(hash) : "";
}

std::string DateNow() {
  const time_t now = time(nullptr);
  tm parts{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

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

}  // namespace

const char* DelcheckVersion() { return DELCHECK_VERSION; }

std::string DelegateFile(const std::string& name, const RunConfig& config) {
  return LibraryPath(name,
                     fs::path(WorkerProgram(config)).parent_path().parent_path() / "lib/delcheck");
}

ProvenanceRecorder::ProvenanceRecorder() : date_(DateNow()) {}

void ProvenanceRecorder::AddFile(const std::string& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
  const std::lock_guard lock(mutex_);
  if (hashes_.count(path) > 0) return;
  hashes_[path] =
      std::async(std::launch::async | std::launch::deferred, Sha256Of, path, std::cref(abandoned_));
}

Provenance ProvenanceRecorder::Take(const std::string& delegate_file) {
  AddFile(delegate_file);
  Provenance provenance{date_, DelcheckVersion(), {ThisMachine()}};
  const std::lock_guard lock(mutex_);
  for (const auto& [path, hash] : hashes_) {
    if (!hash.get().empty()) provenance.sha256[path] = hash.get();
  }
  if (provenance.sha256.count(delegate_file) > 0) provenance.delegate_file = delegate_file;
  return provenance;
}

}  // namespace delcheck
