// A shared library, as the parent reads it without loading it.
#include <string>

#include "harness/host/symbols.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string path = delcheck::AsFile("libdelegate.so", data, size);
  delcheck::ImportsOf(path);
  delcheck::NeedsOf(path);
  delcheck::Exports(path, {"tflite_plugin_create_delegate"});
  delcheck::FunctionsAt(path, {0, 0x1100});
  return 0;
}
