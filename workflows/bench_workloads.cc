#include "workflows/bench_workloads.h"

#include <filesystem>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "graphs/blocks/program.h"
#include "harness/model/user_model.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite_builder.h"
#include "workflows/selection.h"

namespace delcheck {
namespace {

// Runs take turns with them, so that no result can be kept from the run before.
constexpr int kInputSets = 2;

struct RealSized {
  TfLiteBuiltinOperator op;
  const char* shape;
  const char* rest;
  const char* data = "";  // Whole numbers keep a long sum's bounds tight.
};

// As in the middle of an image classifier or a small transformer.
constexpr RealSized kOperators[] = {
    {kTfLiteBuiltinConv2d, "1x28x28x64", "k=3 n=64", "exact"},
    {kTfLiteBuiltinConv2d, "1x28x28x192", "k=1 n=64", "exact"},
    {kTfLiteBuiltinDepthwiseConv2d, "1x56x56x64", "k=3", "exact"},
    {kTfLiteBuiltinFullyConnected, "1x1024", "n=1000", "exact"},
    {kTfLiteBuiltinBatchMatmul, "4x128x64", "n=128", "exact"},
    {kTfLiteBuiltinAdd, "1x56x56x64", "i.full"},
    {kTfLiteBuiltinMaxPool2d, "1x56x56x64", "k=3 s=2"},
    {kTfLiteBuiltinMean, "1x14x14x512", "axes=1_2", "exact"},
    {kTfLiteBuiltinSoftmax, "1x4x128x128", ""},
    {kTfLiteBuiltinResizeBilinear, "1x28x28x64", "f=2"},
};

PlannedCase OperatorWorkload(const RealSized& each, TfLiteType type, uint64_t seed) {
  CaseLabel label{"", OperatorName(each.op), TypeName(type)};
  label.id =
      absl::StrCat("bench/", label.op, "/", label.type, "/", each.shape,
                   *each.rest == '\0' ? "" : ",", absl::StrReplaceAll(each.rest, {{" ", ","}}));
  const std::string text =
      absl::StrCat(each.shape, " dense=1 data=", each.data, ":", label.op, " ", each.rest);
  return {label, [text, type, random = Random(seed, label.id)]() -> absl::StatusOr<Case> {
            DELCHECK_ASSIGN_OR_RETURN(Sample sample,
                                      BuildProgram(ParseProgram(text), type, random, kInputSets));
            return OneOperatorCase(std::move(sample));
          }};
}

bool IsWanted(const RunConfig& config, const std::string& id) {
  const auto matches = [&id](const std::string& glob) { return MatchesGlob(glob, id); };
  return (config.filters.empty() || absl::c_any_of(config.filters, matches)) &&
         !IsExcluded(config, id);
}

}  // namespace

absl::StatusOr<std::vector<PlannedWorkload>> PlanWorkloads(const RunConfig& config) {
  std::vector<PlannedWorkload> plan;
  for (const ModelRequest& model : config.models) {
    std::vector<uint64_t> seeds(model.input_files.empty() ? kInputSets : 1);
    absl::c_iota(seeds, config.seed);
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, LoadPlainRuns(model, seeds));
    CaseLabel label{test_case.label.id, "", "", Origin::kUsersModel};
    const auto is_namesake = [&model](const ModelRequest& other) {
      return std::filesystem::path(other.path).stem() == std::filesystem::path(model.path).stem();
    };
    if (absl::c_count_if(config.models, is_namesake) > 1) label.id = "model/" + model.path;
    std::string digest = FileDigest(model.path);
    for (const std::string& file : model.input_files) digest += FileDigest(file);
    plan.push_back({{label, [kept = std::move(test_case)] { return kept; }}, digest});
  }
  if (!plan.empty() && config.ops.empty() && config.filters.empty()) return plan;

  for (const RealSized& each : kOperators) {
    if (!config.ops.empty() && !absl::c_linear_search(config.ops, each.op)) continue;
    for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8}) {
      PlannedCase planned = OperatorWorkload(each, type, config.seed);
      if (IsWanted(config, planned.label.id)) plan.push_back({std::move(planned)});
    }
  }
  if (!plan.empty()) return plan;
  return InvalidInput("no workload is selected; for another operator, name a model with --model");
}

}  // namespace delcheck
