#include "harness/host/activity.h"

#include <cerrno>
#include <cstring>

namespace delcheck {
namespace {

Activity private_activity;
Activity* activity = &private_activity;

void Copy(const char* text, Activity::Text& field) {
  const size_t length = strnlen(text, field.size() - 1);
  std::memcpy(field.data(), text, length);
  field[length] = '\0';
}

}  // namespace

Activity& CurrentActivity() { return *activity; }

void ShareActivity(Activity* shared) {
  activity = shared;
  AllRules();  // Builds the table now, because a signal handler may not allocate.
}

void StopSharingActivity() { activity = &private_activity; }

void SetDoing(const char* doing) {
  Copy(doing, activity->doing);
  activity->between_calls = 0;
}

void SetBetweenCalls() {
  Copy("outside any call into the delegate", activity->doing);
  activity->between_calls = 1;
}

void SetCauseOfDeath(Rule rule, const char* cause) {
  if (activity->rule[0] != '\0') return;
  Copy(cause, activity->cause);
  Copy(Describe(rule).id, activity->rule);
}

void ExcuseDeath(const char* excuse) { Copy(excuse, activity->excuse); }

void NoteFailure() { activity->lacked_memory |= errno == ENOMEM; }

void NoteFinding(const Finding& finding) {
  if (activity->earlier_rule[0] != '\0') return;
  Copy(finding.message.c_str(), activity->earlier_message);
  Copy(Describe(finding.rule).id, activity->earlier_rule);
}

void ForgetFinding() { activity->earlier_rule[0] = '\0'; }

}  // namespace delcheck
