// The journal of a run that is resumed.
#include <string>

#include "harness/schedule/journal.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string path = delcheck::AsFile("journal.txt", data, size);
  const auto stale =
      delcheck::Journal::WhyStale(path, {}, {}, [](const std::string& /*name*/) { return "0"; });
  if (!stale.ok() || stale->has_value()) return 0;
  delcheck::Insist(delcheck::Journal().Open(path, {}, {}).ok(),
                   "a journal that is not stale opens");
  return 0;
}
