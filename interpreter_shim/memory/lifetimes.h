// When each buffer of a whole model is live, across IF, WHILE and CALL_ONCE.
//
// One clock runs through the model. It steps at each operator and on entering a subgraph, which is
// walked in place, so a calling node's operands stay live across the call. A tensor in a subgraph
// with several callers is live from the first call to the last. Subgraphs that nothing calls, such
// as those of other signatures, follow the primary one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/memory/plan_check.h"
#include "interpreter_shim/memory/strategies.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// The metadata entry that holds an offline plan, as little-endian 32-bit words: a version, a
// subgraph, a count, and an offset for each tensor of each subgraph. -1 means "plan at run time".
inline constexpr char kOfflinePlanKey[] = "OfflineMemoryAllocation";

// A million buffers of this size still add up to less than 2^62.
inline constexpr size_t kMaxBufferBytes = size_t{1} << 40;

// Memory that one node needs while it runs.
struct ScratchRequest {
  int subgraph = 0;
  int node = 0;
  size_t bytes = 0;
};

struct BufferLifetime {
  enum class Kind { kTensor, kScratch };

  Kind kind = Kind::kTensor;
  int subgraph = 0;
  int index = 0;  // Of the tensor in its subgraph, or of the scratch request.
  UsageRecord usage;
  std::optional<size_t> offline_offset;
  // The scratch tensor of a network that a compiler such as Vela has turned into one custom node:
  // it has an offline offset, and nothing writes it. The compiler lays other tensors inside it.
  bool is_workspace = false;

  bool is_tensor() const { return kind == Kind::kTensor; }
};

// "s0_t12" for tensor 12 of subgraph 0, "s0_scratch3" for request 3.
std::string BufferName(const BufferLifetime& buffer);

// The buffers to plan, in linear time: tensors in the model's order, then scratch buffers. Left
// out are constants, empty and unused tensors, and variables without an offline offset.
//
// Refuses a subgraph that calls itself, an `intermediates` tensor that is not empty, and a
// malformed offline plan. Tensor indices must be in range, as ValidateModel checks.
absl::StatusOr<std::vector<BufferLifetime>> FindLifetimes(
    const Model& model, const std::vector<ScratchRequest>& scratch = {});

std::vector<UsageRecord> UsageRecords(const std::vector<BufferLifetime>& buffers);

// A compiled node has the offline offsets built in, so they can only move together. If there is a
// workspace, it takes the place of all buffers that have one, and spans their bytes and times.
std::vector<BufferLifetime> MergeIntoWorkspace(std::vector<BufferLifetime> buffers);

// Checks the buffers that have offline offsets against each other. Any of them may overlap a
// workspace. Nothing if there are none.
std::optional<PlanCheck> CheckOfflinePlan(const std::vector<BufferLifetime>& buffers);

// Where there are offline offsets they are kept, and the other buffers go round them greedily by
// size, whatever the strategy. Refuses an offline plan that is not valid.
absl::StatusOr<OffsetAssignment> PlanBuffers(const std::vector<BufferLifetime>& buffers,
                                             MemoryStrategy strategy, size_t alignment);

}  // namespace delcheck
