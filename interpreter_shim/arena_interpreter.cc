#include "interpreter_shim/arena_interpreter.h"

#include <cstdint>
#include <set>
#include <utility>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/memory/model_allocation.h"

namespace delcheck {
namespace {

absl::StatusOr<std::unique_ptr<Interpreter>> Prepared(const Model& model, RuntimeOptions options) {
  DELCHECK_ASSIGN_OR_RETURN(auto interpreter, Interpreter::Create(model, std::move(options)));
  if (interpreter->AllocateTensors() == kTfLiteOk) return interpreter;
  return InvalidInput(interpreter->last_error());
}

// RESHAPE by a shape that is not known yet makes its output dynamic only when it runs.
std::set<int> ReshapedAtRunTime(Interpreter& prepared, int subgraph) {
  std::set<int> outputs;
  for (const Node& node : prepared.model().graphs[subgraph].nodes) {
    if (node.op != kTfLiteBuiltinReshape || node.inputs.size() < 2 || node.inputs[1] < 0) continue;
    const TfLiteAllocationType shape = prepared.tensor(node.inputs[1], subgraph)->allocation_type;
    if (shape == kTfLiteMmapRo || shape == kTfLitePersistentRo) continue;
    outputs.insert(node.outputs.begin(), node.outputs.end());
  }
  return outputs;
}

// The model with the shapes that its kernels have inferred, which a file need not hold.
absl::StatusOr<Model> WithPreparedShapes(Interpreter& prepared) {
  Model model = prepared.model();
  for (int subgraph = 0; subgraph < model.graphs.size(); ++subgraph) {
    std::vector<Tensor>& tensors = model.graphs[subgraph].tensors;
    const std::set<int> reshaped_late = ReshapedAtRunTime(prepared, subgraph);
    for (int index = 0; index < tensors.size(); ++index) {
      const TfLiteTensor& tensor = *prepared.tensor(index, subgraph);
      if ((tensor.allocation_type == kTfLiteDynamic && tensor.type != kTfLiteResource) ||
          reshaped_late.count(index) > 0) {
        return InvalidInput("tensor ", index, " of subgraph ", subgraph,
                            " gets its size at run time, so it cannot live in a fixed arena");
      }
      tensors[index].shape = ToVector(tensor.dims);
    }
  }
  return model;
}

}  // namespace

// Answers the interpreter's requests for memory with places in the arena. It learns what will be
// asked from a rehearsal: the same model, prepared on the heap.
class ArenaInterpreter::PlannedBlocks : public Allocator {
 public:
  PlannedBlocks(const Model& model, RecordingAllocator& arena)
      : model_(model), arena_(arena), allocation_(model, arena) {}

  absl::Status Plan(Interpreter& rehearsal, MemoryStrategy strategy) {
    DELCHECK_RETURN_IF_ERROR(allocation_.StartModelAllocation());
    for (int subgraph = 0; subgraph < model_.graphs.size(); ++subgraph) {
      ClaimTensors(rehearsal, subgraph);
      for (int node = 0; node < model_.graphs[subgraph].nodes.size(); ++node) {
        ClaimTemporaries(rehearsal, subgraph, node);
        ClaimLoopCondition(rehearsal, model_.graphs[subgraph].nodes[node]);
      }
    }
    return allocation_.FinishModelAllocation(strategy);
  }

  void* Allocate(size_t bytes, size_t alignment, const BlockUse& use) override {
    if (use.kind == BlockUse::Kind::kTensorData) return TensorData(use, bytes);
    if (use.kind == BlockUse::Kind::kNodeTable) return NodeTable(use.subgraph, bytes);
    return *on_heap_.insert(Allocator::Allocate(bytes, alignment, use)).first;
  }

  void Release(void* block) override {
    if (on_heap_.erase(block) > 0) Allocator::Release(block);
  }

 private:
  // A tensor of the model has neither of the last two: its eval tensor knows its place.
  struct Claim {
    size_t bytes = 0;
    int scratch_buffer = -1;
    void* persistent_buffer = nullptr;
  };

  // Unpacked weights and resource handles are written once and read in every run.
  void ClaimTensors(Interpreter& rehearsal, int subgraph) {
    for (int index = 0; index < model_.graphs[subgraph].tensors.size(); ++index) {
      const TfLiteTensor& tensor = *rehearsal.tensor(index, subgraph);
      const bool is_handle = tensor.type == kTfLiteResource;
      const size_t bytes = is_handle ? sizeof(int32_t) : tensor.bytes;
      claims_[{subgraph, index}] = {bytes};
      const bool lasts = is_handle || tensor.allocation_type == kTfLiteArenaRwPersistent;
      if (lasts && !tensor.is_variable) allocation_.KeepOutOfPlan(index, subgraph, bytes);
    }
  }

