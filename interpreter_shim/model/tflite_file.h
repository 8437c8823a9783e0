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

// The same, where the constants stay parts of `file`. `appended` stands for what follows that, by
// its position.
absl::StatusOr<Model> ParseModel(const Buffer& file,
                                 const std::map<uint64_t, Buffer>& appended = {});

// As ParseModel; an error starts with the path. A large file is mapped.
absl::StatusOr<Model> ReadModel(const std::string& path);

// Throws std::length_error from 2 GiB on.
Bytes SerializeModel(const Model& model);

// A file in parts: the flatbuffer, and behind it the constants that are parts of mapped files.
struct ModelParts {
  Bytes flatbuffer;
  std::map<uint64_t, Buffer> appended;  // By position. Zeros lie between them.
};
ModelParts SerializeInParts(const Model& model);

// Of any size.
absl::Status WriteModel(const std::string& path, const Model& model);

}  // namespace delcheck
