// The types of settings, from text and back. A list gains a value each time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "graphs/level.h"
#include "harness/cases/run_config.h"
#include "interpreter_shim/abi/builtin_ops.h"

namespace delcheck {

template <typename Value>
absl::Status Assign(absl::StatusOr<Value> parsed, Value& value) {
  if (parsed.ok()) value = *parsed;
  return parsed.status();
}

absl::Status ParseValue(const std::string& text, std::string& value);
absl::Status ParseValue(const std::string& text, std::vector<std::string>& values);
absl::Status ParseValue(const std::string& text, bool& value);
absl::Status ParseValue(const std::string& text, int& value);
absl::Status ParseValue(const std::string& text, uint64_t& value);
absl::Status ParseValue(const std::string& text, std::optional<double>& amount);  // Above 0.
absl::Status ParseValue(const std::string& text, Level& level);
absl::Status ParseValue(const std::string& text, Shard& shard);
// Refuses an operator that has no cases.
absl::Status ParseValue(const std::string& text, std::vector<TfLiteBuiltinOperator>& ops);

template <typename Value>
std::vector<std::string> PrintValue(const Value& value) {
  return {absl::StrCat(value)};
}
inline std::vector<std::string> PrintValue(const std::vector<std::string>& values) {
  return values;
}
std::vector<std::string> PrintValue(const std::optional<double>& amount);
std::vector<std::string> PrintValue(Level level);
std::vector<std::string> PrintValue(const Shard& shard);
std::vector<std::string> PrintValue(const std::vector<TfLiteBuiltinOperator>& ops);

}  // namespace delcheck
