// A container of models, or a dataset's archive.
#include <string>

#include "harness/model/container.h"
#include "tests/fuzz/dataset_check.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string path = delcheck::AsFile("archive.npz", data, size);
  delcheck::ReadModels(path).IgnoreError();
  delcheck::TryAsDataset(path);
  return 0;
}
