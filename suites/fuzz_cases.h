// An endless supply of random cases, weighted toward what a delegate claims.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graphs/catalog.h"
#include "harness/cases/case.h"
#include "harness/cases/executor.h"
#include "suites/profile.h"

namespace delcheck {

// "fuzz/SEED/NUMBER".
struct FuzzId {
  uint64_t seed = 0;
  uint64_t number = 0;

  static std::optional<FuzzId> Parse(const std::string& id);
  std::string Text() const;
};

struct FuzzCase {
  PlannedCase planned;
  std::string origin;  // The id of the numeric case that it varies, or empty for a random graph.
};

class FuzzCases {
 public:
  // `profile` keeps all that is claimed, right or wrong.
  FuzzCases(Profile profile, const Abilities& host);

  // Depends only on the id, the host and what the delegate claims.
  FuzzCase Plan(const FuzzId& id);

 private:
  FuzzCase PlanGraph(const std::string& id, Random random) const;
  FuzzCase PlanOperator(const std::string& id, Random random);
  const std::vector<NamedCase>& OrdinaryCases(TfLiteBuiltinOperator op);

  const Profile profile_;
  const bool all_steps_;
  std::map<TfLiteBuiltinOperator, std::vector<NamedCase>> catalog_;
};

}  // namespace delcheck
