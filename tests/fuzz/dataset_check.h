// For the fuzzers of the files that a dataset may be.
#pragma once

#include <string>

#include "harness/cases/case.h"
#include "harness/model/dataset.h"
#include "tests/fuzz/fuzzer.h"

namespace delcheck {

inline void TryAsDataset(const std::string& path) {
  Model model = SmallestCase().model;
  Tensor& input = model.graphs.front().tensors.front();
  input.shape = {1, 1};
  input.shape_signature = {-1, -1};
  const absl::StatusOr<Dataset> dataset = Dataset::Open(path, model, 0);
  for (int sample = 0; dataset.ok() && sample < dataset->size(); ++sample) {
    const auto inputs = dataset->Load(sample);
    Insist(inputs.ok() && inputs->front().bytes.size() == 4 * ElementCount(inputs->front().shape),
           "each sample of a dataset that opens fills its shape");
  }
}

}  // namespace delcheck
