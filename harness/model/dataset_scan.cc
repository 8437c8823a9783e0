// A delegate on each sample of a dataset: how near its outputs are, and which nodes leave their
// bounds.
#include <algorithm>
#include <cmath>
#include <future>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/reference_outputs.h"
#include "harness/judge/deep_judge.h"
#include "harness/model/stages.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Samples share a compilation, as far as all their tensors fit this.
constexpr int64_t kBatchBytes = 64 << 20;
constexpr int kMostInBatch = 32;

int BatchSize(const TracedGraph& traced) {
  int64_t bytes = 1;
  for (int i = 0; i < traced.graph().tensors.size(); ++i)
    bytes += static_cast<int64_t>(traced.value(i).bytes.size());
  return static_cast<int>(std::clamp<int64_t>(kBatchBytes / bytes, 1, kMostInBatch));
}

class Scanner {
 public:
  Scanner(const TracedGraph& traced, const Dataset& dataset, const ModelBench& bench)
      : traced_(traced), dataset_(dataset), bench_(bench) {
    scan_.result.path = dataset.path();
    for (const int tensor : graph().outputs)
      scan_.result.outputs.push_back({static_cast<int>(scan_.result.outputs.size()), tensor});
  }

  absl::StatusOr<DatasetScan> Scan() && {
    const int size = BatchSize(traced_);
    bench_.checker.clock().AllowFor(size * traced_.seconds());
    for (int first = 0; first < dataset_.size() && !scan_.gap; first += size) {
      const int end = std::min(first + size, dataset_.size());
      DELCHECK_RETURN_IF_ERROR(ScanBatch(first, end));
      bench_.progress(end, dataset_.size(), "samples");
    }
    scan_.result.worst = dataset_.name(scan_.worst);
    return std::move(scan_);
  }

 private:
  const Graph& graph() const { return traced_.Whole().model.graphs.front(); }

  absl::Status ScanBatch(int first, int end) {
    Sequence batch = {"samples", {}, [this_dataset = &dataset_, first](int run) {
                        return "sample " + Printable(this_dataset->name(first + run));
                      }};
    for (int sample = first; sample < end; ++sample) {
      DELCHECK_ASSIGN_OR_RETURN(batch.inputs.emplace_back(), dataset_.Load(sample));
    }
    const Case plain = traced_.WithRuns(traced_.Whole(), batch.inputs);
    auto reference =
        std::async(std::launch::async | std::launch::deferred, ReferenceOutputs, std::cref(plain));
    const RawRun raw = RunRaw(plain, bench_);
    const std::set<int> wrong = raw.outputs ? FindWrongRuns(plain, batch) : std::set<int>();
    const absl::StatusOr<std::vector<std::vector<Array>>> expected = reference.get();
    if (!expected.ok() && end - first > 1) {
      for (int sample = first; sample < end; ++sample)
        DELCHECK_RETURN_IF_ERROR(ScanBatch(sample, sample + 1));
      return absl::OkStatus();
    }
    if (!expected.ok())
      return InvalidInput(dataset_.path(), ": the reference kernels cannot run ", batch.name(0),
                          ": ", expected.status().message());
    if (FirstFailure(raw.findings) != nullptr) scan_.suspects.emplace(-1, batch);
    if (raw.gap) scan_.gap = raw.gap;
    for (size_t step = 0; raw.outputs && step < plain.steps.size(); ++step) {
      if (!plain.steps[step].invokes()) continue;
      const int run = plain.steps[step].input_set;
      Record(first + run, (*expected)[run], raw.observation.steps[step].outputs,
             wrong.count(run) > 0);
    }
    return absl::OkStatus();
  }

  // With every tensor an output, each claimed node is held to its own bounds.
  std::set<int> FindWrongRuns(const Case& plain, const Sequence& batch) {
    const Case exposed = WithEveryCut(plain);
    const RawRun raw = RunRaw(exposed, bench_);
    if (!raw.outputs) {
      scan_.suspects.emplace(-1, batch);
      return {};
    }
    std::set<int> runs;
    for (const Deviation& each :
         MeasureDeviations(exposed, raw.observation, bench_.arithmetic(), Limits::kNone)
             .value_or(std::vector<Deviation>())) {
      const bool is_ours =
          raw.partitions.count(each.node) > 0 || RunsSubgraphs(graph().nodes[each.node]);
      if (each.fault.empty() || !is_ours) continue;
      runs.insert(exposed.steps[each.step].input_set);
      scan_.suspects.emplace(each.node, batch);
    }
    return runs;
  }

  void Record(int sample, const std::vector<Array>& expected, const std::vector<Array>& actual,
              bool has_wrong_node) {
    DatasetResult& result = scan_.result;
    result.samples.push_back(dataset_.name(sample));
    double furthest = 0;
    for (DatasetOutput& output : result.outputs) {
      const Deviation deviation =
          Deviate(graph().tensors[output.tensor], expected[output.index], actual[output.index]);
      output.errors.push_back(deviation.error);
      if (deviation.cosine)
        output.least_cosine = std::min(output.least_cosine.value_or(1), *deviation.cosine);
      if (deviation.same_top)
        output.same_top = output.same_top.value_or(0) + (*deviation.same_top ? 1 : 0);
      if (deviation.error > 0) furthest = std::max(furthest, deviation.error / deviation.plain);
    }
    const std::pair badness = {has_wrong_node, furthest};
    if (badness <= worst_) return;
    worst_ = badness;
    scan_.worst = sample;
  }

  const TracedGraph& traced_;
  const Dataset& dataset_;
  const ModelBench& bench_;
  DatasetScan scan_;
  std::pair<bool, double> worst_ = {false, 0};
};

}  // namespace

absl::StatusOr<DatasetScan> ScanDataset(const TracedGraph& traced, const Dataset& dataset,
                                        const ModelBench& bench) {
  return Scanner(traced, dataset, bench).Scan();
}

}  // namespace delcheck
