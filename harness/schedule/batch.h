// Several small cases side by side in one model, which a slow device compiles once.
//
// A batch can only pass its members. Whatever else it shows may be a neighbour's doing, so a member
// that does not pass in it is left to run alone.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/cases/acceptance.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"

namespace delcheck {

class Batch {
 public:
  // All of them run alone after a crash, so a larger batch would gain little.
  static constexpr size_t kCapacity = 8;
  // Its id in the journal, where it stands for every batch.
  static constexpr char kId[] = "batch/side-by-side";

  Batch();

  // Does nothing unless the case has fixed shapes, and only applies the delegate and runs.
  void Offer(Case member);
  size_t size() const { return members_.size(); }

  const Case& joined() const { return joined_; }

  // The results of the members that passed without a finding.
  std::vector<CaseResult> Passes(const Observation& observation,
                                 const Acceptance& acceptance) const;

 private:
  struct Member {
    Case test_case;
    int first_node = 0;
    int first_output = 0;
  };

  static Observation PartOf(const Observation& whole, const Member& member);

  std::vector<Member> members_;
  Case joined_;
};

}  // namespace delcheck
