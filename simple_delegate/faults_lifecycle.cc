// Faults that need a history: an earlier run, shape or interpreter, a warm cache, a buffer handle.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

struct UploadsLastInputOnce : Habit {
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    if (inputs.empty()) return absl::OkStatus();
    std::vector<double>& values = inputs.rbegin()->second.values;
    if (uploaded.size() != values.size()) uploaded = values;
    values = uploaded;
    return absl::OkStatus();
  }
  std::vector<double> uploaded;
};

// The first run waits for the device; later ones read the results of the run before.
struct LagsOneRun : Habit {
  void OnStore(Partition& /*partition*/, Arrays& outputs) override {
    for (const auto& [index, array] : std::exchange(previous, outputs)) {
      CopyWhatFits(array.bytes, outputs[index].bytes);
    }
  }
  Arrays previous;
};

struct NeverClearsAccumulator : Habit {
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    if (!HasWeights(run.step)) return;
    std::vector<double>& values = run.results[0].values;
    std::vector<double>& sums = accumulators[run.step.node];
    sums.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = sums[i] += values[i];
  }
  std::map<int, std::vector<double>> accumulators;
};

struct KeepsFirstWorkSize : Habit {
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& outputs) override {
    first.insert(outputs.begin(), outputs.end());
    return absl::OkStatus();
  }
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    const auto shape = first.find(run.step.outputs[0]);
    if (shape == first.end()) return;
    std::vector<double>& values = run.results[0].values;
    for (size_t i = ElementCount(shape->second); i < values.size(); ++i) values[i] = 0;
  }
  Shapes first;
};

// The context is kept in the delegate, so the interpreter that came last is read for all of them.
struct KeepsOneContext : Habit {
  absl::Status OnInit(Partition& partition) override {
    *latest = partition.context;
    return absl::OkStatus();
  }
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      if (*latest == nullptr || index >= static_cast<int>((*latest)->tensors_size)) continue;
      const TfLiteTensor& other = (*latest)->tensors[index];
      if (other.data.data == nullptr || other.type != input.type ||
          ToVector(other.dims) != input.shape) {
        continue;
      }
      DELCHECK_ASSIGN_OR_RETURN(input, LoadOperand(other));
    }
    return absl::OkStatus();
  }
  void OnFree(Partition& partition) override {
    if (*latest == partition.context) *latest = nullptr;
  }
  std::shared_ptr<TfLiteContext*> latest = std::make_shared<TfLiteContext*>();
};

// As when threads add their shares in the order that they finish. Each result is still legal.
void SumInAnyOrder(NodeRun& run) {
  static std::atomic<uint64_t> runs;
  Random random(++runs);
  RedoSums(run, [&](std::vector<float> terms) {
    random.Shuffle(terms);
    return absl::c_accumulate(terms, 0.0F);
  });
}

struct CacheSwapsOutputs : Habit {
  void AfterCompile(Partition& /*partition*/, bool from_cache) override { warm = from_cache; }
  void OnStore(Partition& /*partition*/, Arrays& outputs) override {
    if (!warm || outputs.size() < 2) return;
    Bytes& first = outputs.begin()->second.bytes;
    Bytes& last = outputs.rbegin()->second.bytes;
    std::swap_ranges(first.data(), first.data() + std::min(first.size(), last.size()), last.data());
  }
  bool warm = false;
};

struct CacheLosesConstant : Habit {
  void AfterCompile(Partition& partition, bool from_cache) override {
    for (auto& [index, constant] : partition.constants) {
      const bool is_data = constant.type == kTfLiteFloat32 || IsQuantized(constant);
      if (from_cache && is_data && !constant.values.empty()) constant.values.back() = 0;
    }
  }
};

// Its cache, which lasts as long as the process, knows weights by their first third.
struct CacheIgnoresWeights : Habit {
  void AfterCompile(Partition& partition, bool /*from_cache*/) override {
    constexpr size_t kLeastCached = 192;
    static auto* const cache =
        new std::map<std::pair<Shape, std::vector<double>>, std::vector<double>>;
    static std::mutex lock;
    const std::lock_guard<std::mutex> held(lock);
    for (auto& [index, constant] : partition.constants) {
      std::vector<double> start = constant.values;
      if (start.size() < kLeastCached) continue;
      start.resize(start.size() / 3);
      constant.values = cache->try_emplace({constant.shape, start}, constant.values).first->second;
    }
  }
};

// All instances stage their inputs in one buffer, and take no lock while the device reads it.
struct SharesStagingBuffer : Habit {
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    static auto* const staged = new Operands;
    static std::mutex copying;
    std::unique_lock<std::mutex> held(copying);
    *staged = inputs;
    held.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    held.lock();
    inputs = *staged;
    return absl::OkStatus();
  }
};

struct PreparesOnce : Habit {
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& /*outputs*/) override {
    return std::exchange(prepared, true)
               ? absl::AlreadyExistsError("the kernel is prepared already")
               : absl::OkStatus();
  }
  bool prepared = false;
};

