#pragma once

#include <string>

#include "absl/status/status.h"

namespace delcheck {

// A new folder, which goes with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // Makes the folder, or empties it.
  absl::Status Renew();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace delcheck
