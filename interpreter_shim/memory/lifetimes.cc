#include "interpreter_shim/memory/lifetimes.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/memory/placement.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Offline plans are made for TFLite Micro, which aligns buffers to this.
constexpr size_t kOfflineAlignment = 16;

size_t TensorBytes(const Tensor& tensor) {
  return ByteCount(tensor.type, ElementCount(tensor.shape));
}

size_t TensorCount(const Model& model) {
  size_t count = 0;
  for (const Graph& graph : model.graphs) count += graph.tensors.size();
  return count;
}

// Both ends included. Starts empty.
struct Period {
  int first = std::numeric_limits<int>::max();
  int last = -1;

  bool empty() const { return last < first; }

  void Include(Period other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

// The model's clock. Each subgraph is timed once, from its own start, and then shifted to where it
// is called: walking it at every call could take exponential time.
class Clock {
 public:
  static absl::StatusOr<Clock> For(const Model& model) {
    Clock clock(model);
    for (int graph = 0; graph < model.graphs.size(); ++graph) {
      DELCHECK_RETURN_IF_ERROR(clock.Time(graph, 0));
    }
    DELCHECK_RETURN_IF_ERROR(clock.StartUncalledSubgraphs());
    clock.StartCalledSubgraphs();
    return clock;
  }

  Period Start(int graph) const { return graphs_[graph].start; }
  Period End(int graph) const { return Shift(graph, {graphs_[graph].end, graphs_[graph].end}); }
  Period Running(int graph, int node) const { return Shift(graph, graphs_[graph].nodes[node]); }
  Period Always() const { return {0, end_}; }

 private:
  struct Call {
    int callee = 0;
    int time = 0;
  };

  struct Timing {
    enum class State { kNew, kOpen, kDone };

    State state = State::kNew;
    bool is_called = false;
    Period start;  // From its first call to its last. The other times count from its start.
    std::vector<Period> nodes;
    std::vector<Call> calls;
    int end = 0;
  };

  explicit Clock(const Model& model) : model_(&model), graphs_(model.graphs.size()) {}

  static absl::Status Pass(int steps, int& time) {
    if (steps >= std::numeric_limits<int>::max() - time) {
      return InvalidInput("the model has more than 2^31 steps once its calls are written out");
    }
    time += steps;
    return absl::OkStatus();
  }

  Period Shift(int graph, Period local) const {
    return {Start(graph).first + local.first, Start(graph).last + local.last};
  }

  absl::Status Time(int graph, int depth) {
    if (graph < 0 || graph >= graphs_.size())
      return InvalidInput("subgraph ", graph, " does not exist");
    Timing& timing = graphs_[graph];
    if (timing.state == Timing::State::kDone) return absl::OkStatus();
    if (timing.state == Timing::State::kOpen)
      return InvalidInput("subgraph ", graph, " calls itself");
    if (depth > kMaxSubgraphNesting) {
      return InvalidInput("subgraphs are nested more than ", kMaxSubgraphNesting, " deep");
    }
    timing.state = Timing::State::kOpen;
    timing.nodes.reserve(model_->graphs[graph].nodes.size());
    for (const Node& node : model_->graphs[graph].nodes) {
      DELCHECK_RETURN_IF_ERROR(Pass(1, timing.end));
      const int first = timing.end;
      for (const int callee : SubgraphsCalledBy(node)) {
        DELCHECK_RETURN_IF_ERROR(Time(callee, depth + 1));
        graphs_[callee].is_called = true;
        timing.calls.push_back({callee, timing.end + 1});
        DELCHECK_RETURN_IF_ERROR(Pass(1 + graphs_[callee].end, timing.end));
      }
      timing.nodes.push_back({first, timing.end});
    }
    timing.state = Timing::State::kDone;
    callees_first_.push_back(graph);
    return absl::OkStatus();
  }

  absl::Status StartUncalledSubgraphs() {
    int next = 0;
    for (Timing& timing : graphs_) {
      if (timing.is_called) continue;
      timing.start = {next, next};
      DELCHECK_RETURN_IF_ERROR(Pass(timing.end + 1, next));
      end_ = next - 1;
    }
    return absl::OkStatus();
  }

  void StartCalledSubgraphs() {
    for (auto caller = callees_first_.rbegin(); caller != callees_first_.rend(); ++caller) {
      for (const Call& call : graphs_[*caller].calls) {
        graphs_[call.callee].start.Include(Shift(*caller, {call.time, call.time}));
      }
    }
  }

  const Model* model_;
  std::vector<Timing> graphs_;
  std::vector<int> callees_first_;
  int end_ = 0;
};

// An offset for each tensor of the model, or -1.
absl::StatusOr<std::vector<int32_t>> ReadOfflineOffsets(const Model& model) {
  const size_t tensors = TensorCount(model);
  const auto entry = model.metadata.find(kOfflinePlanKey);
  if (entry == model.metadata.end()) return std::vector<int32_t>(tensors, -1);

  constexpr size_t kHeaderWords = 3;
  std::vector<int32_t> words(entry->second.size() / sizeof(int32_t));
  if (words.size() < kHeaderWords)
    return InvalidInput(kOfflinePlanKey, " is shorter than its header");
  std::memcpy(words.data(), entry->second.data(), words.size() * sizeof(int32_t));
  const int64_t count = words[kHeaderWords - 1];
  words.erase(words.begin(), words.begin() + kHeaderWords);
  if (count != static_cast<int64_t>(tensors)) {
    return InvalidInput(kOfflinePlanKey, " counts ", count, " tensors, but the model has ",
                        tensors);
  }
  if (words.size() < tensors) {
    return InvalidInput(kOfflinePlanKey, " ends after ", words.size(), " of its ", count,
                        " offsets");
  }
  words.resize(tensors);
  for (const int32_t offset : words) {
    if (offset < -1) return InvalidInput(kOfflinePlanKey, " holds the negative offset ", offset);
  }
  return words;
}

// By tensor. `offsets` are those of the graph's tensors.
std::vector<bool> FindWorkspaces(const Graph& graph, const int32_t* offsets) {
  std::vector<bool> workspaces(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    if (node.op != kTfLiteBuiltinCustom) continue;
    for (const int input : node.inputs) {
      if (input < 0 || offsets[input] < 0) continue;
      workspaces[input] = !graph.tensors[input].is_constant() && !graph.tensors[input].is_variable;
    }
  }
  const auto rule_out = [&](const std::vector<int>& written) {
    for (const int tensor : written) {
      if (tensor >= 0) workspaces[tensor] = false;
    }
  };
  rule_out(graph.inputs);
  for (const Node& node : graph.nodes) rule_out(node.outputs);
  return workspaces;
}

absl::StatusOr<std::vector<Period>> TensorPeriods(const Graph& graph, int subgraph,
                                                  const Clock& clock, const int32_t* offsets,
                                                  const std::vector<bool>& workspaces) {
  std::vector<Period> periods(graph.tensors.size());
  const auto use = [&](const std::vector<int>& tensors, Period period) {
    for (const int tensor : tensors) {
      if (tensor >= 0) periods[tensor].Include(period);
    }
  };
  const auto is_workspace = [&](int tensor) { return tensor >= 0 && workspaces[tensor]; };
  use(graph.inputs, clock.Start(subgraph));
  use(graph.outputs, clock.End(subgraph));
  for (int index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const Period running = clock.Running(subgraph, index);
    // A compiled node is many layers, and its last may write where its first has read. So an input
    // that the compiler has placed need only last until the node starts.
    const bool compiled = std::any_of(node.inputs.begin(), node.inputs.end(), is_workspace);
    for (const int input : node.inputs) {
      if (input < 0) continue;
      const bool yields = compiled && offsets[input] >= 0 && !workspaces[input];
      periods[input].Include(yields ? Period{running.first - 1, running.last - 1} : running);
    }
    use(node.outputs, running);
    for (const int tensor : node.intermediates) {
      if (tensor < 0 || TensorBytes(graph.tensors[tensor]) == 0) continue;
      return InvalidInput("node ", index, " (", NodeName(node), ") of subgraph ", subgraph,
                          " has the intermediate tensor ", tensor,
                          ", which is not empty and has no lifetime to plan");
    }
  }
  return periods;
}

absl::Status AddTensors(const Model& model, const Clock& clock,
                        std::vector<BufferLifetime>& buffers) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<int32_t> offline, ReadOfflineOffsets(model));
  const int32_t* next_offset = offline.data();
  for (int subgraph = 0; subgraph < model.graphs.size(); ++subgraph) {
    const Graph& graph = model.graphs[subgraph];
    const std::vector<bool> workspaces = FindWorkspaces(graph, next_offset);
    DELCHECK_ASSIGN_OR_RETURN(const auto periods,
                              TensorPeriods(graph, subgraph, clock, next_offset, workspaces));
    for (int index = 0; index < graph.tensors.size(); ++index) {
      const Tensor& tensor = graph.tensors[index];
      const int32_t offset = *next_offset++;
      // A variable keeps its value from one run to the next.
      const Period period = tensor.is_variable ? clock.Always() : periods[index];
      const UsageRecord usage{TensorBytes(tensor), period.first, period.last};
      if (tensor.is_constant() || usage.size == 0 || period.empty()) continue;
      if (tensor.is_variable && offset < 0) continue;
      buffers.push_back({BufferLifetime::Kind::kTensor, subgraph, index, usage,
                         offset < 0 ? std::nullopt : std::optional<size_t>(offset),
                         workspaces[index]});
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string BufferName(const BufferLifetime& buffer) {
  return absl::StrCat("s", buffer.subgraph, buffer.is_tensor() ? "_t" : "_scratch", buffer.index);
}

absl::StatusOr<std::vector<BufferLifetime>> FindLifetimes(
    const Model& model, const std::vector<ScratchRequest>& scratch) {
  DELCHECK_ASSIGN_OR_RETURN(const Clock clock, Clock::For(model));
  std::vector<BufferLifetime> buffers;
  buffers.reserve(TensorCount(model) + scratch.size());
  DELCHECK_RETURN_IF_ERROR(AddTensors(model, clock, buffers));
  for (int index = 0; index < scratch.size(); ++index) {
    const auto [subgraph, node, bytes] = scratch[index];
    if (subgraph < 0 || subgraph >= model.graphs.size() || node < 0 ||
        node >= model.graphs[subgraph].nodes.size()) {
      return InvalidInput("a scratch buffer is requested for node ", node, " of subgraph ",
                          subgraph, ", which does not exist");
    }
    if (bytes > kMaxBufferBytes) {
      return InvalidInput("a scratch buffer of ", bytes, " bytes is above the limit of ",
                          kMaxBufferBytes);
    }
    const Period period = clock.Running(subgraph, node);
    buffers.push_back({BufferLifetime::Kind::kScratch, subgraph, index,
                       UsageRecord{bytes, period.first, period.last}, std::nullopt});
  }
  return buffers;
}

std::vector<UsageRecord> UsageRecords(const std::vector<BufferLifetime>& buffers) {
  std::vector<UsageRecord> records;
  records.reserve(buffers.size());
  for (const BufferLifetime& buffer : buffers) records.push_back(buffer.usage);
  return records;
}

std::vector<BufferLifetime> MergeIntoWorkspace(std::vector<BufferLifetime> buffers) {
  const auto first = std::find_if(buffers.begin(), buffers.end(),
                                  [](const BufferLifetime& buffer) { return buffer.is_workspace; });
  if (first == buffers.end()) return buffers;
  BufferLifetime whole = *first;
  whole.offline_offset = 0;
  std::vector<BufferLifetime> merged = {whole};
  for (const BufferLifetime& buffer : buffers) {
    if (!buffer.offline_offset) {
      merged.push_back(buffer);
      continue;
    }
    UsageRecord& usage = merged.front().usage;
    usage = {std::max(usage.size, *buffer.offline_offset + buffer.usage.size),
             std::min(usage.first, buffer.usage.first), std::max(usage.last, buffer.usage.last)};
  }
  return merged;
}

std::optional<PlanCheck> CheckOfflinePlan(const std::vector<BufferLifetime>& buffers) {
  std::vector<UsageRecord> records;
  std::vector<std::string> names;
  OffsetAssignment plan;
  // Each workspace gets a time of its own. There it overlaps nothing, and still bounds the size.
  int time_apart = -1;
  for (const BufferLifetime& buffer : buffers) {
    if (!buffer.offline_offset) continue;
    records.push_back(buffer.usage);
    if (buffer.is_workspace) records.back().first = records.back().last = time_apart--;
    names.push_back(BufferName(buffer));
    plan.offsets.push_back(*buffer.offline_offset);
    const size_t end = AlignUp(*buffer.offline_offset + buffer.usage.size, kOfflineAlignment);
    plan.total_size = std::max(plan.total_size, end);
  }
  if (records.empty()) return std::nullopt;
  return CheckPlan(records, plan, kOfflineAlignment, names);
}

absl::StatusOr<OffsetAssignment> PlanBuffers(const std::vector<BufferLifetime>& buffers,
                                             MemoryStrategy strategy, size_t alignment) {
  const std::vector<UsageRecord> records = UsageRecords(buffers);
  const std::optional<PlanCheck> offline = CheckOfflinePlan(buffers);
  if (!offline) return AssignOffsetsToTensors(records, strategy, alignment);
  if (!offline->valid()) return InvalidInput("the offline plan is ", Describe(*offline));
  std::vector<std::optional<size_t>> pinned;
  pinned.reserve(buffers.size());
  for (const BufferLifetime& buffer : buffers) pinned.push_back(buffer.offline_offset);
  return PlaceLargestFirst(records, pinned, alignment);
}

}  // namespace delcheck
