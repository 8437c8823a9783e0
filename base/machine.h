// A computer, as a report names it.
#pragma once

#include <string>

namespace delcheck {

struct Machine {
  std::string name;
  std::string system;  // "Debian GNU/Linux 12 (bookworm), Linux 6.1.0 x86_64".
  std::string processor;
  int cores = 0;

  // Without its name, which tells a stranger nothing.
  std::string Text() const;
};

Machine ThisMachine();

}  // namespace delcheck
