#include "harness/judge/deep_judge.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "harness/cases/variants.h"
#include "interpreter_shim/kernels/kernel.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Stretches of these depths hide each tensor at least once, nearly.
constexpr int kHiddenDepths[] = {2, 3, 7};
// A limit may grow with more noisy runs, so it is trusted only this far below a plain error.
constexpr double kHeadroom = 4;
// Two runs that are this far within a plain error of each other are not worth more cuts.
constexpr double kNegligible = 1.0 / 256;

// The inner tensors that cut the graph into stretches of `depth` nodes. What follows from constants
// alone stays hidden, since delegates fold it.
std::vector<int> CutsOf(const Graph& graph, int depth) {
  std::map<int, int> depths;  // By tensor.
  for (const int input : graph.inputs) depths[input] = 0;
  std::set<int> cuts;
  for (const Node& node : graph.nodes) {
    int level = node.op == kTfLiteBuiltinReadVariable ? 0 : -1;
    for (const int input : node.inputs) {
      if (depths.count(input) > 0) level = std::max(level, depths[input]);
    }
    if (level < 0) continue;
    for (const int input : node.inputs) {
      if (depths.count(input) > 0 && depths[input] > 0 &&
          (depths[input] - 1) / depth != level / depth && IsNumeric(graph.tensors[input].type))
        cuts.insert(input);
    }
    for (const int output : node.outputs) {
      if (output >= 0) depths[output] = level + 1;
    }
  }
  for (const int output : graph.outputs) cuts.erase(output);
  return {cuts.begin(), cuts.end()};
}

// One run of the graph, with or without cuts.
struct Trial {
  Case test_case;
  Observation seen;
  std::vector<Deviation> deviations;

  const Deviation* FirstFault() const {
    const auto found = absl::c_find_if(deviations, [](auto& each) { return !each.fault.empty(); });
    return found == deviations.end() ? nullptr : &*found;
  }
};

bool IsClose(const Deviation& each) { return each.error == 0 || each.error < each.plain; }

class DeepJudge {
 public:
  DeepJudge(const Case& test_case, const Observation& observation, Checker& checker)
      : whole_{test_case, observation}, checker_(checker) {}

  DeepVerdict Judge(Scrutiny scrutiny) && {
    if (const absl::Status ran =
            Measure(whole_, scrutiny == Scrutiny::kVerdict ? Limits::kAsNeeded : Limits::kAll);
        !ran.ok()) {
      return Unchecked(
          Outcome::kNotRun,
          {GapCause::kNoReference, absl::StrCat("the reference cannot run it: ", ran.message())});
    }
    const auto all = [this](const auto& holds) {
      return whole_.FirstFault() == nullptr && absl::c_all_of(whole_.deviations, holds);
    };
    is_in_steps_ = scrutiny == Scrutiny::kEveryNode;
    std::optional<Trial> finest;
    if (scrutiny == Scrutiny::kEveryNode) finest = Cut(1);
    if (finest && finest->FirstFault() != nullptr) return Blame(*std::move(finest));
    if (all([](const Deviation& each) { return each.error == 0; }))
      return Verdict(Outcome::kPassed, "its outputs equal the reference's");
    if (all([](const Deviation& each) {
          return each.error == 0 || kHeadroom * each.limit < each.plain;
        }))
      return Verdict(Outcome::kPassed, "within the spread of legal rounding");

    if (scrutiny != Scrutiny::kEveryNode) finest = Cut(1);
    if (finest && finest->FirstFault() != nullptr) return Blame(*std::move(finest));
    if (finest && absl::c_all_of(finest->deviations, IsClose)) {
      exposed_ = *std::move(finest);
      if (all([this](const Deviation& each) { return Apart(each) <= kNegligible * each.plain; }))
        return PassedByCuts();
    }
    // Hiding the tensors changes the results, as fusion does, legal or not.
    for (const int depth : kHiddenDepths) {
      std::optional<Trial> cut = Cut(depth);
      if (cut && cut->FirstFault() != nullptr) return Blame(*std::move(cut));
    }
    if (whole_.FirstFault() != nullptr) return Blame(whole_);
    if (gap_) return Unchecked(Outcome::kNotRun, *gap_);
    if (all([this](const Deviation& each) { return IsClose(each) || Apart(each) < each.plain; }))
      return exposed_ ? PassedByCuts()
                      : Verdict(Outcome::kPassed, "within the spread of legal rounding");
    return Unchecked(Outcome::kUnjudged,
                     {GapCause::kLooseBounds,
                      "an output is far from the reference's, but legal rounding could explain it",
                      whole_.test_case.label.id});
  }

 private:
  const Graph& graph() const { return whole_.test_case.model.graphs.front(); }

