// No signal that can be caught ends the program without an exit status and a message.
#pragma once

namespace delcheck::cli {

// From now on, Ctrl-C, SIGTERM and a closed terminal end the program at once.
void HandleSignals();

// From now on they set `interrupted`, so that a run can write its partial report. A second request
// does not wait for that.
void WindDownOnInterrupt();

}  // namespace delcheck::cli
