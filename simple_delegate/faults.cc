#include "simple_delegate/faults.h"

#include "simple_delegate/fault_families.h"

namespace delcheck {

const std::vector<FakeFault>& AllFaults() {
  static const auto* const faults = [] {
    auto* all = new std::vector<FakeFault>;
    for (const auto family :
         {fake::OperatorFaults, fake::ArithmeticFaults, fake::ClaimFaults, fake::MemoryFaults,
          fake::ContractFaults, fake::GraphFaults, fake::LifecycleFaults, fake::ScaleFaults}) {
      for (const FakeFault& fault : family()) all->push_back(fault);
    }
    return all;
  }();
  return *faults;
}

}  // namespace delcheck
