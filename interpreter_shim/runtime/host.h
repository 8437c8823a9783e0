// What the subgraphs of one interpreter share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/opaque.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/model/control_edges.h"
#include "interpreter_shim/model/model.h"
#include "interpreter_shim/runtime/runtime_options.h"

// Early return for TfLiteStatus.
#define DELCHECK_RETURN_IF_FAILED(expression)                                          \
  do {                                                                                 \
    if (const TfLiteStatus delcheck_code = (expression); delcheck_code != kTfLiteOk) { \
      return delcheck_code;                                                            \
    }                                                                                  \
  } while (false)

namespace delcheck {

class Subgraph;

// A null array reads as empty.
inline absl::Span<const int> View(const TfLiteIntArray* array) {
  if (array == nullptr) return {};
  return {array->data, static_cast<size_t>(array->size)};
}

// Resource variables, which a handle tensor refers to by number.
struct Resources {
  std::map<std::vector<std::string>, int32_t> ids;  // By container and name.
  std::map<int32_t, Array> values;
  std::map<int32_t, std::pair<Operand, Operand>> tables;  // Keys and values, by a table's own id.
  std::set<int> initialized_subgraphs;                    // Those that a CALL_ONCE has run.
};

// An operator that an opaque delegate has handed over.
struct AdoptedOperator {
  // Not `delete`, which would take the block to be of today's size.
  struct Deallocate {
    void operator()(void* block) const { ::operator delete(block); }
  };

  std::unique_ptr<void, Deallocate> given;
  TfLiteOperator copy;  // With the fields that an older delegate lacks.
};

struct Host {
  Host(Model source, RuntimeOptions chosen);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  // Logs the message, and returns kTfLiteError for the caller to pass on.
  TfLiteStatus Fail(std::string message);
  // Fails with the status's message, if it is an error.
  TfLiteStatus Report(const absl::Status& status);

  void SetMetadata(std::map<std::string, Bytes> entries);

  // Null, after an error message, if there is none.
  Subgraph* FindSubgraph(int index);

  Model model;
  const RuntimeOptions options;
  Allocator& allocator;
  Observer& observer;

  std::vector<ControlEdges> control_edges;  // One list per subgraph, or none at all.
  Resources resources;
  std::map<std::pair<const void*, int>, AdoptedOperator> operators;  // By name pointer and version.
  Budget budget;

  // Kernels that a delegate borrows from TFLite abort if the CPU backend's slot is null, and keep
  // state of their own behind the C struct.
  struct CpuBackend : TfLiteExternalContext {
    std::array<void*, 4> room;
  } cpu_backend = {};
  std::array<TfLiteExternalContext*, kTfLiteMaxExternalContexts> external_contexts = {};

  std::function<bool()> is_cancelled;
  std::atomic<bool> cancel_requested = false;

  std::string last_error;
  int64_t error_count = 0;
  int delegate_calls_running = 0;
  int kernels_running = 0;  // More than one under control flow.

  std::vector<std::unique_ptr<Subgraph>> subgraphs;
};

}  // namespace delcheck
