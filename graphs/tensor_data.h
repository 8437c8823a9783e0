// Following a recipe: choosing a tensor's quantization, and drawing its values.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "graphs/tensor_recipe.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Whether the tensor gets a scale of its own accord. Scaling::LikeInput counts for the types that
// are usually quantized.
bool WouldBeQuantized(TfLiteType type, const Scaling& scaling);

// If not, QuantizeOutput needs no results.
bool IsFittedToResults(const OutputRecipe& recipe);

// `earlier` are the node's inputs before this one, null where left out.
absl::StatusOr<Quantization> QuantizeInput(const TensorRecipe& recipe,
                                           const std::vector<const TensorFormat*>& earlier,
                                           Random& random);

// `results` holds what the output will be for each input set.
absl::StatusOr<Quantization> QuantizeOutput(const OutputRecipe& recipe, const Shape& shape,
                                            const std::vector<const TensorFormat*>& inputs,
                                            const std::vector<const Result*>& results,
                                            Random& random);

// In real numbers, not yet rounded to `format`.
std::vector<double> DrawValues(const TensorRecipe& recipe, const TensorFormat& format,
                               Random& random);

}  // namespace delcheck
