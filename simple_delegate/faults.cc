#include "simple_delegate/faults.h"

namespace delcheck {

const std::vector<FakeFault>& AllFaults() {
  static const auto* const faults = new std::vector<FakeFault>;
  return *faults;
}

const std::vector<FakeQuirk>& AllQuirks() {
  static const auto* const quirks = new std::vector<FakeQuirk>;
  return *quirks;
}

}  // namespace delcheck
