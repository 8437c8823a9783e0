// The options of the StableHLO operators that we have no reference for. They are read and written
// field by field, so that the real runtime can still run such a node.
#pragma once

#include <cstdint>
#include <string_view>

#include "interpreter_shim/abi/builtin_ops.h"

namespace delcheck {

struct OtherOptionsLayout {
  uint8_t tag = 0;  // In a file's second set. 0 if the operator has no such options.
  // A letter for each slot. b, i and l are numbers of 1, 4 and 8 bytes, and g is the index of a
  // subgraph. A capital is a vector of those, and S is text.
  std::string_view fields;
};

OtherOptionsLayout OtherOptionsOf(TfLiteBuiltinOperator op);

// Of the number, or of one item.
int FieldWidth(char letter);

}  // namespace delcheck
