// When, where and on what a result was obtained.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/machine.h"

namespace delcheck {

// All of it is empty in a report of release 0.1.
struct Provenance {
  std::string date;     // When the run began, as "2027-01-31T09:30:00Z".
  std::string version;  // Of delcheck.
  std::vector<Machine> machines;
  std::string delegate_file;                  // Empty if the delegate is part of a runtime.
  std::map<std::string, std::string> sha256;  // Of that file and all that was loaded, by path.

  // Takes in another shard's.
  void Add(const Provenance& shard);
  // Empty if it is not known.
  std::string DelegateSha256() const;
};

template <typename Visit>
void Fields(Machine& machine, Visit& field) {
  field("name", machine.name);
  field("system", machine.system);
  field("processor", machine.processor);
  field("cores", machine.cores);
}

template <typename Visit>
void Fields(Provenance& provenance, Visit& field) {
  field("date", provenance.date);
  field("version", provenance.version);
  field("machines", provenance.machines);
  field("delegate_file", provenance.delegate_file);
  field("sha256", provenance.sha256);
}

}  // namespace delcheck
