#include "harness/execute/board/board_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <functional>
#include <map>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/boot_id.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/machine.h"
#include "harness/execute/process_table.h"
#include "harness/execute/sha256.h"
#include "harness/execute/worker_executor.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// A board's disk is small, and each build of a delegate is a new version.
constexpr size_t kKeptVersions = 4;
constexpr size_t kKeptRuns = 256;

// It neither lives nor has left word. That takes a restart of the board, or SIGKILL.
bool HasVanished(const fs::path& sign_of_life) {
  const Descriptor file(open(sign_of_life.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) return true;
  return flock(file.get(), LOCK_EX | LOCK_NB) == 0 && lseek(file.get(), 0, SEEK_END) == 0;
}

}  // namespace

absl::StatusOr<Packet> BoardStore::Answer(const Packet& request) {
  switch (request.kind) {
    case Packet::kHello:
      return Greet(request);
    case Packet::kDigest:
      return Packet{Packet::kDone, {FileDigest(request.Text(0))}};
    case Packet::kSha256:
      return Packet{Packet::kDone, {FileSha256(request.Text(0), interrupted)}};
    case Packet::kFind:
      return Find(request);
    default:
      if (absl::Status status = Write(request); !status.ok()) return status;
      return Packet();
  }
}

Packet BoardStore::Greet(const Packet& hello) {
  run_ = top_ / "runs" / hello.Text(0);
  Use(run_, kKeptRuns);
  Use(top_ / "workers" / fs::path(WorkerProgram({})).parent_path().parent_path().filename(),
      kKeptVersions);
  sign_of_life_ =
      Descriptor(open((run_ / hello.Text(1)).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  flock(sign_of_life_.get(), LOCK_EX | LOCK_NB);

  const std::string previous = hello.Text(2);
  // Where no word can be left, the lack of one proves nothing.
  const bool vanished =
      !previous.empty() && sign_of_life_.get() >= 0 && HasVanished(run_ / previous);
  // It may not have noticed the loss yet, and its workers would hold the device.
  if (!previous.empty()) KillFamily(kRelayMark + previous);

  const Machine machine = ThisMachine();
  return {Packet::kDone,
          {BootId(), FlagField(vanished), machine.name, machine.system, machine.processor,
           NumberField(machine.cores)}};
}

void BoardStore::NoteEnd() const {
  // It takes no room, which a full disk would lack.
  [[maybe_unused]] const int failed = ftruncate(sign_of_life_.get(), 1);
}

void BoardStore::ForgetRun() const {
  if (std::error_code ignored; !run_.empty()) fs::remove_all(run_, ignored);
}

Packet BoardStore::Find(const Packet& request) {
  const fs::path folder = top_ / "files" / request.Text(0) / request.Text(1);
  Use(folder, kKeptVersions);
  Packet answer{Packet::kDone, {folder}};
  // A power cut may have torn a file.
  for (size_t i = 2; i + 1 < request.fields.size(); i += 2) {
    if (FileDigest(folder / request.fields[i]) != request.fields[i + 1])
      answer.fields.push_back(request.fields[i]);
  }
  return answer;
}

absl::Status BoardStore::Write(const Packet& request) {
  const fs::path target = request.Text(0);
  const fs::path part = absl::StrCat(target.string(), ".", run_.filename().string());
  std::error_code error;
  if (request.Flag(1)) {
    fs::create_directories(target.parent_path(), error);
    part_ = std::ofstream(part, std::ios::binary);
  }
  for (const Bytes& bytes : request.body) {
    part_.write(reinterpret_cast<const char*>(bytes.data()),
                static_cast<std::streamsize>(bytes.size()));
  }
  if (request.Flag(2) && part_) part_.close();
  if (part_ && (!request.Flag(2) || rename(part.c_str(), target.c_str()) == 0))
    return absl::OkStatus();
  const std::string why = std::strerror(errno);
  fs::remove(part, error);
  return absl::InternalError(absl::StrCat("cannot write ", target.string(), " there: ", why));
}

void BoardStore::Use(const fs::path& version, size_t most_kept) {
  std::error_code error;
  fs::create_directories(version, error);
  utimensat(AT_FDCWD, version.c_str(), nullptr, 0);
  used_.insert(version);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const auto& entry : fs::directory_iterator(version.parent_path(), error))
    newest_first.emplace(entry.last_write_time(error), entry.path());
  size_t rank = 0;
  for (const auto& [time, path] : newest_first) {
    if (++rank > most_kept && used_.count(path) == 0) fs::remove_all(path, error);
  }
}

}  // namespace delcheck
