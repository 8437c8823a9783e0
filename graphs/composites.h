// The well-known composites of language and vision models, and what their names mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graphs/graph_builder.h"
#include "graphs/level.h"

namespace delcheck {

struct CompositeCase {
  std::string name;  // "odml.rms_norm"
  std::string form;  // For its id.
  std::string attributes;
  std::vector<TensorRecipe> operands;
  Level level = Level::kStandard;
};

std::vector<CompositeCase> CompositeCases();

// The composite alone, with its meaning as its decomposition.
absl::StatusOr<Sample> BuildComposite(const CompositeCase& composite, Random random);

// What the name and the attributes of this node ask for, if it is a composite for which they leave
// no doubt. A converter's decomposition may do something else.
std::optional<Graph> MeaningOf(const Graph& graph, const Node& node);

// Gives a composite of the primary graph another decomposition.
void Redecompose(Model& model, int node, Graph decomposition);

}  // namespace delcheck
