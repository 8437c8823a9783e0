#include "interpreter_shim/runtime/host.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

// For the seams' base classes, which hold no state.
template <typename Seam>
Seam& OrDefault(Seam* given) {
  static Seam plain;
  return given != nullptr ? *given : plain;
}

}  // namespace

void* Allocator::Allocate(size_t bytes, size_t alignment, const BlockUse& /*use*/) {
  void* block = nullptr;
  const int error =
      posix_memalign(&block, std::max(alignment, sizeof(void*)), bytes + kTensorSlackBytes);
  return error == 0 ? block : nullptr;
}

void Allocator::Seal(void* /*block*/) {}

void Allocator::Release(void* block) { std::free(block); }

void Allocator::ReleaseMalloced(void* block, size_t /*bytes*/, const BlockUse& /*use*/) {
  std::free(block);
}

Block AllocateBlock(Allocator& allocator, size_t bytes, size_t alignment, const BlockUse& use) {
  return Block(static_cast<char*>(allocator.Allocate(bytes, alignment, use)), {&allocator});
}

Host::Host(Model source, RuntimeOptions chosen)
    : model(std::move(source)),
      options(std::move(chosen)),
      allocator(OrDefault(options.allocator)),
      observer(OrDefault(options.observer)) {
  cpu_backend.type = kTfLiteCpuBackendContext;
  external_contexts[kTfLiteCpuBackendContext] = &cpu_backend;
  SetMetadata(std::move(model.metadata));
}

Host::~Host() = default;

TfLiteStatus Host::Fail(std::string message) {
  last_error = std::move(message);
  ++error_count;
  observer.OnMessage(last_error);
  return kTfLiteError;
}

TfLiteStatus Host::Report(const absl::Status& status) {
  return status.ok() ? kTfLiteOk : Fail(std::string(status.message()));
}

void Host::SetMetadata(std::map<std::string, Bytes> entries) {
  model.metadata = std::move(entries);
  control_edges.clear();
  const auto entry = model.metadata.find(kControlEdgesMetadata);
  if (entry == model.metadata.end()) return;
  auto edges = ParseControlEdges(entry->second);
  if (edges && edges->size() == model.graphs.size()) control_edges = *std::move(edges);
}

Subgraph* Host::FindSubgraph(int index) {
  if (index >= 0 && index < static_cast<int>(subgraphs.size())) return subgraphs[index].get();
  Fail(absl::StrCat("there is no subgraph ", index));
  return nullptr;
}

}  // namespace delcheck
