// Models to and from the .tflite format.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

inline constexpr uint32_t kTfliteFormatVersion = 3;

// Verifies the flatbuffer, then the model (see validate.h). An error names the cause in one line.
absl::StatusOr<Model> ParseModel(const Bytes& file);

// As ParseModel; an error starts with the path.
absl::StatusOr<Model> ReadModel(const std::string& path);

Bytes SerializeModel(const Model& model);

}  // namespace delcheck
