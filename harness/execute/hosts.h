// Where a delegate can run. Nothing else knows a host by its name.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"

namespace delcheck {

// What an application gets from the real runtime without any delegate.
inline constexpr char kRealCpuKernels[] = "litert:optimized";

struct HostInfo {
  const char* name;     // For --host, or for a built-in delegate, in the delegate's place.
  const char* runtime;  // How reports call the host.
  Abilities can;
  std::unique_ptr<Executor> (*open)(const RunConfig& config, const Abilities& can);
  decltype(open) open_in_process = nullptr;
  bool needs_python = false;
  bool may_be_one_board = false;  // So it gets one job, unless more are asked for.
  bool reaches_devices = false;   // Its workers can run on the boards that --device names.
};

// A program may add rows before its first run.
std::vector<HostInfo>& AllHosts();

// The row that the delegate's name chooses, or else --host.
absl::StatusOr<HostInfo> ChooseHost(const RunConfig& config);

// The row on which LiteRT itself would run that delegate.
absl::StatusOr<HostInfo> ChooseRealRuntime(const DelegateSpec& delegate);

}  // namespace delcheck
