// For each partition the runtime calls Init once, Prepare once or more, Invoke for each run, and
// Free at the end, which may come straight after Init.
#include "partition_kernel.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "host.h"
#include "program.h"

namespace example {
namespace {

std::unique_ptr<Program> CompilePartition(TfLiteContext* context,
                                          const TfLiteDelegateParams& partition) {
  std::vector<Node> nodes;
  for (const int index : delcheck::ToVector(partition.nodes_to_replace)) {
    std::optional<Node> node = GetNode(context, index);
    if (!node) return nullptr;
    nodes.push_back(*std::move(node));
  }
  return Program::Compile(*context, nodes, static_cast<pthreadpool_t>(partition.delegate->data_));
}

// The last moment at which the replaced nodes can be looked at. Of the tensors, only constants have
// data yet. The result becomes the node's `user_data`.
void* Init(TfLiteContext* context, const char* buffer, size_t /*length*/) {
  std::unique_ptr<Program> program;
  WithoutExceptions(context, [&] {
    program = CompilePartition(context, *reinterpret_cast<const TfLiteDelegateParams*>(buffer));
    return kTfLiteOk;
  });
  return program.release();
}

void Free(TfLiteContext* /*context*/, void* program) { delete static_cast<Program*>(program); }

// Older runtimes give Init no way to fail, so its failure is reported here. The outputs need no
// resizing: the runtime settled all shapes before it asked us for our claim.
TfLiteStatus Prepare(TfLiteContext* context, TfLiteNode* node) {
  return node->user_data != nullptr ? kTfLiteOk : Fail(context, "cannot compile a partition");
}

// A tensor's data pointer is good for this call only. The node lists its tensors by ascending
// index, not in the order in which the replaced nodes use them.
TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  Program& program = *static_cast<Program*>(node->user_data);
  for (int i = 0; i < node->inputs->size; ++i) {
    const int index = node->inputs->data[i];
    if (!program.CopyIn(index, context->tensors[index]))
      return Fail(context, "an input changed size");
  }
  if (!program.Run()) return Fail(context, "XNNPACK failed to run a partition");
  for (int i = 0; i < node->outputs->size; ++i) {
    const int index = node->outputs->data[i];
    if (!program.CopyOut(index, context->tensors[index]))
      return Fail(context, "an output changed size");
  }
  return kTfLiteOk;
}

}  // namespace

TfLiteRegistration PartitionKernel() {
  TfLiteRegistration kernel = {};
  kernel.init = Init;
  kernel.free = Free;
  kernel.prepare = Prepare;
  kernel.invoke = Invoke;
  kernel.custom_name = "ExampleDelegate";
  kernel.version = 1;
  return kernel;
}

}  // namespace example
