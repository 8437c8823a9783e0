// A .npy file, read and written again.
#include "interpreter_shim/model/npy.h"

#include "tests/fuzz/dataset_check.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  delcheck::TryAsDataset(delcheck::AsFile("samples.npy", data, size));
  const auto array = delcheck::ParseNpy({data, data + size});
  if (!array.ok()) return 0;
  const auto again = delcheck::ParseNpy(delcheck::SerializeNpy(*array).value());
  delcheck::Insist(again.ok() && *again == *array, "an array survives being saved");
  return 0;
}
