// What a run has tested, by content: the libraries that its workers loaded, and the user's files.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "harness/cases/clock.h"
#include "harness/cases/executor.h"

namespace delcheck {

// Digests, by the path of a file or the name of something else.
using ContentDigests = std::map<std::string, std::string>;

// Safe to use from several threads. It stops the clock if a library changes during the run.
class Inventory {
 public:
  using Listener = std::function<void(const std::string& name, const std::string& digest)>;

  Inventory(Clock& clock, Listener on_new) : clock_(clock), on_new_(std::move(on_new)) {}

  void Add(const std::string& name, const std::string& digest);
  // Does nothing unless it is a regular file.
  void AddFile(const std::string& path) { Add(path, FileDigest(path)); }
  // Adds the libraries that the executor tells of. The inventory must outlive it.
  std::unique_ptr<Executor> Watch(std::unique_ptr<Executor> inner);

  ContentDigests contents() const;

 private:
  class Watched;
  void AddLibraries(const std::vector<std::string>& paths);

  Clock& clock_;
  const Listener on_new_;
  // Those that this process needs too, such as libc, and that may differ between machines.
  const std::set<std::string> own_libraries_ = OwnLibraries();
  static std::set<std::string> OwnLibraries();
  mutable std::recursive_mutex mutex_;
  ContentDigests contents_;
  std::map<std::string, std::string> stamps_;  // Of the libraries, so that each is read once.
};

}  // namespace delcheck
