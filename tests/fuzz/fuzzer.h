// What the fuzzers share. Each defines the entry point, and aborts where a promise is broken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

// The program's symbols are hidden by default, but libFuzzer looks some of these up by name.
#define DELCHECK_FUZZER_HOOK extern "C" __attribute__((visibility("default")))

DELCHECK_FUZZER_HOOK int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace delcheck {

inline void Insist(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", promise);
  std::abort();
}

}  // namespace delcheck
