// The Python workers of scripts/, built in so that a copied program still has them.
#pragma once

#include <string>

#include "harness/execute/child_process.h"

namespace delcheck {

// Calls the module's main(), with `argument` in sys.argv[1]. The modules may import each other.
Command PythonWorker(const std::string& python, const std::string& module,
                     const std::string& argument);

}  // namespace delcheck
