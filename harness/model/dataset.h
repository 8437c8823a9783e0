// A user's samples: a folder or a .npz file, in the forms that docs/models.md lists.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

class Dataset {
 public:
  // Reads all of it once, so that a damaged sample stops the run before it starts.
  static absl::StatusOr<Dataset> Open(const std::string& path, const Model& model, int subgraph);

  const std::string& path() const { return path_; }
  int size() const { return static_cast<int>(samples_.size()); }
  const std::string& name(int sample) const { return samples_[sample].name; }

  // In the order of the graph's inputs.
  absl::StatusOr<std::vector<Array>> Load(int sample) const { return samples_[sample].load(); }

 private:
  friend class DatasetReader;

  struct Sample {
    std::string name;
    std::function<absl::StatusOr<std::vector<Array>>()> load;
  };

  std::string path_;
  std::vector<Sample> samples_;
};

}  // namespace delcheck
