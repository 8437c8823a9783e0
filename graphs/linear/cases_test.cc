// The cases hold data that reveals mistakes.

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "graphs/families.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

// What a model of one node may give on its first inputs, if the node had these options.
absl::StatusOr<Expectation> Expect(const Sample& sample, const Options& options,
                                   const Arithmetic& arithmetic = {}) {
  const Graph& graph = sample.model.graphs[0];
  const Node& node = graph.nodes[0];
  std::deque<Operand> operands;
  for (const Tensor& tensor : graph.tensors) {
    const Bytes zeros(ByteCount(tensor.type, ElementCount(tensor.shape)));
    operands.push_back(tensor.is_constant() ? LoadConstant(tensor).value()
                                            : LoadOperand(tensor, zeros.data(), false));
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    operands[graph.inputs[i]] =
        LoadOperand(graph.tensors[graph.inputs[i]], sample.input_sets[0][i].bytes.data(), false);
  }
  Call call = {node.op, options, {}, {graph.tensors[node.outputs[0]]}, &arithmetic};
  for (const int input : node.inputs) call.inputs.push_back(input < 0 ? nullptr : &operands[input]);
  DELCHECK_RETURN_IF_ERROR(InferShapes(call));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Bounded> results, ComputeBounded(call));
  return results[0].expectation;
}

// Whether no result is legal under both.
bool Conflict(const Expectation& a, const absl::StatusOr<Expectation>& b) {
  if (!b.ok() || a.shape != b->shape) return true;
  for (size_t i = 0; i < a.exact.size(); ++i) {
    if (a.highest[i] < b->lowest[i] || b->highest[i] < a.lowest[i]) return true;
  }
  return false;
}

// The first standard cases of an operator, which are float32, that need no second node.
std::vector<Sample> FirstSamples(TfLiteBuiltinOperator op) {
  std::vector<Sample> samples;
  for (const NamedCase& named : CasesOf(op, Level::kStandard)) {
    Sample sample = BuildSample(named.definition, 1).value();
    if (sample.model.graphs[0].nodes.size() == 1) samples.push_back(sample);
    if (samples.size() == 50) break;
  }
  return samples;
}

TEST(LinearCases, NoticeEachOptionThatIsIgnored) {
  // These allow another way to compute the same result, or repeat what the shapes say.
  const std::vector<std::string> without_effect = {"asymmetric", "bias_type", "multiplier"};
  for (const CaseSource& source : CaseFamilies().at("linear")) {
    std::map<std::string, bool> noticed;
    for (const Sample& sample : FirstSamples(source.op)) {
      const Options& options = sample.model.graphs[0].nodes[0].options;
      ASSERT_OK_AND_ASSIGN(const Expectation right, Expect(sample, options));
      for (const OptionText& option : DescribeOptions(source.op, options)) {
        if (std::count(without_effect.begin(), without_effect.end(), option.name) > 0) continue;
        bool& seen = noticed[option.name + "=" + option.value];
        seen = seen ||
               Conflict(right, Expect(sample, WithPlainField(source.op, options, option.name)));
      }
    }
    EXPECT_FALSE(noticed.empty()) << OperatorName(source.op);
    for (const auto& [option, seen] : noticed) {
      EXPECT_TRUE(seen) << OperatorName(source.op) << " " << option;
    }
  }
}

TEST(LinearCases, HaveALongSumWithOneRightAnswerEvenInFp16) {
  const std::vector<NamedCase> cases = CasesOf(kTfLiteBuiltinFullyConnected, Level::kStandard);
  const auto longest = std::find_if(cases.begin(), cases.end(), [](const NamedCase& named) {
    return named.name.find("float32/in=3x4608:exact") != std::string::npos;
  });
  ASSERT_NE(longest, cases.end());
  ASSERT_OK_AND_ASSIGN(const Sample sample, BuildSample(longest->definition, 1));
  ASSERT_OK_AND_ASSIGN(const Expectation sums,
                       Expect(sample, longest->definition.options, {Precision::kFp16}));
  EXPECT_EQ(sums.lowest, sums.highest);
  EXPECT_GT(*std::max_element(sums.exact.begin(), sums.exact.end()), 10);
}

}  // namespace
}  // namespace delcheck
