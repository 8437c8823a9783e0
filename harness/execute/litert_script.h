#pragma once

namespace delcheck {

// scripts/litert_worker.py, built in so that a copied program still has it.
extern const char* const kLiteRtWorkerScript;

}  // namespace delcheck
