// Nodes compiled for XNNPACK.
//
// Like a device with memory of its own, a program keeps a buffer for each tensor, and its user
// copies inputs in and outputs out. Sharing the runtime's memory would be faster, but that memory
// may move between runs, tensors inside a partition have none, and XNNPACK reads a little past the
// end of its inputs, for which constants and the application's own buffers leave no room.
#pragma once

#include <xnnpack.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "host.h"

namespace example {

class Program {
 public:
  // Null if XNNPACK cannot run one of the nodes, which come in execution order. `threads` may be
  // null.
  static std::unique_ptr<Program> Compile(const TfLiteContext& context,
                                          const std::vector<Node>& nodes, pthreadpool_t threads);

  // Each fails if the tensor's size is not the one that was compiled for.
  bool CopyIn(int index, const TfLiteTensor& tensor);
  bool CopyOut(int index, const TfLiteTensor& tensor) const;

  bool Run();

 private:
  struct Value {
    uint32_t id = XNN_INVALID_VALUE_ID;
    size_t bytes = 0;
    std::vector<std::byte> buffer;  // XNN_EXTRA_BYTES longer than `bytes`.
  };

  bool AddNode(const TfLiteContext& context, const Node& node, xnn_subgraph_t subgraph);
  std::optional<uint32_t> ValueId(const TfLiteContext& context, int index, uint32_t role,
                                  xnn_subgraph_t subgraph);

  std::map<int, Value> values_;  // By tensor index.
  std::vector<xnn_external_value> bindings_;
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
};

}  // namespace example
