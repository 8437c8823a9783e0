// Runs a model with its tensors inside a caller's fixed arena, which other models may share.
//
//   RecordingAllocator allocator(arena, sizeof(arena));
//   auto detector = ArenaInterpreter::Create(detector_model, allocator);
//   auto classifier = ArenaInterpreter::Create(classifier_model, allocator);
//
// The arena holds the node tables, every tensor that the model computes when it runs, variable
// tensors and kernels' temporaries. Constants, the values behind resource handles and the
// reference kernels' float64 working values stay on the heap.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/memory/recording_allocator.h"
#include "interpreter_shim/memory/strategies.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

class ArenaInterpreter {
 public:
  // Refuses a model with a tensor whose size is known only at run time. If the arena is too small,
  // the error says how many bytes this model and the earlier ones need. The allocator outlives
  // the result.
  static absl::StatusOr<std::unique_ptr<ArenaInterpreter>> Create(
      const Model& model, RecordingAllocator& allocator,
      MemoryStrategy strategy = MemoryStrategy::kBest,
      const std::map<std::string, TfLiteRegistration>& custom_kernels = {});
  ~ArenaInterpreter();

  // Copies the inputs in and the outputs out, since the next model to run overwrites both.
  absl::StatusOr<std::vector<Array>> Run(const std::vector<Array>& inputs);

  const TfLiteTensor* tensor(int index, int subgraph = 0) const {
    return interpreter_->tensor(index, subgraph);
  }

 private:
  class PlannedBlocks;
  ArenaInterpreter(std::unique_ptr<PlannedBlocks> blocks, std::unique_ptr<Interpreter> interpreter);

  std::unique_ptr<PlannedBlocks> blocks_;
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace delcheck
