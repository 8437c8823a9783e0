// All that a user can ask of a run. workflows/settings.cc says what each field means.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graphs/level.h"
#include "harness/cases/acceptance.h"
#include "harness/cases/delegate_spec.h"
#include "interpreter_shim/abi/builtin_ops.h"

namespace delcheck {

inline constexpr uint64_t kDefaultSeed = 1;
inline constexpr int kMaxJobs = 256;

struct Shard {
  int index = 1;  // From 1.
  int count = 1;
};

struct ModelRequest {
  std::string path;
  // The rest is about this signature. If empty, it is about the primary graph, and the other
  // signatures are checked too.
  std::string signature;
  std::vector<std::string> input_files;  // .npy, in the graph's order. Seeded inputs if empty.
  std::vector<std::string> shapes;       // For seeded inputs: "1x8x8x3", "1=2x4" or "image=2x4".
  std::vector<std::string> kept_on_cpu;  // "3", "7-9" or "SOFTMAX".
  int steps = 0;
  std::string dataset;
  std::vector<std::string> kept_tensors;  // Indices or names.
};

struct RunConfig {
  DelegateSpec delegate;
  std::optional<DelegateSpec> partner;
  Acceptance acceptance;

  std::string host = "shim";
  std::string second_host;
  std::string python = "python3";
  std::string program;  // Serves as the worker, and has the bundled plugins. This one if empty.
  bool in_process = false;
  std::vector<std::string> devices;  // Boards, each of which runs `jobs` workers.
  std::string board_worker;          // A bundle for them. One that suits the board if empty.
  double reconnect_seconds = 120;
  std::vector<std::string> compile_command;
  std::string compile_cache;
  std::vector<std::string> reset_command;
  int jobs = 1;
  std::optional<double> timeout_seconds;
  std::optional<double> budget_seconds;
  std::optional<double> memory_limit_mib;

  uint64_t seed = kDefaultSeed;
  Level level = Level::kStandard;
  std::vector<TfLiteBuiltinOperator> ops;
  std::vector<std::string> suites;  // If empty: every suite, or none where there are case folders.
  std::vector<std::string> case_folders;
  std::vector<std::string> filters;
  std::vector<std::string> excludes;
  std::set<std::string> ids;  // Only these cases, which may be the fuzzer's. Any if empty.
  Shard shard;
  bool may_skip = false;
  std::vector<ModelRequest> models;  // Filters do not apply to them, and each is in one shard.
  bool only_models = false;

  bool warnings_are_errors = false;
  std::string baseline;
  bool update_baseline = false;
  bool resume = false;
  std::string out_dir = "delcheck-out";
  bool timed = false;  // Workers go without the traps in malloc, which slow a delegate down.
};

}  // namespace delcheck
