// What a finding's log and stack trace tell about its cause.
#pragma once

#include <string>

#include "harness/cases/finding.h"

namespace delcheck {

// The first line of the log that is no mere notice, or empty. After a failed call, the later lines
// only pass the failure on.
std::string FirstComplaint(const Finding& finding);

// Text without its numbers, addresses and operator names, which differ between cases of one cause.
std::string Gist(const std::string& text);

// False for two failed calls about which the delegate said different things.
bool SameComplaint(const Finding& a, const Finding& b);

// The innermost frame of the stack trace that is neither delcheck's nor a system library's, as
// "Eval() (libmine.so+0x1a2b)". Empty if there is none.
std::string DelegateFrame(const Finding& finding);

}  // namespace delcheck
