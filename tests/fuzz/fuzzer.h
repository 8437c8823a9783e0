// What the fuzzers share. Each defines the entry point, and aborts where a promise is broken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "base/temporary_folder.h"

// The program's symbols are hidden by default, but libFuzzer looks some of these up by name.
#define DELCHECK_FUZZER_HOOK extern "C" __attribute__((visibility("default")))

DELCHECK_FUZZER_HOOK int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace delcheck {

inline void Insist(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", promise);
  std::abort();
}

// The path of a file that holds the input. It is alone in its folder, unless the fuzzer adds
// others.
inline std::string AsFile(const char* name, const uint8_t* data, size_t size) {
  static TemporaryFolder folder;
  static const bool is_made = folder.Renew().ok();
  const std::string path = folder.path() + "/" + name;
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  Insist(is_made && file.flush(), "the input is written");
  return path;
}

}  // namespace delcheck