  absl::Status Measure(Trial& trial, Limits limits) {
    const Arithmetic& arithmetic = checker_.acceptance().arithmetic;
    DELCHECK_ASSIGN_OR_RETURN(trial.deviations,
                              MeasureDeviations(trial.test_case, trial.seen, arithmetic, limits));
    if (trial.FirstFault() == nullptr || checker_.executor().abilities().cpu_is_trusted)
      return absl::OkStatus();
    // The real runtime's kernels stray too, so a tensor counts only if they all had no part in it.
    const std::set<int> claimed = ClaimedNodes(trial.seen, /*subgraph=*/0);
    const std::vector<int>& outputs = trial.test_case.model.graphs.front().outputs;
    const std::set<int> shown(outputs.begin(), outputs.end());
    const std::map<int, int> unpacker_of = Wiring(graph()).unpacker_of;
    std::set<int> mixed;
    for (int i = 0; i < graph().nodes.size(); ++i) {
      const Node& node = graph().nodes[i];
      const auto is_mixed = [&](int tensor) {
        return mixed.count(tensor) > shown.count(tensor) + unpacker_of.count(tensor);
      };
      if (claimed.count(i) == 0 || absl::c_any_of(node.inputs, is_mixed))
        mixed.insert(node.outputs.begin(), node.outputs.end());
    }
    for (Deviation& each : trial.deviations) {
      if (each.fault.empty() || mixed.count(each.tensor) == 0) continue;
      each.fault.clear();
      each.limit = kInfinity;
    }
    return absl::OkStatus();
  }

  // Absent if it tells nothing new. A delegate may refuse a graph that the user did not write.
  std::optional<Trial> Cut(int depth) {
    const std::vector<int> cuts = CutsOf(graph(), depth);
    if (cuts.empty()) return std::nullopt;
    Trial trial = {whole_.test_case};
    Case& cut = trial.test_case;
    absl::c_copy(cuts, std::back_inserter(cut.model.graphs.front().outputs));
    cut.recorded_outputs.clear();
    cut.loop_start.reset();
    cut.steps.resize(whole_.deviations.back().step + 1);
    trial.seen = checker_.Observe(cut);
    if (trial.seen.gap) gap_ = trial.seen.gap;
    if (trial.seen.steps.size() != cut.steps.size() || trial.seen.steps.back().outputs.empty() ||
        FirstError(trial.seen.findings) != nullptr || !Measure(trial, Limits::kAsNeeded).ok())
      return std::nullopt;
    return trial;
  }

  // How far an output is from what it was when every node was seen to be right.
  double Apart(const Deviation& output) const {
    if (!exposed_) return kInfinity;
    const size_t i = absl::c_find(graph().outputs, output.tensor) - graph().outputs.begin();
    const std::vector<Array>& shown = exposed_->seen.steps[output.step].outputs;
    if (i >= shown.size()) return kInfinity;
    return RmsDistance(graph().tensors[output.tensor], shown[i],
                       whole_.seen.steps[output.step].outputs[i]);
  }

  DeepVerdict Verdict(Outcome outcome, std::string summary) const {
    return {{whole_.test_case.label, outcome}, std::nullopt, whole_.deviations, std::move(summary)};
  }

  DeepVerdict PassedByCuts() const {
    return Verdict(Outcome::kPassed, "cut into stretches, each is within legal rounding");
  }

  DeepVerdict Unchecked(Outcome outcome, const Gap& gap) const {
    DeepVerdict verdict = Verdict(outcome, "not judged, because " + gap.why);
    verdict.result.gap = gap;
    return verdict;
  }

  DeepVerdict Blame(Trial trial) const {
    const Deviation& wrong = *trial.FirstFault();
    const std::vector<Step>& steps = trial.test_case.steps;
    const auto run = std::count_if(steps.begin(), steps.begin() + wrong.step + 1,
                                   [](const Step& step) { return step.invokes(); });
    const bool is_cut = trial.test_case.model.graphs.front().outputs != graph().outputs;
    Finding finding = {
        Rule::kPartitionWrongValue,
        absl::StrCat("in the whole graph", is_cut ? ", with inner tensors as outputs" : "",
                     run > 1 && !is_in_steps_ ? absl::StrCat(", in run ", run) : "", ": tensor ",
                     wrong.tensor, " ", wrong.fault)};
    finding.node = wrong.node;
    finding.tensor = wrong.tensor;
    finding.step = wrong.step;
    DeepVerdict verdict = Verdict(Outcome::kFailed, "beyond legal rounding");
    verdict.result.findings = {std::move(finding)};
    if (is_cut) verdict.cut = std::move(trial.test_case);
    return verdict;
  }

  Trial whole_;
  Checker& checker_;
  std::optional<Trial> exposed_;  // With every tensor an output, if all of them were right.
  bool is_in_steps_ = false;      // Then the caller has names for the runs.
  std::optional<Gap> gap_;        // Why a cut did not run.
};

}  // namespace

DeepVerdict JudgeDeeply(const Case& test_case, const Observation& observation, Checker& checker,
                        Scrutiny scrutiny) {
  return DeepJudge(test_case, observation, checker).Judge(scrutiny);
}

Case WithEveryCut(Case test_case) {
  Graph& graph = test_case.model.graphs.front();
  absl::c_copy(CutsOf(graph, 1), std::back_inserter(graph.outputs));
  return test_case;
}

bool IsDeep(const Model& model) {
  const Graph& graph = model.graphs.front();
  const auto computes = [](const Node& node) { return !node.outputs.empty(); };

  return absl::c_count_if(graph.nodes, computes) > 1 + Wiring(graph).unpacker_of.size() ||
         absl::c_any_of(graph.nodes, RunsSubgraphs);
}

}  // namespace delcheck
