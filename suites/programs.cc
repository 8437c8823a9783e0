#include "suites/programs.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {

std::vector<ClaimedOperators> ClaimedOperatorsOf(const Profile& profile) {
  std::set<std::pair<TfLiteBuiltinOperator, std::string>> claimed;
  for (const ClaimedCase& each : profile.claimed_cases)
    claimed.emplace(each.definition.op, each.type);
  for (const auto* sets : {&profile.layer_sets, &profile.round_layers}) {
    for (const ClaimedLayers& set : *sets) {
      for (const Layer* layer : set.layers) claimed.emplace(layer->op, TypeName(set.type));
    }
  }
  std::vector<ClaimedOperators> all;
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
    ClaimedOperators of_type{
        type, {}, all.size(), absl::c_any_of(profile.round_layers, [type](auto& set) {
          return set.type == type;
        })};
    bool computes = false;
    for (const ProgramOperator& each : ProgramOperators()) {
      const auto is_claimed_in = [&](TfLiteType other) {
        return each.RunsIn(other) && claimed.count({each.op, TypeName(other)}) > 0;
      };
      // Logic, and conversions from or to int8, belong to float graphs too.
      const bool is_logic = each.kind == OperatorKind::kLogic;
      const bool serves_others = is_logic || each.kind == OperatorKind::kConversion;
      const bool is_guest = type == kTfLiteFloat32 && serves_others &&
                            is_claimed_in(is_logic ? kTfLiteBool : kTfLiteInt8);
      if (each.op == kCutOperator || !(is_guest || is_claimed_in(type))) continue;
      of_type.ops.push_back(each.op);
      computes |= !serves_others;
    }
    if (computes) all.push_back(std::move(of_type));
  }
  return all;
}

PlannedGraph ProgramGraph(const SuiteRequest& request, TfLiteType type, const OperatorList& ops,
                          const std::string& label, std::function<Program(Random&)> write,
                          int input_sets, int drafts) {
  constexpr size_t kMostNamed = 10;
  std::string name = TypeName(type);
  for (size_t i = 0; i < std::min(ops.size(), kMostNamed); ++i)
    absl::StrAppend(&name, i == 0 ? "/" : "+", OperatorName(ops[i]));
  if (!label.empty()) absl::StrAppend(&name, ",", label);
  const auto wanted =
      std::find_first_of(ops.begin(), ops.end(), request.ops.begin(), request.ops.end());
  return {std::move(name), OperatorName(wanted == ops.end() ? ops.front() : *wanted),
          TypeName(type), Level::kQuick,
          [type, input_sets, drafts,
           write = std::move(write)](Random& random) -> absl::StatusOr<BuiltGraph> {
            BuiltGraph best;
            size_t fewest = std::numeric_limits<size_t>::max();
            for (int i = 0; i < drafts && fewest > 0; ++i) {
              const Program program = write(random);
              DELCHECK_ASSIGN_OR_RETURN(
                  Sample sample, BuildProgram(program, type, Random(random.Next()), input_sets));
              const Graph& graph = sample.model.graphs.front();
              const size_t extra = absl::c_count_if(graph.nodes,
                                                    [&](const Node& node) {
                                                      return !UnpacksConstant(graph, node);
                                                    }) -
                                   program.statements.size();
              if (i > 0 && extra >= fewest) continue;
              fewest = extra;
              best.sample = std::move(sample);
            }
            return best;
          }};
}

std::vector<Step> ManyRuns(size_t runs) {
  std::vector<Step> steps = {Step::Apply(), Step::Allocate(), Step::Invoke(0)};
  Random random(0);
  for (size_t run = 1; run < runs; ++run) {
    const int last = steps.back().input_set;
    steps.push_back(Step::Invoke(random.Chance(0.8) ? 1 - last : last));
  }
  return steps;
}

bool IsCommon(TfLiteBuiltinOperator op) {
  return FindLayer(op) != nullptr || op == kTfLiteBuiltinBatchMatmul || op == kTfLiteBuiltinSlice ||
         op == kTfLiteBuiltinStridedSlice;
}

}  // namespace delcheck
