// Arrays to and from NumPy's .npy format.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {

// Takes every format version, either byte order and Fortran order.
absl::StatusOr<Array> ParseNpy(const Bytes& file);

// As ParseNpy; an error starts with the path.
absl::StatusOr<Array> ReadNpy(const std::string& path);

// Fails for a type that NumPy lacks.
absl::StatusOr<Bytes> SerializeNpy(const Array& array);

}  // namespace delcheck
