// The worker's side of the channel.
#pragma once

#include <map>
#include <string>

#include "harness/host/delegate_library.h"

namespace delcheck {

// Call first in main. If the program was started as a worker, this serves cases and never
// returns. `linked_in` names delegates that are part of the program.
void RunAsWorkerIfAsked(int argc, const char* const* argv,
                        const std::map<std::string, DelegateFactory>& linked_in = {});

}  // namespace delcheck
