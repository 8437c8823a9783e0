// Seeded inputs for a user's model, which are valid ones for what each input is used as.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// For each input or each output of the graph: its name in a signature, or else its tensor's.
std::vector<std::string> PortNames(const Model& model, int subgraph, bool of_outputs = false);

// Floats in [-1, 1], any code of a quantized type, and 0 or 1 for plain integers, which are usually
// indices. No type for a tensor that holds no values.
Array SeededArray(const TensorFormat& format, Random& random);

class InputSeeder {
 public:
  // `graph` is the model's `subgraph`, with the shapes that are wanted. Both must outlive it.
  InputSeeder(const Model& model, int subgraph, const Graph& graph);

  // Of a decoder: how many positions one run takes, and how many its cache holds. Otherwise 0.
  int tokens() const { return tokens_; }
  int capacity() const { return capacity_; }

  // Whether the input is no state, since its values have a meaning that we know.
  bool HasRole(size_t input) const { return roles_[input] != Role::kData; }

  // A decoder's tokens come at `position`, or else a little way into its cache.
  absl::StatusOr<std::vector<Array>> Seed(Random& random, std::optional<int> position = {}) const;

 private:
  enum class Role { kData, kOne, kIndices, kPositions, kMask, kExtent };

  Array SeedOne(size_t input, Random& random, int position) const;

  const Model& model_;
  const Graph& graph_;
  std::vector<Role> roles_;
  int tokens_ = 0;
  int capacity_ = 0;
};

}  // namespace delcheck
