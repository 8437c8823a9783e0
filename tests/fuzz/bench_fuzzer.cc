// A bench.json, read, shown and compared with itself.
#include "harness/report/bench_compare.h"
#include "harness/report/bench_report.h"
#include "harness/report/bench_text.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto earlier = delcheck::ReadBenchReport(delcheck::AsFile("bench.json", data, size));
  if (!earlier.ok()) return 0;
  delcheck::BenchReport later = *earlier;
  delcheck::CheckComparable(*earlier, later.settings, later.provenance).IgnoreError();
  delcheck::CompareBenches(*earlier, "bench.json", later);
  delcheck::BenchText(later, "out");
  delcheck::RenderBenchJson(later);
  return 0;
}
