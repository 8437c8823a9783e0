// Gathers a run's provenance.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <string>

#include "harness/cases/run_config.h"
#include "harness/execute/board/boards.h"
#include "harness/report/provenance.h"

namespace delcheck {

const char* DelcheckVersion();

// The library that a delegate's name stands for, whether or not there is such a file.
std::string DelegateFile(const std::string& name, const RunConfig& config);

// Hashes each file once, on another thread, so that no case waits for it. Safe to use from several.
class ProvenanceRecorder {
 public:
  explicit ProvenanceRecorder(const Boards& boards);
  ~ProvenanceRecorder() { abandoned_ = true; }

  // Does nothing unless it is a regular file, here or on the boards.
  void AddFile(const std::string& path);

  // Waits for the hashes.
  Provenance Take(const std::string& delegate_file);

 private:
  const Boards& boards_;
  const std::string date_;
  std::atomic<bool> abandoned_ = false;
  std::mutex mutex_;
  std::map<std::string, std::shared_future<std::string>> hashes_;
};

}  // namespace delcheck
