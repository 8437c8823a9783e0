// Near misses. A compiler's rewrite has preconditions, and the defect is nearly always the one that
// its author forgot. So each way to change one thing in a program is a case.
#pragma once

#include <string>
#include <vector>

#include "graphs/blocks/program.h"

namespace delcheck {

struct Variation {
  int statement = -1;    // Or the program as a whole.
  std::string change;    // "axes=1_2", "b=c.row", "op=SUB" or "read=cpu".
  bool in_copy = false;  // The statement stays, beside a changed copy that shares its operands.

  std::string Label() const;  // For an id.
  void ApplyTo(Program& program) const;
};

// Those of a statement's operands and attributes.
std::vector<std::string> ChangesOf(const Statement& statement, bool is_quantized);

// Also other operators, further readers, copies, and other data.
std::vector<Variation> VariationsOf(const Program& program, bool is_quantized);

}  // namespace delcheck
