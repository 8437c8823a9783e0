#include "workflows/setting_values.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "graphs/catalog.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite.h"

namespace delcheck {
namespace {

using Text = const std::string&;

template <typename Number>
absl::Status ParseWholeNumber(Text text, Number& value) {
  if (absl::SimpleAtoi(text, &value)) return absl::OkStatus();
  return InvalidInput("'", text, "' is no whole number, or is out of range");
}

}  // namespace

absl::Status ParseValue(Text text, std::string& value) {
  value = text;
  // As from a shell variable that is not set.
  return text.empty() ? InvalidInput("must not be empty") : absl::OkStatus();
}

absl::Status ParseValue(Text text, std::vector<std::string>& values) {
  return ParseValue(text, values.emplace_back());
}

absl::Status ParseValue(Text text, bool& value) {
  return absl::SimpleAtob(text, &value) ? absl::OkStatus()
                                        : InvalidInput("it is true or false, not '", text, "'");
}

absl::Status ParseValue(Text text, int& value) { return ParseWholeNumber(text, value); }
absl::Status ParseValue(Text text, uint64_t& value) { return ParseWholeNumber(text, value); }

absl::Status ParseValue(Text text, std::optional<double>& amount) {
  if (absl::SimpleAtod(text, &amount.emplace()) && *amount > 0) return absl::OkStatus();
  return InvalidInput("must be above 0, and a number with no unit, not '", text, "'");
}

absl::Status ParseValue(Text text, Level& level) { return Assign(ParseLevel(text), level); }

absl::Status ParseValue(Text text, Shard& shard) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  if (absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count) &&
      shard.index >= 1 && shard.index <= shard.count) {
    return absl::OkStatus();
  }
  return InvalidInput("a shard is I/N with I from 1 to N, not '", text, "'");
}

absl::Status ParseValue(Text text, std::vector<TfLiteBuiltinOperator>& ops) {
  const std::optional<TfLiteBuiltinOperator> op = ParseOperatorName(text);
  if (!op || !absl::c_linear_search(OperatorsWithCases(), *op)) {
    return InvalidInput("there are no cases for '", text,
                        "'; see `delcheck list operators`, or bring your own with --cases");
  }
  if (!absl::c_linear_search(ops, *op)) ops.push_back(*op);
  return absl::OkStatus();
}

std::vector<std::string> PrintValue(const std::optional<double>& amount) {
  return PrintValue(amount.value_or(0));
}

std::vector<std::string> PrintValue(Level level) { return {LevelName(level)}; }

std::vector<std::string> PrintValue(const Shard& shard) {
  return {absl::StrCat(shard.index, "/", shard.count)};
}

std::vector<std::string> PrintValue(const std::vector<TfLiteBuiltinOperator>& ops) {
  std::vector<std::string> names;
  for (const TfLiteBuiltinOperator op : ops) names.push_back(OperatorName(op));
  return names;
}

}  // namespace delcheck
