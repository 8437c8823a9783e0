// Runs cases in another process, so that a crash, hang, exception or exit is only a finding.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"

namespace delcheck {

class ChildProcess;
class DelegateLoader;

enum class HostKind { kShim, kLiteRt };

struct WorkerOptions {
  DelegateSpec delegate;
  std::vector<DelegateSpec> partners;  // Other real delegates that cases name. They must load too.
  HostKind host = HostKind::kShim;     // A `litert:` delegate is always on the real runtime.
  std::string python = "python3";      // For that host. It needs ai-edge-litert.
  std::string program;                 // Calls RunAsWorker. This program if empty.
  std::string plugin_dir;              // Holds the bundled plugins. Beside `program` if empty.
  bool in_process = false;  // For a debugger: there is no other process, and so no protection.
  // A process that holds more is ended. Three quarters of the machine's memory if absent.
  std::optional<double> memory_limit_mib;
};

// The real runtime's own kernels or default delegate, which nothing can apply or remove.
bool IsBuiltIntoLiteRt(const DelegateSpec& delegate);

HostKind HostOf(const WorkerOptions& options);

class Worker {
 public:
  explicit Worker(WorkerOptions options);
  ~Worker();

  // Starts the process unless it is running, and has it create the delegate once. An error is one
  // line that names the cause. The usual wait allows for a slow disk, and a device that must wake.
  static constexpr double kStartSeconds = 120;
  absl::Status Start(double seconds = kStartSeconds);

  // Needs a started process. After a death, the next Start makes a new one.
  Observation Run(const Case& test_case, double timeout_seconds);

  // Ends the process, which frees the device.
  void Stop();

 private:
  absl::Status StartProcess(double seconds);
  absl::Status LoadHere();
  Observation RunHere(const Case& test_case);
  std::optional<std::string> MissingPreload(const absl::Status& failure) const;
  absl::Status MakeCaseFolder();
  void EmptyCaseFolder() const;

  WorkerOptions options_;
  std::vector<std::string> preloads_;
  std::string case_folder_;
  std::unique_ptr<ChildProcess> process_;
  std::unique_ptr<DelegateLoader> loader_;  // In its place, under `in_process`.
};

}  // namespace delcheck
