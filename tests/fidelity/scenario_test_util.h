// Seeded scenarios: a random model, tracing delegates, and what an application does with them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "interpreter_shim/model/model.h"
#include "tests/fidelity/tracer_config.h"

namespace delcheck {

// trace_litert.py reads these too.
struct ScenarioStep {
  std::string action;  // "apply", "allocate", "resize" or "invoke".
  int target = 0;      // The delegate to apply, or the tensor to resize.
  int value = 0;       // Its new number of rows, or what to fill the inputs with.
};

struct Scenario {
  Model model;
  std::vector<TracerConfig> delegates;
  std::vector<ScenarioStep> steps;
  bool disable_clustering = false;
  bool preserve_all_tensors = false;
};

// Every matrix in a scenario has this many columns.
inline constexpr int kColumns = 2;

Scenario MakeScenario(uint64_t seed);

}  // namespace delcheck
