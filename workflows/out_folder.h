// The folder that a command writes into. What it would overwrite moves to earlier/N, where N counts
// up, so nothing there is ever lost.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "harness/report/report.h"

namespace delcheck {

class OutFolder {
 public:
  // Makes the folder if need be. Fails while another command has it. `inputs` are the paths that
  // the command has yet to read.
  static absl::StatusOr<std::unique_ptr<OutFolder>> Claim(const std::string& path,
                                                          std::vector<std::string> inputs);
  ~OutFolder();

  // Moves the entries whose names match aside. A folder stays if it is an input, holds one or
  // lies in one. With `holding`, only the folders with a file of that name move.
  absl::Status MoveAside(const std::vector<std::string>& globs, const std::string& holding = "");
  // Every rendering of the report, each whole or not at all.
  absl::Status WriteReport(const Report& report) const;
  // The report's files and the reproducers. The journal stays.
  absl::Status MoveResultsAside();
  // The same, but only if they say that all is well and are no input. For before a command is
  // sure to write its own: no failure may leave them standing, and a red report may be needed
  // again.
  absl::Status RetirePass();

 private:
  OutFolder(std::string path, std::vector<std::string> inputs)
      : path_(std::move(path)), inputs_(std::move(inputs)) {}
  bool IsInput(const std::filesystem::path& entry) const;

  const std::filesystem::path path_;
  const std::vector<std::string> inputs_;
  Descriptor lock_;
  bool was_made_ = false;
  std::filesystem::path aside_;  // Empty until something has moved.
};

// For a command that has failed, wherever it did.
void RetirePassIn(const std::string& path, std::vector<std::string> inputs);

}  // namespace delcheck
