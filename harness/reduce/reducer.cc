#include "harness/reduce/reducer.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "harness/cases/case_json.h"
#include "harness/cases/clues.h"
#include "harness/cases/tidy.h"
#include "harness/reduce/passes.h"

namespace delcheck {
namespace {

// A defect that depends on the values may show in one draw and not in the next.
constexpr int kSyntheticDraws = 3;

// What a defect may need a lot of.
struct Measure {
  const char* unit;
  int64_t least;  // That is worth a mention.
  int64_t (*of)(const Case&);
};

template <bool kWhole>
int64_t Largest(const Case& test_case) {
  int64_t largest = 0;
  for (const Tensor& tensor : test_case.model.graphs.front().tensors) {
    for (const int size : tensor.shape)
      largest = std::max(largest, kWhole ? ElementCount(tensor.shape) : size);
  }
  return largest;
}

int64_t Nodes(const Case& test_case) {
  return static_cast<int64_t>(test_case.model.graphs.front().nodes.size());
}
int64_t Runs(const Case& test_case) {
  return absl::c_count_if(test_case.steps, std::mem_fn(&Step::invokes));
}

constexpr Measure kMeasures[] = {
    {"nodes", 12, Nodes},
    {"runs", 4, Runs},
    {"elements in a tensor", 8192, Largest<true>},
    {"elements along an axis", 16, Largest<false>},
};

class Search {
 public:
  Search(Rule rule, const CaseTrial& run, const Clock& clock, const ReduceOptions& options)
      : rule_(rule), run_(run), clock_(clock), options_(options) {}

  std::optional<Reduction> Run(const Case& original) && {
    if (!KeepIfItFails(original)) return std::nullopt;
    Synthesize();
    for (bool progress = true; progress;) {
      progress = false;
      for (const Pass& pass : AllPasses()) progress |= Apply(pass);
    }
    const std::string onset = OutOfTime() ? "" : Onset();
    Synthesize();
    if (rule_ == Rule::kHang && !Keep(best_->test_case, run_(best_->test_case, Patience::kFull))) {
      return std::nullopt;
    }
    best_->onset = onset;
    return std::move(best_);
  }

 private:
  bool OutOfTime() const { return clock_.seconds() >= end_seconds_ || clock_.OutOfTime(); }

  // By the first measure in which a case passed that was just below the one that is left.
  std::string Onset() const {
    for (size_t i = 0; i < std::size(kMeasures); ++i) {
      const int64_t count = kMeasures[i].of(best_->test_case);
      const auto above = passed_[i].lower_bound(count);
      if (count < kMeasures[i].least || above == passed_[i].begin()) continue;
      if (const int64_t below = *std::prev(above); 4 * below >= 3 * count)
        return absl::StrCat(count, " ", kMeasures[i].unit, " or more (", below, " pass)");
    }
    return "";
  }

  bool Apply(const Pass& pass) {
    // A race that one run happened to lose needs all the runs to show again.
    if (rule_ == Rule::kConcurrentUse && pass.propose == RemoveSteps) return false;
    bool progress = false;
    std::vector<Edit> edits = pass.propose(best_->test_case);
    // After a success the next edit has moved up into the same place.
    for (size_t i = 0; i < edits.size() && !OutOfTime();) {
      if (Try(edits[i], pass.changes_results)) {
        progress = true;
        edits = pass.propose(best_->test_case);
      } else {
        ++i;
      }
    }
    return progress;
  }

  // Whatever the passes later derive from synthetic values is synthetic too.
  void Synthesize() {
    const Edit edit = [this](Case& test_case) { return SynthesizeValues(test_case, random_); };
    for (int draw = 0; draw < kSyntheticDraws && options_.private_data; ++draw) {
      if (!best_->holds_original_data || clock_.OutOfTime()) return;
      if (Try(edit, /*changes_results=*/true)) best_->holds_original_data = false;
    }
  }

  bool Try(const Edit& edit, bool changes_results) {
    Case candidate = best_->test_case;
    if (!edit(candidate) || !TidyScript(candidate)) return false;
    if (changes_results && !TidyModel(candidate)) return false;
    return KeepIfItFails(std::move(candidate));
  }

  // No case is run twice, so the search cannot go round in circles.
  bool KeepIfItFails(Case candidate) {
    if (!tried_.insert(Digest(candidate)).second) return false;
    const CaseResult result =
        run_(candidate, rule_ == Rule::kHang ? Patience::kShort : Patience::kFull);
    for (size_t i = 0; i < std::size(kMeasures) && result.outcome == Outcome::kPassed; ++i)
      passed_[i].insert(kMeasures[i].of(candidate));
    return Keep(std::move(candidate), result);
  }

  // False unless the result shows the same defect as before.
  bool Keep(Case candidate, const CaseResult& result) {
    const auto finding = absl::c_find_if(
        result.findings, [this](const Finding& each) { return each.rule == rule_; });
    if (finding == result.findings.end()) return false;
    if (best_ &&
        (finding->severity < best_->finding.severity || !SameComplaint(*finding, best_->finding))) {
      return false;
    }
    best_ = {std::move(candidate), *finding, !best_ || best_->holds_original_data, ""};
    return true;
  }

  const Rule rule_;
  const CaseTrial& run_;
  const Clock& clock_;
  const ReduceOptions options_;
  const double end_seconds_ = clock_.seconds() + options_.seconds;
  Random random_{0};
  std::unordered_set<std::string> tried_;
  std::set<int64_t> passed_[std::size(kMeasures)];
  std::optional<Reduction> best_;
};

}  // namespace

const std::vector<Pass>& AllPasses() {
  static const auto* const passes = new std::vector<Pass>{
      {"plain-run", RunPlainly, false},    {"neighbours", RemoveNeighbours, false},
      {"subgraphs", EnterSubgraphs, true}, {"all-sizes", CapSizes, true},
      {"nodes", RemoveNodes, true},        {"steps", RemoveSteps, false},
      {"inner-nodes", BypassNodes, true},  {"outputs", RemoveOutputs, true},
      {"options", ResetOptions, true},     {"shapes", ShrinkShapes, true},
      {"values", SimplifyValues, true},
  };
  return *passes;
}

std::vector<Chunk> ChunksOf(int count) {
  // Steps come in groups of up to three, such as resize, allocate and invoke, at any offset.
  constexpr int kShort = 3;
  std::vector<Chunk> chunks;
  for (int length = count - 1; length > 0;
       length = length > kShort ? std::max(kShort, length / 2) : length - 1) {
    const int stride = length > kShort ? length / 2 : 1;
    for (int end = count; end > length; end -= stride) chunks.push_back({end - length, end});
    chunks.push_back({0, length});
  }
  return chunks;
}

std::optional<Reduction> Reduce(const Case& test_case, Rule rule, const CaseTrial& run,
                                const Clock& clock, const ReduceOptions& options) {
  // Each edit copies and decodes constants.
  constexpr int64_t kMostConstantBytes = 32 << 20;
  if (ConstantBytes(test_case.model) > kMostConstantBytes) return std::nullopt;
  return Search(rule, run, clock, options).Run(test_case);
}

}  // namespace delcheck
