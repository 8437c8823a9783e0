// What the worker is doing, kept where its parent can read it after a crash or during a hang.
#pragma once

#include <array>
#include <string>

#include "harness/findings/rules.h"

namespace delcheck {

// Lives in memory that both processes map. A delegate can scribble on it, so the parent takes
// nothing in it for granted.
struct Activity {
  using Text = std::array<char, 512>;

  Text doing{};  // "in the kernel's invoke"
  // Left by whoever knew why the process was about to end.
  Text rule{};
  Text cause{};
  Text excuse{};  // In place of those two, when the delegate under test is not to blame.
  std::array<char, 4096> stack{};
};

// This process's record. It is private memory until ShareActivity is called.
Activity& CurrentActivity();
void ShareActivity(Activity* shared);

// All are safe in a signal handler. Only the first cause is kept.
void SetDoing(const char* doing);
void SetCauseOfDeath(Rule rule, const char* cause);
void ExcuseDeath(const char* excuse);

}  // namespace delcheck
