// Programs: the blocks of real networks, the patterns that compilers rewrite, walks, and big
// graphs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graphs/blocks/program.h"

namespace delcheck {

struct NetworkBlock {
  const char* name;
  int rank;  // Of its input.
  const char* statements;
  const char* data = "";
};

absl::Span<const NetworkBlock> AllBlocks();

// The first has equal sizes, so that a wrong axis fits as well as the right one.
std::vector<Shape> ShapesOfRank(int rank);

using OperatorList = std::vector<TfLiteBuiltinOperator>;

// Sequences of at most `length` that together hold each chain of `order` of the operators that is
// `wanted`. That gets their positions in `ops`.
std::vector<OperatorList> Walks(const OperatorList& ops, size_t order, size_t length,
                                const std::function<bool(absl::Span<const size_t>)>& wanted);

// With operands and attributes drawn at random.
Program WalkProgram(const OperatorList& walk, const Shape& shape, bool is_quantized,
                    Random& random);

// Statements that round nothing. None if `ops` has no such operator.
std::string NeutralSteps(const OperatorList& ops, int count);

struct BigGraph {
  std::string name;
  Program program;
};

// Of those of `ops` that keep the bounds tight over `size` branches or twice as many steps.
std::vector<BigGraph> BigGraphs(const OperatorList& ops, bool is_quantized, int size);

}  // namespace delcheck
