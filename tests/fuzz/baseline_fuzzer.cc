// A baseline, read, matched against a case and written again.
#include "harness/report/baseline.h"

#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto baseline = delcheck::Baseline::Parse({data, data + size});
  if (!baseline.ok()) return 0;
  baseline->Matching("numeric/ADD/int8/1x5x7x3,scalar/activation=relu6");
  for (const delcheck::BaselineEntry& entry : baseline->entries()) {
    const auto again = delcheck::Baseline::Parse(entry.Text());
    delcheck::Insist(again.ok() && again->entries().size() == 1 &&
                         again->entries()[0].Subject() == entry.Subject(),
                     "an entry survives being saved");
  }
  return 0;
}
