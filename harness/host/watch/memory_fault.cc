#include "harness/host/watch/memory_fault.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "harness/host/watch/guarded_allocator.h"
#include "harness/host/watch/page_pool.h"

namespace delcheck {
namespace {

using Kind = BlockUse::Kind;

constexpr char kNeedsRealRuntime[] =
    "the delegate uses context->impl_, so it needs the real runtime; use --host litert";

std::atomic<bool> neighbour_is_running = false;
// Made before any fault, because a signal handler may not allocate.
const PagePool& pool = PagePool::OfThisProcess();

MemoryFault Fault(std::optional<Rule> rule, const char* text) {
  MemoryFault fault{rule};
  std::snprintf(fault.text.data(), fault.text.size(), "%s", text);
  return fault;
}

template <typename... Values>
MemoryFault Fault(const Pages& pages, Rule rule, const char* format, Values... values) {
  MemoryFault fault{rule};
  const size_t used = std::snprintf(fault.text.data(), fault.text.size(), format, values...);
  if (pages.use.subgraph != 0 && used < fault.text.size()) {
    std::snprintf(fault.text.data() + used, fault.text.size() - used, " (subgraph %d)",
                  pages.use.subgraph);
  }
  return fault;
}

// `offset` is from the start of the block.
MemoryFault UseAfterRelease(const Pages& pages, ptrdiff_t offset) {
  const int index = pages.use.index;
  switch (pages.use.kind) {
    case Kind::kTensorTable:
      return Fault(pages, Rule::kStaleTensorPointer,
                   "tensor %td was accessed where context->tensors used to be",
                   offset / static_cast<ptrdiff_t>(sizeof(TfLiteTensor)));
    case Kind::kNodeTable:
      return Fault(pages, Rule::kStaleNodePointer,
                   "%s was accessed where the node table used to be", "a node or registration");
    case Kind::kDelegateParams:
      return Fault(pages, Rule::kStaleNodePointer,
                   "the TfLiteDelegateParams of node %d were accessed after they were freed",
                   index);
    case Kind::kPlanCopy:
    case Kind::kPreview:
      return Fault(pages, Rule::kStalePlanPointer, "%s was accessed after it was freed",
                   pages.use.kind == Kind::kPreview ? "a partitioning preview"
                                                    : "a copy of the execution plan");
    case Kind::kArena:
      return Fault(pages, Rule::kStaleDataPointer, "byte %td of a former arena was accessed",
                   offset);
    default:
      return Fault(pages, Rule::kStaleDataPointer,
                   "the data of tensor %d was accessed at an address that it no longer has", index);
  }
}

std::optional<MemoryFault> OutOfBounds(const Pages& pages, ptrdiff_t offset) {
  const Rule rule = pages.is_output ? Rule::kWrotePastOutput : Rule::kReadPastInput;
  switch (pages.use.kind) {
    case Kind::kTensorTable: {
      constexpr ptrdiff_t kRow = sizeof(TfLiteTensor);
      return Fault(pages, Rule::kTensorIndex, "context->tensors[%td] was accessed",
                   (offset < 0 ? offset - kRow + 1 : offset) / kRow);
    }
    case Kind::kArena:
      return Fault(pages, rule, "byte %td of an arena of %zu bytes was accessed", offset,
                   pages.bytes);
    case Kind::kConstant:
    case Kind::kTensorData:
      return Fault(pages, rule, "byte %td of tensor %d was accessed, which has %zu bytes", offset,
                   pages.use.index, pages.bytes);
    default:
      return std::nullopt;
  }
}

bool IsInTrap(const void* address, uint64_t trap) {
  return reinterpret_cast<uintptr_t>(address) - (trap - kTrapBytes) < 2 * kTrapBytes;
}

std::optional<MemoryFault> Explain(const char* address) {
  if (IsInTrap(address, kDecoyTrap)) return Fault(std::nullopt, kNeedsRealRuntime);
  if (IsInTrap(address, kSpareRowTrap)) {
    return Fault(Rule::kTensorIndex, "a row past the end of context->tensors was used as a tensor");
  }
  const Pages* pages = pool.Around(address);
  if (pages == nullptr) return std::nullopt;
  if (pages->use.kind == Kind::kDecoy) return Fault(std::nullopt, kNeedsRealRuntime);

  const ptrdiff_t offset = address - pages->block;
  if (pages->is_retired) return UseAfterRelease(*pages, offset);
  if (address < pages->begin || address >= pages->end) return OutOfBounds(*pages, offset);
  if (pages->use.kind != Kind::kConstant) return std::nullopt;
  return Fault(*pages, Rule::kWroteConstant, "byte %td of constant tensor %d was written", offset,
               pages->use.index);
}

}  // namespace

std::optional<MemoryFault> ExplainFault(const void* address) {
  std::optional<MemoryFault> fault = Explain(static_cast<const char*>(address));
  if (!fault || !neighbour_is_running) return fault;
  MemoryFault excused;
  std::snprintf(excused.text.data(), excused.text.size(), "in the other delegate: %.200s",
                fault->text.data());
  return excused;
}

void SetNeighbourIsRunning(bool running) { neighbour_is_running = running; }

}  // namespace delcheck
