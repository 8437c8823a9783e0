// tflite-micro's kernels as the delegate under test, behind a runner.
#pragma once

#include <memory>

#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"

namespace delcheck {

Abilities OfMicro();

// The runner is scripts/micro_worker.py, or else whatever `--option command` starts.
std::unique_ptr<Executor> OpenMicroPython(const RunConfig& config, const Abilities& can);
std::unique_ptr<Executor> OpenMicroCommand(const RunConfig& config, const Abilities& can);

}  // namespace delcheck
