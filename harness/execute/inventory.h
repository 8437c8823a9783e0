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

// Reads a library again only if it has been written to. Safe to use from several threads.
class LibraryReader {
 public:
  using Digests = std::vector<std::pair<std::string, std::string>>;

  // Leaves out those that this process needs too, such as libc, which may differ between machines.
  Digests Read(const std::vector<std::string>& paths);

 private:
  struct Reading {
    std::string stamp;
    std::string digest;
  };

  static std::set<std::string> OwnLibraries();

  const std::set<std::string> own_libraries_ = OwnLibraries();
  std::mutex mutex_;
  std::map<std::string, Reading> readings_;
};

// Safe to use from several threads. It stops the clock if a library changes during the run.
class Inventory {
 public:
  using Listener = std::function<void(const std::string& name, const std::string& digest)>;

  Inventory(Clock& clock, Listener on_new) : clock_(clock), on_new_(std::move(on_new)) {}

  // Does nothing with an empty digest, which is that of no regular file.
  void Add(const std::string& name, const std::string& digest);
  // Adds the libraries that the executor tells of. The inventory must outlive it.
  std::unique_ptr<Executor> Watch(std::unique_ptr<Executor> inner);

  ContentDigests contents() const;

 private:
  class Watched;
  void AddLibraries(const Observation& observation);

  Clock& clock_;
  const Listener on_new_;
  LibraryReader reader_;
  mutable std::recursive_mutex mutex_;
  ContentDigests contents_;
};

}  // namespace delcheck
