// Several small cases side by side in one model, which a slow device compiles once.
//
// A batch can only pass its members. Whatever else it shows may be a neighbour's doing, so a member
// that does not pass in it is left to run alone. If it is right then, the batch is the case to
// blame.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "harness/cases/acceptance.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"

namespace delcheck {

class Batch {
 public:
  // Its id in the journal, where it stands for every batch.
  static constexpr char kId[] = "batch/side-by-side";

  Batch();

  // A case, and its place in the plan.
  struct Member {
    Case test_case;
    size_t place = 0;
  };

  // Does nothing unless the case is small, has fixed shapes, and only applies the delegate and
  // runs.
  void Offer(Member member);
  size_t size() const { return members_.size(); }
  bool IsFull(size_t capacity) const;
  std::vector<size_t> places() const;
  std::vector<std::string> ids() const;
  std::pair<Batch, Batch> Halves() const;
  Batch Without(absl::FunctionRef<bool(size_t place)> leaves) const;

  const Case& joined() const { return joined_; }

  // Each member's place and result. Absent if the batch did not run to its end without an error.
  using Results = std::vector<std::pair<size_t, CaseResult>>;
  std::optional<Results> Judge(const Observation& observation, const Acceptance& acceptance) const;

 private:
  struct Joined : Member {
    int first_node = 0;
    int first_output = 0;
  };

  void Add(Member member);
  static Observation PartOf(const Observation& whole, const Joined& member);

  std::vector<Joined> members_;
  int64_t elements_ = 0;
  Case joined_;
};

}  // namespace delcheck
