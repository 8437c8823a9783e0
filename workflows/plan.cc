#include "workflows/plan.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "interpreter_shim/memory/buffer_table.h"
#include "interpreter_shim/memory/model_allocation.h"
#include "interpreter_shim/memory/plan_check.h"
#include "interpreter_shim/model/tflite_file.h"
#include "workflows/out_folder.h"

namespace delcheck {
namespace {

// Each keeps a run to seconds. Greedy by size visits every pair of buffers that are live together,
// and minimum-cost flow takes cubic time.
constexpr int64_t kMaxLivePairs = 100'000'000;
constexpr size_t kMaxFlowBuffers = 1500;
constexpr size_t kMaxCsvBytes = size_t{1} << 27;
constexpr int kMaxAlignment = 1 << 30;

struct Input {
  BufferTable table;
  size_t alignment = 1;
  std::optional<Model> model;
  std::optional<PlanCheck> own_plan;
};

bool IsModel(const std::string& path, const Bytes& file) {
  constexpr size_t kIdentifierOffset = 4;
  const absl::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  return absl::StartsWith(absl::ClippedSubstr(text, kIdentifierOffset), "TFL3") ||
         absl::EndsWithIgnoreCase(path, ".tflite");
}

absl::StatusOr<Input> ModelInput(const Bytes& file, size_t alignment) {
  DELCHECK_ASSIGN_OR_RETURN(Model model, ParseModel(file));
  DELCHECK_ASSIGN_OR_RETURN(const auto buffers, FindLifetimes(model));
  return Input{TableOfLifetimes(MergeIntoWorkspace(buffers), alignment), alignment,
               std::move(model), CheckOfflinePlan(buffers)};
}

absl::StatusOr<Input> TableInput(const Bytes& file, size_t alignment) {
  if (file.size() > kMaxCsvBytes) {
    return InvalidInput("a CSV may have at most ", kMaxCsvBytes, " bytes");
  }
  DELCHECK_ASSIGN_OR_RETURN(BufferTable table, ParseBufferTable({file.begin(), file.end()}));
  if (!table.given_offsets) return Input{std::move(table), alignment};
  OffsetAssignment given{*table.given_offsets};
  std::vector<std::string> names;
  for (size_t row = 0; row < table.records.size(); ++row) {
    given.total_size = std::max(given.total_size,
                                AlignUp(given.offsets[row] + table.records[row].size, alignment));
    names.push_back(Printable(table.ids[row]));
  }
  PlanCheck check = CheckPlan(table.records, given, alignment, names);
  return Input{std::move(table), alignment, std::nullopt, std::move(check)};
}

int64_t CountLivePairs(const std::vector<UsageRecord>& records) {
  std::vector<int> lasts;
  lasts.reserve(records.size());
  for (const UsageRecord& record : records) lasts.push_back(record.last);
  std::sort(lasts.begin(), lasts.end());
  const auto count = static_cast<int64_t>(records.size());
  int64_t pairs = count * (count - 1) / 2;
  for (const UsageRecord& record : records) {
    pairs -= std::lower_bound(lasts.begin(), lasts.end(), record.first) - lasts.begin();
  }
  return pairs;
}

absl::StatusOr<Input> ParseInput(const Bytes& file, const PlanRequest& request) {
  const auto alignment_or = [&](int usual) {
    return request.alignment > 0 ? request.alignment : usual;
  };
  DELCHECK_ASSIGN_OR_RETURN(Input input,
                            IsModel(request.path, file)
                                ? ModelInput(file, alignment_or(kDefaultTensorAlignment))
                                : TableInput(file, alignment_or(1)));
  const int64_t pairs = CountLivePairs(input.table.records);
  if (pairs <= kMaxLivePairs) return input;
  return InvalidInput(pairs, " pairs of buffers are live together, and the limit is ",
                      kMaxLivePairs);
}

absl::StatusOr<MemoryStrategy> CheckFlags(const PlanRequest& request) {
  const int alignment = request.alignment;
  if (alignment < 0 || alignment > kMaxAlignment || (alignment & (alignment - 1)) != 0) {
    return InvalidInput("the alignment must be a power of two up to 2^30, not ", alignment);
  }
  if (request.out_dir.empty()) return InvalidInput("the output folder has no name");
  if (const auto strategy = ParseStrategyName(request.strategy)) return *strategy;
  const auto append_name = [](std::string* out, MemoryStrategy each) {
    *out += StrategyName(each);
  };
  return InvalidInput("there is no strategy '", request.strategy, "'; choose from ",
                      absl::StrJoin(kMemoryStrategies, ", ", append_name));
}

// Adds a line for each strategy to `summary`, and returns the chosen one's plan.
absl::StatusOr<OffsetAssignment> CompareStrategies(const Input& input, MemoryStrategy chosen,
                                                   std::string& summary) {
  const std::vector<UsageRecord>& records = input.table.records;
  const size_t bound = LowerBound(records, input.alignment);
  absl::StrAppendFormat(&summary, "%d buffers, alignment %d\n\n%-16s%14s%14s\n%-16s%14d\n",
                        records.size(), input.alignment, "strategy", "bytes", "above bound",
                        "lower bound", bound);
  OffsetAssignment chosen_plan;
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    const std::string name = StrategyName(strategy);
    if (strategy == MemoryStrategy::kMinCostFlow && records.size() > kMaxFlowBuffers) {
      const std::string limit = absl::StrCat("takes at most ", kMaxFlowBuffers, " buffers");
      if (strategy == chosen) return InvalidInput(name, " ", limit);
      absl::StrAppendFormat(&summary, "%-16snot run: it %s\n", name, limit);
      continue;
    }
    OffsetAssignment plan = AssignOffsetsToTensors(records, strategy, input.alignment);
    absl::StrAppendFormat(&summary, "%-16s%14d%13.1f%%\n", name, plan.total_size,
                          PercentAboveBound(plan.total_size, bound));
    if (strategy == chosen) chosen_plan = std::move(plan);
  }
  return chosen_plan;
}

// An arena of no bytes serves nothing, but records everything.
absl::StatusOr<std::string> ArenaRecord(const Model& model, MemoryStrategy strategy,
                                        size_t alignment) {
  RecordingAllocator allocator(nullptr, 0);
  ModelAllocation allocation(model, allocator);
  DELCHECK_RETURN_IF_ERROR(allocation.StartModelAllocation());
  absl::Status finished = allocation.FinishModelAllocation(strategy, alignment);
  if (!finished.ok() && !absl::IsResourceExhausted(finished)) return finished;
  return allocator.PrintAllocations();
}

// The file's own plan, and the arena that a model takes with it.
absl::StatusOr<std::string> DescribeFile(const Input& input, MemoryStrategy strategy) {
  std::string text;
  if (input.own_plan) {
    text = absl::StrCat(input.model ? "\nThe offline plan is " : "\nThe file's offset column is ",
                        Describe(*input.own_plan), "\n");
    if (!input.own_plan->valid()) return text;
  }
  if (!input.model) return text;
  if (!input.own_plan) text = "\nThe model has no offline plan.\n";
  DELCHECK_ASSIGN_OR_RETURN(const std::string record,
                            ArenaRecord(*input.model, strategy, input.alignment));
  return absl::StrCat(text, "\nIn a fixed arena, planned ",
                      input.own_plan ? "offline" : "by " + StrategyName(strategy), ":\n", record);
}

}  // namespace

