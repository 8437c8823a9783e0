// Cases whose models go through a vendor's compiler. The delegate runs the compiled model, and what
// it does is told in terms of the original, which gives the expected values.
#pragma once

#include <memory>

#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"
#include "harness/execute/model_compiler.h"

namespace delcheck {

// `compiler` must outlive the executor.
std::unique_ptr<Executor> WithCompiler(ModelCompiler& compiler, std::unique_ptr<Executor> inner);

// Stands in for a delegate that takes the compiler's operators, and runs nothing.
std::unique_ptr<Executor> OpenCompilerOnly(const RunConfig& config, const Abilities& can);

}  // namespace delcheck
