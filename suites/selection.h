// Which cases a run, a listing or an export takes.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/user_model.h"
#include "suites/suite.h"

namespace delcheck {

class Runner;

struct Shard {
  int index = 1;  // From 1.
  int count = 1;
};

struct Selection {
  SuiteRequest request;
  // By name. If empty: every suite, or none where there are case folders.
  std::vector<std::string> suites;
  std::vector<std::string> case_folders;
  std::vector<std::string> filters;  // A case must match one. All do if empty.
  Shard shard;
  // The run is one test of several, so it may check nothing, provided that the delegate claims
  // something elsewhere.
  bool may_skip = false;
  std::vector<ModelRequest> models;  // Filters do not apply to them, and each is in one shard.
  bool only_models = false;
  std::set<std::string> ids;  // Only these cases, which may be the fuzzer's. Any if empty.
};

struct SelectedCases {
  std::vector<PlannedCase> plan;
  std::vector<std::string> left_out;  // The ids that a filter or the shard dropped.
  bool probe_found_nothing = false;
};

// Probes the runner's delegate if a chosen suite needs that; with no runner, everything counts as
// claimed. Fails if nothing is selected, unless that is only because of the shard.
// `start_runner` is called once, before the runner is used and while the planning goes on.
absl::StatusOr<SelectedCases> SelectCases(
    const Selection& selection, Runner* runner,
    const std::function<absl::Status()>& start_runner = absl::OkStatus);

// "2/8".
absl::StatusOr<Shard> ParseShard(const std::string& text);

// Refuses an operator that has no cases.
absl::StatusOr<std::vector<TfLiteBuiltinOperator>> ParseOperators(
    const std::vector<std::string>& names);

}  // namespace delcheck
