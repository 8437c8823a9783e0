#include "simple_delegate/faults.h"

#include "simple_delegate/fault_families.h"

namespace delcheck {

const char* DefectClassName(DefectClass defect_class) {
  constexpr const char* kNames[] = {
      "broken-claim", "boundaries", "options",           "leaks",         "stale-state",
      "lifecycle",    "operands",   "quantization",      "extreme-ranks", "fusions",
      "broadcasting", "layout",     "range-and-rounding"};
  return kNames[static_cast<int>(defect_class)];
}

const std::vector<FakeFault>& AllFaults() {
  static const auto* const faults = [] {
    auto* all = new std::vector<FakeFault>;
    for (const auto family :
         {fake::OperatorFaults, fake::ArithmeticFaults, fake::ClaimFaults, fake::MemoryFaults,
          fake::ContractFaults, fake::GraphFaults, fake::LifecycleFaults}) {
      for (const FakeFault& fault : family()) all->push_back(fault);
    }
    return all;
  }();
  return *faults;
}

}  // namespace delcheck