  void ClaimTemporaries(Interpreter& rehearsal, int subgraph, int node) {
    for (const int index : ToVector(rehearsal.node(node, subgraph)->temporaries)) {
      const TfLiteTensor& tensor = *rehearsal.tensor(index, subgraph);
      const auto [entry, is_first_user] = claims_.insert({{subgraph, index}, {tensor.bytes}});
      Claim& claim = entry->second;
      if (is_first_user && tensor.allocation_type == kTfLiteArenaRw) {
        claim.scratch_buffer = allocation_.RequestScratchBuffer({subgraph, node, tensor.bytes});
      } else if (claim.persistent_buffer == nullptr) {  // It outlasts one node.
        claim.persistent_buffer = arena_.Allocate(AllocationKind::kPersistentBuffers, tensor.bytes,
                                                  kDefaultTensorAlignment);
      }
    }
  }

  // Our WHILE fills the condition's inputs while it still needs the body's outputs. The lifetimes
  // describe TFLite Micro's, which does not, and so would let the two share memory.
  void ClaimLoopCondition(Interpreter& rehearsal, const Node& node) {
    if (node.op != kTfLiteBuiltinWhile) return;
    const int condition = node.options.As<TfLiteWhileParams>().cond_subgraph_index;
    for (const int input : rehearsal.inputs(condition)) {
      if (input < 0) continue;
      allocation_.KeepOutOfPlan(input, condition, rehearsal.tensor(input, condition)->bytes);
    }
  }

  void* TensorData(const BlockUse& use, size_t bytes) const {
    const auto entry = claims_.find({use.subgraph, use.index});
    if (entry == claims_.end() || bytes > entry->second.bytes) return nullptr;
    const Claim& claim = entry->second;
    if (claim.persistent_buffer != nullptr) return claim.persistent_buffer;
    if (claim.scratch_buffer >= 0) return allocation_.scratch_buffer(claim.scratch_buffer);
    return allocation_.eval_tensor(use.index, use.subgraph)->data.data;
  }

  void* NodeTable(int subgraph, size_t bytes) const {
    const size_t room = model_.graphs[subgraph].nodes.size() * sizeof(NodeAndRegistration);
    return bytes <= room ? allocation_.nodes(subgraph) : nullptr;
  }

  Model model_;
  RecordingAllocator& arena_;
  ModelAllocation allocation_;
  std::map<std::pair<int, int>, Claim> claims_;  // By subgraph and tensor.
  std::set<void*> on_heap_;
};

absl::StatusOr<std::unique_ptr<ArenaInterpreter>> ArenaInterpreter::Create(
    const Model& model, RecordingAllocator& allocator, MemoryStrategy strategy,
    const std::map<std::string, TfLiteRegistration>& custom_kernels) {
  RuntimeOptions options;
  options.custom_kernels = custom_kernels;
  DELCHECK_ASSIGN_OR_RETURN(auto rehearsal, Prepared(model, options));
  DELCHECK_ASSIGN_OR_RETURN(const Model shaped, WithPreparedShapes(*rehearsal));
  auto blocks = std::make_unique<PlannedBlocks>(shaped, allocator);
  DELCHECK_RETURN_IF_ERROR(blocks->Plan(*rehearsal, strategy));
  rehearsal.reset();

  options.layout = TensorLayout::kApart;  // So that each tensor is asked for by its index.
  options.strict = true;                  // So that node tables have no spare rows.
  options.allocator = blocks.get();
  DELCHECK_ASSIGN_OR_RETURN(auto interpreter, Prepared(model, options));
  return std::unique_ptr<ArenaInterpreter>(
      new ArenaInterpreter(std::move(blocks), std::move(interpreter)));
}

ArenaInterpreter::ArenaInterpreter(std::unique_ptr<PlannedBlocks> blocks,
                                   std::unique_ptr<Interpreter> interpreter)
    : blocks_(std::move(blocks)), interpreter_(std::move(interpreter)) {}

ArenaInterpreter::~ArenaInterpreter() = default;

absl::StatusOr<std::vector<Array>> ArenaInterpreter::Run(const std::vector<Array>& inputs) {
  if (inputs.size() != interpreter_->inputs().size()) {
    return InvalidInput("the model takes ", interpreter_->inputs().size(), " inputs, not ",
                        inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    DELCHECK_RETURN_IF_ERROR(interpreter_->WriteTensor(interpreter_->inputs()[i], inputs[i]));
  }
  if (interpreter_->Invoke() != kTfLiteOk) return absl::AbortedError(interpreter_->last_error());
  std::vector<Array> outputs;
  for (const int output : interpreter_->outputs()) {
    DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter_->ReadTensor(output));
  }
  return outputs;
}

}  // namespace delcheck
