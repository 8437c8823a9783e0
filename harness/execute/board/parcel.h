// Files that go to a board together, and keep their places relative to each other.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace delcheck {

struct Parcel {
  struct File {
    std::string source;  // On the workstation.
    std::string digest;
    uintmax_t size = 0;
  };

  std::map<std::string, File> files;  // By their relative paths.
  std::string main;                   // The one of those that it is about.

  // Of all the paths and contents.
  std::string Version() const;
};

absl::StatusOr<Parcel> ParcelOfFile(const std::string& path);

// With the libraries that it needs and finds through $ORIGIN. It may be for any 64-bit processor.
absl::StatusOr<Parcel> ParcelOfLibrary(const std::string& path);

// Both are laid out as scripts/cross_build.sh does it, but lack the launcher, which is this.
absl::StatusOr<Parcel> ParcelOfBundle(const std::string& folder);
absl::StatusOr<Parcel> ParcelOfProgram(const std::string& program);
extern const char* const kBoardLauncher;

}  // namespace delcheck
