// The executors that hold a delegate themselves.
#pragma once

#include <memory>
#include <string>

#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"
#include "harness/execute/child_process.h"

namespace delcheck {

// This program, or the one that `config` names to serve as the worker.
std::string WorkerProgram(const RunConfig& config);

// In another process, so that a crash, hang, exception or exit is only a finding. `command` starts
// one that speaks the protocol of harness/host/message.h.
std::unique_ptr<Executor> MakeWorkerExecutor(Command command, const RunConfig& config,
                                             const Abilities& abilities, bool takes_bursts = false);

// On the shim in this process, for a debugger. There is no protection.
std::unique_ptr<Executor> MakeInProcessExecutor(const RunConfig& config,
                                                const Abilities& abilities);

}  // namespace delcheck
