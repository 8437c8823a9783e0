// Inputs for a user's model.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "harness/cases/case.h"

namespace delcheck {

// Floats in [-1, 1], any code of a quantized type, and 0 or 1 for plain integers, which are usually
// indices.
absl::StatusOr<Array> SeededInput(const Tensor& tensor, Random& random);

// One plain run of a .tflite file on .npy files, given in the model's input order. With no files
// the inputs are seeded.
absl::StatusOr<Case> CaseFromModelFile(const std::string& model_path,
                                       const std::vector<std::string>& input_paths, uint64_t seed);

}  // namespace delcheck
