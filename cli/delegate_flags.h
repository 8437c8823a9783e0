// The flags of every command that names a delegate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags.h"
#include "harness/run/runner.h"

namespace delcheck::cli {

// All the cores that this process may use.
int DefaultJobs();
absl::Status CheckJobs(int jobs);

// Makes nothing. For before long work, whose results would otherwise be lost.
absl::Status CheckWritableFolder(const std::string& folder);

// For a delegate that runs only what a vendor's compiler has made.
class CompileFlags {
 public:
  void Declare(Flags& flags);

  bool given() const { return !command_.empty() || !cache_dir_.empty(); }

  // Absent without --compile. The cache is under `out_dir` unless the user names one.
  absl::StatusOr<std::optional<CompilerOptions>> ToOptions(const std::string& out_dir) const;

 private:
  std::string command_;
  std::string cache_dir_;
};

class DelegateFlags {
 public:
  // `name` is how the delegate is given: "DELEGATE" for a positional argument, or "--delegate".
  void Declare(Flags& flags, const char* name = "DELEGATE");

  // Also if only a flag implies one, so that ToOptions refuses what would otherwise be ignored.
  bool asks_for_delegate() const;
  const std::string& out_dir() const { return out_dir_; }

  absl::StatusOr<RunnerOptions> ToOptions() const;

 private:
  absl::StatusOr<DelegateSpec> ToSpec() const;

  std::string delegate_;
  std::vector<std::string> options_;
  std::string external_path_;
  std::string external_options_;
  std::string settings_file_;
  std::string create_;
  std::string destroy_;
  std::string default_options_;
  std::string precision_ = "fp32";
  std::vector<std::string> allow_;
  std::string host_ = "shim";
  std::string python_ = "python3";
  std::optional<double> timeout_;
  std::optional<double> budget_;
  std::optional<double> memory_limit_;
  std::string reset_;
  CompileFlags compile_;
  int jobs_ = 0;
  std::string out_dir_ = "delcheck-out";
};

// From KEY=VALUE strings.
absl::StatusOr<DelegateOptions> ParseDelegateOptions(const std::vector<std::string>& pairs,
                                                     char separator = '=');

}  // namespace delcheck::cli
