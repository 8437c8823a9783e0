// What runs on a board: it gives the workstation the ordinary executors of this machine, and ends
// them all when the connection does.
#pragma once

namespace delcheck {

// Call early in main. If the program was started as a relay, this never returns.
void RunAsRelayIfAsked(int argc, const char* const* argv);

}  // namespace delcheck
