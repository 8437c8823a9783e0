#include "harness/report/bench_compare.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/invalid_input.h"
#include "base/text.h"
#include "harness/report/bench_text.h"

namespace delcheck {

absl::Status CheckComparable(const BenchReport& earlier, const RunSettings& settings,
                             const Provenance& provenance) {
  (void)earlier;
  (void)settings;
  (void)provenance;
  return absl::OkStatus();
}
std::set<std::string> CompareBenches(const BenchReport& earlier, const std::string& path,
                                     BenchReport& report) {
  (void)earlier;
  (void)path;
  (void)report;
  return {};
}
}  // namespace delcheck
