// Whether the standard level holds the runs of operators that real models have.
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/tflite_file.h"
#include "suites/profile.h"
#include "suites/suite.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

// Operators of which each reads a result of the one before. No case can hold a custom one.
struct Chains {
  std::set<std::string> pairs;
  std::set<std::string> triples;

  void Add(const Model& model) {
    for (const Graph& graph : model.graphs) {
      std::map<int, std::string> writers;                // By tensor.
      std::map<int, std::set<std::string>> pairs_up_to;  // By tensor.
      for (const Node& node : graph.nodes) {
        if (node.op == kTfLiteBuiltinCustom) continue;
        const std::string name = NodeName(node);
        std::set<std::string> ending_here;
        for (const int input : node.inputs) {
          if (writers.count(input) > 0) ending_here.insert(absl::StrCat(writers[input], ">", name));
          for (const std::string& pair : pairs_up_to[input])
            triples.insert(absl::StrCat(pair, ">", name));
        }
        pairs.insert(ending_here.begin(), ending_here.end());
        for (const int output : node.outputs) {
          writers[output] = name;
          pairs_up_to[output] = ending_here;
        }
      }
    }
  }
};

double ShareHeld(const std::set<std::string>& real, const std::set<std::string>& held) {
  std::vector<std::string> missing;
  absl::c_set_difference(real, held, std::back_inserter(missing));
  std::cout << real.size() - missing.size() << " of " << real.size() << " are held, but not "
            << ::testing::PrintToString(absl::StrJoin(missing, " ")) << "\n";
  return 1 - static_cast<double>(missing.size()) / static_cast<double>(real.size());
}

TEST(ChainsTest, TheStandardLevelHoldsThoseOfRealModels) {
  SKIP_WITHOUT_SHARED_DIR();
  Chains real;
  for (const auto& folder : std::filesystem::directory_iterator(SharedDir() + "/models")) {
    if (!folder.is_directory()) continue;
    ASSERT_OK_AND_ASSIGN(const Model model, ReadModel(folder.path() / "model.tflite"));
    real.Add(model);
  }
  Chains held;
  const SuiteRequest request;
  for (const PlannedCase& planned : PlanNetworks(request, FullProfile(request))) {
    ASSERT_OK_AND_ASSIGN(const Case test_case, planned.Build());
    held.Add(test_case.model);
  }
  EXPECT_GE(ShareHeld(real.pairs, held.pairs), 0.95);
  EXPECT_GE(ShareHeld(real.triples, held.triples), 0.75);
}

}  // namespace
}  // namespace delcheck
