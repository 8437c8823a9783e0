// The buffers that `delcheck plan` lays out, as a CSV table in and out.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/memory/lifetimes.h"
#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

inline constexpr size_t kMaxBuffers = 1'000'000;

struct BufferTable {
  // As text, to be written back: every column but `offset`.
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;

  // One for each row. Times that an int cannot hold are replaced by their ranks.
  std::vector<std::string> ids;
  std::vector<UsageRecord> records;
  std::optional<std::vector<size_t>> given_offsets;  // From an `offset` column.
};

// Reads the columns id, lower, upper and size, in any order and among others. A buffer is live
// from `lower` up to, but not at, `upper`. Commas, semicolons, tabs or bars separate the cells.
// Lines above the header and empty rows are skipped. An error names the line.
absl::StatusOr<BufferTable> ParseBufferTable(const std::string& text);

// Each size is rounded up to `alignment`.
BufferTable TableOfLifetimes(const std::vector<BufferLifetime>& buffers, size_t alignment);

// With commas, and `offset` as the last column.
std::string RenderPlanCsv(const BufferTable& table, const std::vector<size_t>& offsets);

}  // namespace delcheck
