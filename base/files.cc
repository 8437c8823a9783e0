#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/invalid_input.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

absl::Status FileError(const std::string& path, const char* action, int error) {
  const std::string message =
      absl::StrCat(path, ": cannot ", action, ": ", std::generic_category().message(error));
  return error == ENOENT ? absl::NotFoundError(message) : InvalidInput(message);
}

absl::Status TooLong(const std::string& path, int64_t max_bytes) {
  return InvalidInput(path, ": the file is longer than the limit of ", max_bytes, " bytes");
}

// Returns 0, or the error number.
int WriteAll(const fs::path& path, int flags, const std::vector<Buffer>& parts) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (file < 0) return errno;
  int error = 0;
  for (const Buffer& part : parts) {
    for (size_t done = 0; done < part.size() && error == 0;) {
      const ssize_t written = write(file, part.data() + done, part.size() - done);
      if (written >= 0) done += written;
      if (written < 0 && errno != EINTR) error = errno;
    }
    part.Evict();
  }
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

// Writes beside the target and renames, so that nobody ever sees half a file.
int Replace(const fs::path& target, const std::vector<Buffer>& parts) {
  static std::atomic<unsigned> serial = 0;
  const fs::path draft =
      target.parent_path() / absl::StrCat(".delcheck-", getpid(), "-", serial++, ".tmp");
  int error = WriteAll(draft, O_CREAT | O_EXCL, parts);
  if (struct stat old{}; error == 0 && stat(target.c_str(), &old) == 0) {
    // Only the superuser may give a file away, and anyone else's stays theirs.
    [[maybe_unused]] const int refused = chown(draft.c_str(), old.st_uid, old.st_gid);
    chmod(draft.c_str(), old.st_mode & ACCESSPERMS);
  }
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
  return error;
}

}  // namespace

absl::Status WriteFile(const std::string& path, const std::vector<Buffer>& parts) {
  std::error_code failure;
  fs::path target = fs::canonical(path, failure);  // A link is written through, not replaced.
  if (failure) target = path;
  // A device or a pipe, such as /dev/stdout, has to stay what it is.
  const bool in_place = fs::is_other(path, failure);
  if (!in_place && target.has_parent_path()) {
    fs::create_directories(target.parent_path(), failure);
    if (failure) return FileError(path, "make its folder", failure.value());
  }
  const int error = in_place ? WriteAll(path, 0, parts) : Replace(target, parts);
  return error == 0 ? absl::OkStatus() : FileError(path, "write", error);
}

absl::StatusOr<Bytes> ReadFile(const std::string& path, int64_t max_bytes) {
  // Opening a named pipe that nobody writes would block for ever; reading may wait.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return FileError(path, "open", errno);
  const Descriptor closer(file);
  struct stat facts = {};
  if (fstat(file, &facts) != 0 || fcntl(file, F_SETFL, 0) != 0)
    return FileError(path, "read", errno);
  if (facts.st_size > max_bytes && S_ISREG(facts.st_mode)) return TooLong(path, max_bytes);

  // A pipe has no size, so read until the end. The spare byte leaves room to see that end.
  Bytes contents(facts.st_size + 1);
  int64_t size = 0;
  while (true) {
    if (size == contents.size()) contents.resize(std::min(2 * size, max_bytes) + 1);
    const ssize_t count = read(file, contents.data() + size, contents.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return FileError(path, "read", errno);
    size += std::max<ssize_t>(count, 0);
    if (size > max_bytes) return TooLong(path, max_bytes);
  }
  contents.resize(size);
  return contents;
}

absl::Status WriteFile(const std::string& path, const Bytes& contents) {
  return WriteFile(path, std::vector{Buffer::View(contents.data(), contents.size())});
}

absl::Status WriteFile(const std::string& path, const std::string& contents) {
  return WriteFile(path, std::vector{Buffer::View(contents.data(), contents.size())});
}

std::string FileDigest(const std::string& path) {
  // Opening a device may already do something to it.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string digest = "0";
  std::string chunk(1 << 18, '\0');
  while (file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    digest = Digest(digest + Digest(std::string_view(chunk.data(), file.gcount())));
  }
  return digest;
}

absl::Status CheckWritableFolder(const std::string& folder) {
  // What is missing will be made in the nearest folder that exists.
  for (fs::path path = folder;; path = path.parent_path()) {
    if (access((path / ".").c_str(), W_OK) == 0) return absl::OkStatus();
    if (errno != ENOENT || path.empty()) return FileError(folder, "write there", errno);
  }
}

Descriptor LockFile(const std::string& path) {
  while (true) {
    Descriptor file(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
    struct stat locked{};
    struct stat named{};
    // Whoever held it may have put another in its place.
    if (flock(file.get(), LOCK_EX) != 0 || fstat(file.get(), &locked) != 0 ||
        stat(path.c_str(), &named) != 0 || locked.st_ino == named.st_ino) {
      return file;
    }
  }
}

}  // namespace delcheck
