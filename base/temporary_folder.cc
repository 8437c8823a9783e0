#include "base/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace delcheck {

namespace fs = std::filesystem;

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

absl::Status TemporaryFolder::Renew() {
  std::error_code error;
  if (!path_.empty()) {
    fs::create_directory(path_, error);
    for (const auto& entry : fs::directory_iterator(path_, error)) fs::remove_all(entry, error);
    return absl::OkStatus();
  }
  std::string path = fs::temp_directory_path(error) / "delcheck-XXXXXX";
  if (error || mkdtemp(path.data()) == nullptr) {
    return absl::InternalError(absl::StrCat("cannot make a temporary folder: ",
                                            error ? error.message() : std::strerror(errno)));
  }
  path_ = path;
  return absl::OkStatus();
}

}  // namespace delcheck
