// The flags that choose cases.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags.h"
#include "suites/selection.h"

namespace delcheck::cli {

class SelectionFlags {
 public:
  void Declare(Flags& flags);
  // Only those that choose among the cases of single operators.
  void DeclareForNumericSuite(Flags& flags);
  absl::StatusOr<Selection> ToSelection() const;

 private:
  Selection selection_;
  std::string level_ = "standard";
  std::string shard_ = "1/1";
  std::vector<std::string> ops_;
  std::string failed_in_;
  std::string partner_;
  std::vector<std::string> partner_options_;
};

}  // namespace delcheck::cli