absl::StatusOr<PlanOutcome> PlanFile(const PlanRequest& request) {
  DELCHECK_ASSIGN_OR_RETURN(const MemoryStrategy strategy, CheckFlags(request));
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(request.path));
  const absl::StatusOr<Input> input = ParseInput(file, request);
  if (!input.ok()) {
    return InvalidInput(request.path, ": ", input.status().message());
  }

  std::string summary;
  DELCHECK_ASSIGN_OR_RETURN(const auto plan, CompareStrategies(*input, strategy, summary));
  DELCHECK_ASSIGN_OR_RETURN(const std::string details, DescribeFile(*input, strategy));
  DELCHECK_ASSIGN_OR_RETURN(const auto folder, OutFolder::Claim(request.out_dir, {}));
  DELCHECK_RETURN_IF_ERROR(folder->MoveAside({"plan.csv"}));
  const std::string path = request.out_dir + "/plan.csv";
  DELCHECK_RETURN_IF_ERROR(WriteFile(path, RenderPlanCsv(input->table, plan.offsets)));
  absl::StrAppend(&summary, details, "\nWrote ", Printable(path), ": ", StrategyName(strategy),
                  ", ", plan.total_size, " bytes\n");
  return PlanOutcome{std::move(summary), input->own_plan && !input->own_plan->valid()};
}

}  // namespace delcheck
