// The C faces of GraphEditor's methods.
#pragma once

#include "interpreter_shim/abi/context.h"

namespace delcheck {

void InstallGraphCallbacks(TfLiteContext& context);
void InstallGraphStubs(TfLiteContext& context);

}  // namespace delcheck
