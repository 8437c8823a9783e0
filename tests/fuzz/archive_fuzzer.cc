// A container of models, or a dataset's archive.
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "harness/model/container.h"
#include "harness/model/zip.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const int file = memfd_create("archive", 0);
  delcheck::Insist(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == size,
                   "the input is written");
  delcheck::ReadModels("/proc/self/fd/" + std::to_string(file)).IgnoreError();
  delcheck::Unzip(delcheck::Buffer::View(data, size)).IgnoreError();
  return 0;
}
