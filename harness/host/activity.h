// What the worker is doing, kept where its parent can read it after a crash or during a hang.
#pragma once

#include <array>
#include <cstdint>

#include "harness/cases/finding.h"

namespace delcheck {

// Lives in memory that both processes map. A delegate can scribble on it, so the parent takes
// nothing in it for granted.
struct Activity {
  using Text = std::array<char, 512>;

  // Grows with each run of a model and each round of a loop. It comes first, for the Python worker.
  uint32_t signs_of_life = 0;
  Text doing{};               // "in the kernel's invoke"
  uint8_t between_calls = 0;  // Not 0 while only the host's own code runs.
  uint8_t lacked_memory = 0;  // Not 0 if an allocation had just failed when something else did.
  // Left by whoever knew why the process was about to end.
  Text rule{};
  Text cause{};
  Text excuse{};  // In place of those two, when the delegate under test is not to blame.
  // What the watcher had found in this case by then, which may well be the deeper cause.
  Text earlier_rule{};
  Text earlier_message{};

  struct Frame {
    uint64_t address = 0;          // As the file counts it, which is what addr2line takes.
    std::array<char, 256> file{};  // Empty where no file is mapped.
  };
  uint32_t frame_count = 0;
  std::array<Frame, 24> frames{};  // The innermost first.
};

// This process's record. It is private memory until ShareActivity is called.
Activity& CurrentActivity();
void ShareActivity(Activity* shared);
void StopSharingActivity();

// All are safe in a signal handler. Only the first cause is kept.
void SetDoing(const char* doing);
void SetBetweenCalls();
void SetCauseOfDeath(Rule rule, const char* cause);
void ExcuseDeath(const char* excuse);
void NoteFailure();  // Looks at errno.

// Keeps the first of a case's findings, in case the process does not live to report it.
void NoteFinding(const Finding& finding);
void ForgetFinding();

}  // namespace delcheck
