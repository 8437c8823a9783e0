// The ways in which a case can be made simpler. A pass only proposes edits; it knows nothing of the
// search, and need not check its work, because Tidy refuses what is no longer valid.
#pragma once

#include <functional>
#include <vector>

#include "base/random.h"
#include "harness/cases/case.h"

namespace delcheck {

// Changes a copy of the case that it was proposed for. False if it turns out not to apply.
using Edit = std::function<bool(Case&)>;

struct Pass {
  const char* name;
  std::vector<Edit> (*propose)(const Case& test_case);  // The boldest first.
  bool changes_results;  // Of the model, so that recorded outputs no longer hold.
};

// Those that gain most come first, in case time runs out.
const std::vector<Pass>& AllPasses();

// script_passes.cc
std::vector<Edit> RunPlainly(const Case& test_case);
std::vector<Edit> RemoveNeighbours(const Case& test_case);
std::vector<Edit> RemoveSteps(const Case& test_case);

// graph_passes.cc
std::vector<Edit> EnterSubgraphs(const Case& test_case);
std::vector<Edit> RemoveNodes(const Case& test_case);
std::vector<Edit> BypassNodes(const Case& test_case);
std::vector<Edit> RemoveOutputs(const Case& test_case);
std::vector<Edit> ResetOptions(const Case& test_case);

// shape_pass.cc
std::vector<Edit> CapSizes(const Case& test_case);
std::vector<Edit> ShrinkShapes(const Case& test_case);

// value_passes.cc
std::vector<Edit> SimplifyValues(const Case& test_case);
// Replaces every weight and input with random values of about the same magnitude, rounds the
// scales, and drops all names. False if something cannot be replaced.
bool SynthesizeValues(Case& test_case, Random& random);

// The items [begin, end) of a list.
struct Chunk {
  int begin = 0;
  int end = 0;
};

// What to try removing from a list: long runs first and from the back, and never all of it.
std::vector<Chunk> ChunksOf(int count);

}  // namespace delcheck
