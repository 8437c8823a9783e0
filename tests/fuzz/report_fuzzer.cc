// A report.json, read and written again.
#include "harness/report/report_json.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto report = delcheck::ParseReport({data, data + size});
  if (!report.ok()) return 0;
  delcheck::Insist(delcheck::ParseReport(delcheck::RenderJson(*report)).ok(),
                   "a report that was read can be read again");
  return 0;
}
