// TFLite's JSON settings for a stable delegate, and the flatbuffer that they stand for.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {

struct StableSettings {
  Bytes flatbuffer;
  std::string json;     // The same settings on one line.
  std::string library;  // Empty unless they name the delegate's library.

  // What a delegate's create function takes.
  const void* root_table() const;
};

// Takes the dialect that TFLite takes: comments, trailing commas and bare names.
absl::StatusOr<StableSettings> ParseStableSettings(const std::string& json);

// Errors start with the path.
absl::StatusOr<StableSettings> ReadStableSettings(const std::string& path);

}  // namespace delcheck