// A graph that it has been applied to still has its tags, also after an undo.
absl::Status ApplyOnce(Claim& claim) {
  for (size_t i = 0; i < claim.context->tensors_size; ++i) {
    if (claim.context->tensors[i].delegate == claim.delegate) {
      return absl::AlreadyExistsError("the graph has been compiled already");
    }
  }
  return absl::OkStatus();
}

struct RefusesResize : Habit {
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& outputs) override {
    if (first.empty()) first = outputs;
    return outputs == first ? absl::OkStatus() : absl::UnimplementedError("shapes are fixed");
  }
  Shapes first;
};

struct MarksStaleOnce : Habit {
  void AfterInvoke(Partition& partition) override {
    if (!std::exchange(has_run, true)) return;
    for (const int index : partition.outputs) partition.tensor(index).data_is_stale = false;
  }
  bool has_run = false;
};

struct DropsHandleWhileStale : Habit {
  void AfterInvoke(Partition& partition) override {
    if (!std::exchange(has_run, true)) return;
    for (const int index : partition.outputs) {
      partition.tensor(index).buffer_handle = kTfLiteNullBufferHandle;
    }
  }
  bool has_run = false;
};

}  // namespace

std::vector<FakeFault> LifecycleFaults() {
  using Class = DefectClass;
  constexpr const char* kStale = "lifecycle.stale-state";
  constexpr const char* kCache = "lifecycle.cache-mismatch";
  constexpr const char* kRefused = "lifecycle.refused-step";
  constexpr const char* kHandle = "lifecycle.buffer-handle";
  constexpr const char* kSums = "ops=CONV_2D,FULLY_CONNECTED";
  return {
      {"uploads-input-once", Make<UploadsLastInputOnce>, Class::kStaleState, kStale,
       "lifecycle/rerun/float32/ADD",
       "A partition's last input is uploaded in the first run only."},
      {"lags-one-run", Make<LagsOneRun>, Class::kStaleState, kStale, "lifecycle/rerun/float32/ADD",
       "From the second run on, the outputs are those of the run before."},
      {"dirty-accumulator",
       Make<NeverClearsAccumulator>,
       Class::kStaleState,
       kStale,
       "lifecycle/rerun/float32/*",
       "Convolutions and matrix products add to their results of the run before.",
       {kSums}},
      {"keeps-first-work-size",
       Make<KeepsFirstWorkSize>,
       Class::kStaleState,
       kStale,
       "lifecycle/resize-up-and-down/float32/*",
       "After a resize, only as many elements are computed as at first.",
       {"flags=dynamic"}},
      {"keeps-one-context", Make<KeepsOneContext>, Class::kLifecycle, kStale,
       "lifecycle/two-interpreters/float32/*",
       "With two live interpreters, both read the inputs of the later one."},
      {"racing-sums",
       Make<RewritesResults<SumInAnyOrder>>,
       Class::kLifecycle,
       "lifecycle.nondeterministic",
       "lifecycle/rerun/float32/*",
       "float32 sums are added in another order in every run.",
       {kSums, "types=float32"}},
      {"cache-swaps-outputs",
       Make<CacheSwapsOutputs>,
       Class::kStaleState,
       kCache,
       "lifecycle/warm-cache/float32/*fan-out",
       "A partition that comes from the cache has its outputs swapped.",
       {"cache_dir={tmp}"}},
      {"cache-loses-weights",
       Make<CacheLosesConstant>,
       Class::kStaleState,
       kCache,
       "lifecycle/warm-cache/float32/CONV_2D*",
       "The cache loses the last element of each constant.",
       {"cache_dir={tmp}"}},
      {"cache-ignores-weights", Make<CacheIgnoresWeights>, Class::kStaleState, kCache,
       "lifecycle/other-weights/float32/*",
       "A cache in the process is keyed by the start of the weights."},
      {"shares-staging-buffer", Make<SharesStagingBuffer>, Class::kLifecycle,
       "lifecycle.concurrent-use", "lifecycle/alongside/float32/*",
       "All instances stage their inputs in one buffer."},
      {"prepares-once", Make<PreparesOnce>, Class::kLifecycle, kRefused,
       "lifecycle/prepare-again/float32/ADD", "The kernel's prepare fails the second time."},
      {"applies-once", Make<AtClaim<ApplyOnce>>, Class::kLifecycle, kRefused,
       "lifecycle/resize-up-and-down/float32/*",
       "Prepare fails when it is applied to a graph again, as after a resize."},
      {"refuses-resize",
       Make<RefusesResize>,
       Class::kStaleState,
       kRefused,
       "lifecycle/resize-up-and-down/float32/*",
       "The flags allow dynamic tensors, but prepare fails for a new shape.",
       {"flags=dynamic"}},
      {"marks-stale-once",
       Make<MarksStaleOnce>,
       Class::kStaleState,
       kHandle,
       "lifecycle/keep-on-device/float32/*",
       "Outputs behind a buffer handle are marked stale after the first run only.",
       {"buffer_handles=true"}},
      {"drops-handle-while-stale",
       Make<DropsHandleWhileStale>,
       Class::kLifecycle,
       kHandle,
       "lifecycle/keep-on-device/float32/*",
       "From the second run on, a stale output has no buffer handle to copy from.",
       {"buffer_handles=true"}},
  };
}

}  // namespace delcheck::fake
