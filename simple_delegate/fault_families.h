// The tables that AllFaults joins. To add a fault, write a habit (see habit.h) in the file of its
// family, and a row in the table at the end of that file.
#pragma once

#include <vector>

#include "simple_delegate/faults.h"

namespace delcheck::fake {

std::vector<FakeFault> OperatorFaults();
std::vector<FakeFault> ArithmeticFaults();
std::vector<FakeFault> ClaimFaults();
std::vector<FakeFault> MemoryFaults();
std::vector<FakeFault> ContractFaults();
std::vector<FakeFault> GraphFaults();
std::vector<FakeFault> LifecycleFaults();
std::vector<FakeFault> ScaleFaults();

std::vector<FakeQuirk> CompilerQuirks();

}  // namespace delcheck::fake
