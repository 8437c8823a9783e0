// A case whose model has been through a vendor's compiler. The delegate runs that one, and what it
// does is told in terms of the original, which gives the expected values.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/observation.h"
#include "harness/compile/model_compiler.h"

namespace delcheck {

class CompiledCase {
 public:
  // An error says why the case cannot run this way, which is never the delegate's fault.
  static absl::StatusOr<CompiledCase> Make(const Case& original, ModelCompiler& compiler,
                                           double seconds);

  const Case& test_case() const { return case_; }

  // A claim of one of the compiler's operators is a claim of every node that the compiler took.
  Observation Translate(Observation observation) const;

  // What a delegate would claim that takes the compiler's operators, and nothing else.
  Observation AssumedClaims() const;

 private:
  CompiledCase() = default;

  void MatchNodes(const Graph& original);
  absl::Status MatchInputs(const Graph& original);
  absl::Status MatchOutputs(const Graph& original);
  std::vector<int> CompilersNodes() const;
  std::optional<Finding> FindUnclaimedOperator(const Observation& observation) const;
  void TranslateClaim(Claim& claim) const;

  Case case_;
  // By node. Absent for one that the compiler made.
  std::vector<std::optional<int>> original_nodes_;
  std::vector<int> absorbed_nodes_;  // Of the original.
  std::vector<int> output_places_;   // By output of the original.
};

}  // namespace delcheck
