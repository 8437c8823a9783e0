// What a finding's log and stack trace tell about its cause.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "harness/cases/finding.h"

namespace delcheck {

// The first line of the gravest kind that is no mere notice, or empty. After a failed call, the
// later lines only pass the failure on.
std::string FirstComplaint(const std::string& log);

// The line that tells most about a death, or empty.
std::string LastWords(const std::string& log);

// The few lines that a finding keeps: the first complaint, and the end.
std::string LogExcerpt(const std::string& log);

// What a delegate prints when all goes well, and which therefore explains no failure. Lines that
// differ only in their numbers count as one. Safe to use from several threads.
class Banner {
 public:
  void Learn(const std::string& log);
  std::string RemoveFrom(const std::string& log) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> lines_;
};

// Text without its numbers, addresses and operator names, which differ between cases of one cause.
std::string Gist(const std::string& text);

// False for two failed calls about which the delegate said different things.
bool SameComplaint(const Finding& a, const Finding& b);

// The innermost frame of the stack trace that is neither delcheck's nor a system library's, as
// "Eval() (libmine.so+0x1a2b)". Empty if there is none.
std::string DelegateFrame(const Finding& finding);

}  // namespace delcheck
