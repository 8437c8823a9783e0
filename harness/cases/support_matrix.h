// What a delegate claims, by operator and type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace delcheck {

// A property that declined cases have, and no claimed case has: "rank above 4".
struct Limit {
  std::string property;
  int64_t cases = 0;  // The declined cases that it accounts for.
};

struct SupportRow {
  std::string op;
  std::string type;
  int64_t claimed = 0;
  int64_t declined = 0;
  int64_t failed = 0;  // Applying the delegate crashed, hung or returned an error.
  int64_t not_run = 0;
  std::vector<Limit> limits;             // Empty unless some cases were claimed.
  std::vector<std::string> unexplained;  // The ids of declined cases that no limit accounts for.
};

struct SupportMatrix {
  std::string delegate;
  std::string level;
  std::vector<SupportRow> rows;  // By operator, then by type.
  std::optional<std::string> why_incomplete;
};

}  // namespace delcheck
