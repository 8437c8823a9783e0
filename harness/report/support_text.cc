// The support matrix as text.
#include "harness/report/support_text.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/json_text.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

constexpr int kSupportFormat = 1;

using Cells = std::array<std::string, 4>;

std::string LimitsText(const SupportRow& row) {
  std::vector<std::string> parts;
  for (const Limit& limit : row.limits) parts.push_back(limit.property);
  if (!row.unexplained.empty()) {
    parts.push_back(Counted(row.unexplained.size(), parts.empty() ? "case" : "other case"));
  }
  return absl::StrJoin(parts, "; ");
}

Cells CellsOf(const SupportRow& row) {
  std::string count =
      absl::StrCat(row.claimed, " of ", row.claimed + row.declined + row.failed + row.not_run);
  if (row.failed > 0) absl::StrAppend(&count, ", ", row.failed, " failed");
  if (row.not_run > 0) absl::StrAppend(&count, ", ", row.not_run, " not run");
  return {row.op, row.type, count, LimitsText(row)};
}

// The heading, and a line for each operator and type that was not simply declined.
std::vector<Cells> Lines(const SupportMatrix& matrix) {
  std::vector<Cells> lines = {{"Operator", "Type", "Cases claimed", "Declines"}};
  for (const SupportRow& row : matrix.rows) {
    if (row.claimed + row.failed + row.not_run > 0) lines.push_back(CellsOf(row));
  }
  return lines;
}

std::string Footer(const SupportMatrix& matrix) {
  std::set<std::string> others;
  std::set<std::string> claimed;
  for (const SupportRow& row : matrix.rows) (row.claimed > 0 ? claimed : others).insert(row.op);
  for (const std::string& op : claimed) others.erase(op);
  std::string text = absl::StrCat(
      "\nClaimed: ", claimed.size(), " of ", Counted(claimed.size() + others.size(), "operator"),
      ", at level ", matrix.level, ". A type that is not listed was declined.\n");
  if (!others.empty()) absl::StrAppend(&text, "Not claimed: ", absl::StrJoin(others, ", "), ".\n");
  return text;
}

}  // namespace

std::string SupportAsTable(const SupportMatrix& matrix) {
  const std::vector<Cells> lines = Lines(matrix);
  std::array<int, 3> widths{};
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(cells[i].size()));
    }
  }
  std::string text;
  for (const Cells& cells : lines) {
    absl::StrAppendFormat(&text, "%-*s  %-*s  %-*s  %s", widths[0], cells[0], widths[1], cells[1],
                          widths[2], cells[2], cells[3]);
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  }
  return text + Footer(matrix);
}

std::string SupportAsMarkdown(const SupportMatrix& matrix) {
  std::vector<Cells> lines = Lines(matrix);
  lines.insert(lines.begin() + 1, {"---", "---", "---", "---"});
  std::string text;
  for (const Cells& cells : lines)
    absl::StrAppend(&text, "| ", absl::StrJoin(cells, " | "), " |\n");
  return text + Footer(matrix);
}

std::string SupportAsJson(const SupportMatrix& matrix) {
  nlohmann::json out;
  out["format"] = kSupportFormat;
  out["delegate"] = matrix.delegate;
  out["level"] = matrix.level;
  out["operators"] = nlohmann::json::object();
  for (const SupportRow& row : matrix.rows) {
    nlohmann::json& cell = out["operators"][row.op][row.type];
    cell["claimed"] = row.claimed;
    cell["declined"] = row.declined;
    cell["failed"] = row.failed;
    cell["not_run"] = row.not_run;
    cell["limits"] = nlohmann::json::array();
    for (const Limit& limit : row.limits) {
      cell["limits"].push_back({{"property", limit.property}, {"cases", limit.cases}});
    }
    cell["unexplained"] = row.unexplained;
  }
  return JsonText(out, 2) + "\n";
}

}  // namespace delcheck
