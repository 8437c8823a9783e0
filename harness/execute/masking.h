#pragma once

#include <memory>

#include "harness/cases/executor.h"
#include "harness/cases/secrets.h"

namespace delcheck {

// Masks the secrets in all that the executor tells, since a delegate may echo its options.
std::unique_ptr<Executor> Masking(Secrets secrets, std::unique_ptr<Executor> inner);

}  // namespace delcheck
