// What is left of a case once it is reduced, which is all that its defect needs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/finding.h"

namespace delcheck {

// The nodes that do more than unpack a constant for another.
std::vector<int> WorkingNodes(const Graph& graph);

class Pattern {
 public:
  // `condition` is what a lone operator's failure was shown to depend on, besides its type.
  Pattern(const Case& reduced, const Finding& finding, std::string condition);

  // Whether the two reduced cases show one cause.
  bool Matches(const Pattern& other) const;
  // They may, if the other operators in them do not matter: they have the same odd wiring, or
  // differ in one node.
  bool Resembles(const Pattern& other) const;

  // The operators that any case of this cause holds. None where a count of nodes or runs is to
  // blame, since any operators can make that up.
  std::set<std::string> needs() const;

 private:
  std::vector<std::string> operators_;  // In the order of the nodes.
  std::vector<std::string> kinds_;      // A rewrite seldom tells operators of one kind apart.
  std::string skeleton_;                // The symptom, the steps, and which node reads which.
  std::string operands_;                // Their shapes, and which are constant.
  std::string condition_;
  std::string oddity_;  // With the symptom. May be empty.
  bool is_plain_chain_ = true;
  bool is_long_ = false;
};

}  // namespace delcheck
