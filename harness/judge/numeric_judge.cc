#include "harness/judge/numeric_judge.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/judge/compare.h"
#include "harness/judge/oracle.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// In a larger graph, a lower precision's intervals take long and say nothing. Its nodes are judged
// alone.
constexpr size_t kMostNodesToSuggest = 32;

std::string Subject(size_t output) { return absl::StrCat("Output ", output); }

// Whether a lower precision accounts for what the declared one does not. That it cannot judge an
// element is no account of it, unless the element looks like an fp16 overflow.
bool Explains(const Expectation& lower, const Expectation& declared,
              const std::vector<double>& actual) {
  if (lower.shape != declared.shape || !RefusesPlainlyWrong(lower)) return false;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!lower.Accepts(i, actual[i])) return false;
    const bool overflowed = !(std::abs(actual[i]) < kFloat16Grid.largest);
    if (!lower.Judgeable(i) && !declared.Accepts(i, actual[i]) && !overflowed) return false;
  }
  return true;
}

struct LowerOracle {
  LowerOracle(const Model& model, Arithmetic looser)
      : arithmetic(std::move(looser)), oracle(model, arithmetic) {}

  Arithmetic arithmetic;
  Oracle oracle;
  absl::Status status;
  int run = 0;        // The last one that it followed.
  size_t played = 0;  // Of the history.
};

}  // namespace

class NumericJudge::State {
 public:
  State(const Model& model, const Arithmetic& arithmetic)
      : model_(model), arithmetic_(arithmetic), oracle_(model, arithmetic) {}

  absl::StatusOr<std::vector<Finding>> Judge(const std::vector<Array>& inputs,
                                             const std::vector<Array>& outputs) {
    ++run_;
    DELCHECK_RETURN_IF_ERROR(oracle_.Run(inputs));
    if (outputs.size() != graph().outputs.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the model has ", graph().outputs.size(), " outputs, not ", outputs.size()));
    }
    statistics_.resize(outputs.size());
    judged.assign(outputs.size(), true);
    std::vector<Finding> findings;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Expectation* expected = oracle_.ExpectationOf(graph().outputs[i]);
      if (expected == nullptr) continue;
      judged[i] = RefusesPlainlyWrong(*expected);
      if (std::optional<Finding> finding = Compare(*expected, outputs[i], Subject(i))) {
        findings.push_back(Placed(*std::move(finding), i));
        if (findings.back().rule != Rule::kWrongValue || graph().nodes.size() > kMostNodesToSuggest)
          continue;
        SuggestPrecision(inputs, *expected, ToNumbers(outputs[i]), findings.back());
      } else if (!expected->noise.empty()) {
        statistics_[i].Add(*expected, ToNumbers(outputs[i]));
      }
    }
    if (oracle_.HasState()) history_.emplace_back(inputs);
    return findings;
  }

  void ResetVariables() {
    oracle_.ResetVariables();
    if (oracle_.HasState()) history_.emplace_back(std::nullopt);
  }

  std::vector<Finding> JudgeStatistics() const {
    std::vector<Finding> findings;
    for (size_t i = 0; i < statistics_.size(); ++i) {
      if (std::optional<Finding> finding = statistics_[i].Judge(Subject(i))) {
        findings.push_back(Placed(*std::move(finding), i));
      }
    }
    return findings;
  }

  std::vector<bool> judged;

 private:
  const Graph& graph() const { return model_.graphs.front(); }

  Finding Placed(Finding finding, size_t output) const {
    const int tensor = graph().outputs[output];
    finding.tensor = tensor;
    const std::vector<Node>& nodes = graph().nodes;
    const auto producer = std::find_if(nodes.begin(), nodes.end(), [tensor](const Node& node) {
      return std::find(node.outputs.begin(), node.outputs.end(), tensor) != node.outputs.end();
    });
    if (producer != nodes.end()) finding.node = static_cast<int>(producer - nodes.begin());
    return finding;
  }

  // Brings an oracle of a lower precision to where ours is, once for all outputs of a run.
  absl::Status CatchUp(LowerOracle& lower, const std::vector<Array>& inputs) const {
    if (std::exchange(lower.run, run_) == run_) return lower.status;
    for (; lower.played < history_.size(); ++lower.played) {
      if (history_[lower.played]) {
        lower.status.Update(lower.oracle.Run(*history_[lower.played]));
      } else {
        lower.oracle.ResetVariables();
      }
    }
    ++lower.played;
    lower.status.Update(lower.oracle.Run(inputs));
    return lower.status;
  }

  // Names the highest precision under which the output would pass. Wrong codes have many likelier
  // causes than fp16, so only a float output has its rule changed.
  void SuggestPrecision(const std::vector<Array>& inputs, const Expectation& declared,
                        const std::vector<double>& actual, Finding& finding) {
    for (const Precision precision : kPrecisions) {
      if (precision <= arithmetic_.precision) continue;
      if (precision == Precision::kTf32 && LooksStoredAsFp16(actual)) continue;
      // It is coarse enough to excuse wrong codes of almost any cause.
      if (precision == Precision::kBf16 && !IsFloat(declared.type)) continue;
      Arithmetic looser = arithmetic_;
      looser.precision = precision;
      LowerOracle& lower = lower_.try_emplace(precision, model_, looser).first->second;
      if (!CatchUp(lower, inputs).ok()) return;
      if (!Explains(*lower.oracle.ExpectationOf(*finding.tensor), declared, actual)) continue;
      absl::StrAppend(&finding.message, " It would pass with --precision ",
                      PrecisionName(precision), ".");
      if (IsFloat(declared.type)) {
        finding.rule = Rule::kPrecisionLoss;
        finding.severity = Describe(finding.rule).severity;
      }
      return;
    }
  }

  const Model& model_;
  const Arithmetic& arithmetic_;
  Oracle oracle_;
  int run_ = 0;
  std::map<Precision, LowerOracle> lower_;

  std::vector<ErrorStatistics> statistics_;  // By output.
  // For a model with state: the inputs of each earlier run, and nothing for each reset.
  std::vector<std::optional<std::vector<Array>>> history_;
};

NumericJudge::NumericJudge(const Model& model, const Arithmetic& arithmetic)
    : state_(std::make_unique<State>(model, arithmetic)) {}
NumericJudge::~NumericJudge() = default;

absl::StatusOr<std::vector<Finding>> NumericJudge::Judge(const std::vector<Array>& inputs,
                                                         const std::vector<Array>& outputs) {
  return state_->Judge(inputs, outputs);
}

const std::vector<bool>& NumericJudge::judged() const { return state_->judged; }

void NumericJudge::ResetVariables() { state_->ResetVariables(); }

std::vector<Finding> NumericJudge::JudgeStatistics() const { return state_->JudgeStatistics(); }

}  // namespace delcheck
