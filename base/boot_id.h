#pragma once

#include <fstream>
#include <string>

namespace delcheck {

// Differs each time that the machine starts. Empty if the kernel does not say.
inline std::string BootId() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace delcheck
