// Runs a reference kernel on the tensors of a live node.
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pieces.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/runtime/cpu_kernel.h"
#include "interpreter_shim/runtime/prepare_rules.h"
#include "interpreter_shim/runtime/subgraph_ports.h"

namespace delcheck {
namespace {

bool IsWide(TfLiteType type) { return type == kTfLiteInt64 || type == kTfLiteUInt64; }

// Whether each 64-bit integer of a dense tensor came through as a double unchanged.
bool LoadedExactly(const TfLiteTensor& tensor, const Operand& operand) {
  if (!IsWide(tensor.type) || IsQuantized(operand) || tensor.sparsity != nullptr) return true;
  const bool is_signed = tensor.type == kTfLiteInt64;
  for (size_t i = 0; i < operand.values.size(); ++i) {
    const double value = operand.values[i];
    if (value >= (is_signed ? 0x1p63 : 0x1p64)) return false;
    const uint64_t bits = is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value))
                                    : static_cast<uint64_t>(value);
    if (std::memcmp(&bits, tensor.data.raw + i * sizeof(bits), sizeof(bits)) != 0) return false;
  }
  return true;
}

absl::Status TooWide(const char* role, int tensor) {
  return absl::OutOfRangeError(
      absl::StrCat(role, " tensor ", tensor,
                   " has an integer beyond 2^53, which the reference kernels would round"));
}

// Of those that are decoded as they are loaded.
int64_t InputElements(const TensorTable& tensors, const TfLiteNode& node) {
  int64_t elements = 0;
  for (const int input : View(node.inputs)) {
    if (input == kTfLiteOptionalTensor) continue;
    const TfLiteTensor& tensor = tensors[input];
    const int64_t count = ElementCount(ToVector(tensor.dims));
    if (count <= kMostDecodedAtOnce || tensor.sparsity != nullptr || IsWide(tensor.type) ||
        !IsNumeric(tensor.type))
      elements += count;
  }
  return elements;
}

// The model's own bytes for a large constant, whose pages can be given back once they are read.
Buffer StoredIn(const Graph& source, int index, const Buffer& view) {
  const bool is_same = index < source.tensors.size() && source.tensors[index].data == view;
  return is_same ? source.tensors[index].data : view;
}

class ReferenceKernel : public CpuKernel {
 public:
  ReferenceKernel(const Kernel& kernel, const Node& source) : kernel_(kernel), source_(source) {}

  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    DELCHECK_RETURN_IF_FAILED(graph.host().Report(PrepareOutputs(graph, node)));
    return plan_ == OutputPlan::kDynamicOnceRun ? kTfLiteOutputShapeNotKnown : kTfLiteOk;
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    if (output_is_final_) return kTfLiteOk;
    if (plan_ == OutputPlan::kDynamicOnceRun) MakeDynamic({graph, View(node.outputs)});
    DELCHECK_RETURN_IF_FAILED(graph.host().Report(Run(graph, node)));
    output_is_final_ = plan_ == OutputPlan::kUnpackedOnce;
    if (output_is_final_) constants_.clear();
    return kTfLiteOk;
  }

 private:
  enum class Values { kOfShapeInputs, kOfAllInputs };

  // A call, and the operands that it points at.
  struct BoundCall : Call {
    std::vector<Operand> loaded;
  };

  struct DecodedConstant {
    const void* data = nullptr;
    Operand operand;
  };

  bool DecidesShape(int position) const {
    return absl::c_linear_search(kernel_.shape_inputs, position);
  }

  absl::Status PrepareOutputs(Subgraph& graph, TfLiteNode& node) {
    TensorTable& tensors = graph.tensors();
    DELCHECK_RETURN_IF_ERROR(CheckIndices(tensors, node));
    RewriteAsPrepared(kernel_.op, tensors, node);
    plan_ = PlanOutputs(kernel_, tensors, node);
    output_is_final_ = false;
    if (plan_ == OutputPlan::kDynamic) MakeDynamic({graph, View(node.outputs)});
    if (plan_ == OutputPlan::kDynamic || plan_ == OutputPlan::kDynamicOnceRun ||
        plan_ == OutputPlan::kAsDeclared) {
      return absl::OkStatus();
    }
    BoundCall call;
    DELCHECK_RETURN_IF_ERROR(Bind(graph, node, Values::kOfShapeInputs, call));
    if (plan_ == OutputPlan::kFolded && !IsSmallEnoughToFold(call)) plan_ = OutputPlan::kResized;
    for (const int output : View(node.outputs)) {
      if (plan_ == OutputPlan::kFolded)
        tensors.SetAllocationType(tensors[output], kTfLitePersistentRo);
      if (plan_ == OutputPlan::kUnpackedOnce) tensors.MakePersistent(tensors[output]);
    }
    DELCHECK_RETURN_IF_ERROR(ResizeOutputs(graph, node, call));
    if (plan_ != OutputPlan::kFolded) return absl::OkStatus();
    DELCHECK_RETURN_IF_ERROR(Run(graph, node));
    output_is_final_ = true;
    return absl::OkStatus();
  }

  static absl::Status CheckIndices(const TensorTable& tensors, const TfLiteNode& node) {
    const auto exists = [&](int tensor) { return tensors.contains(tensor); };
    const auto may_be_read = [&](int tensor) {
      return tensor == kTfLiteOptionalTensor || exists(tensor);
    };
    if (absl::c_all_of(View(node.inputs), may_be_read) &&
        absl::c_all_of(View(node.outputs), exists)) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError("an operand names a tensor that does not exist");
  }

  // Loads the operands and runs the shape rule. `prepare` pays for the node too, so that a model
  // which is too large is refused before any of it has run.
  absl::Status Bind(Subgraph& graph, const TfLiteNode& node, Values values, BoundCall& call) {
    const TensorTable& tensors = graph.tensors();
    Budget& budget = graph.host().budget;
    DELCHECK_RETURN_IF_ERROR(budget.CheckOperands(InputElements(tensors, node)));
    call.op = kernel_.op;
    call.options = Options::FromBuiltinData(kernel_.op, node.builtin_data);
    call.custom_name = source_.custom_name;
    call.custom_options = source_.custom_options;
    for (const int inner : View(node.intermediates)) {
      if (tensors.contains(inner)) call.intermediates.push_back(FormatOf(tensors[inner]));
    }
    call.loaded.resize(node.inputs->size);
    call.inputs.assign(node.inputs->size, nullptr);
    constants_.resize(node.inputs->size);
    for (int i = 0; i < node.inputs->size; ++i) {
      const int input = node.inputs->data[i];
      if (input == kTfLiteOptionalTensor) continue;
      const TfLiteTensor& tensor = tensors[input];
      const bool wanted = values == Values::kOfAllInputs
                              ? !ReadsOnlyShapes(kernel_.op)
                              : DecidesShape(i) && IsKnownInPrepare(tensor);
      if (wanted && (tensor.data.raw != nullptr || !DecidesShape(i))) {
        DELCHECK_ASSIGN_OR_RETURN(call.inputs[i], LoadValues(graph, input, i, call.loaded[i]));
      } else {
        call.loaded[i] =
            LoadOperand(FormatOf(tensor, &graph.context()), nullptr, IsKnownInPrepare(tensor));
        call.inputs[i] = &call.loaded[i];
      }
    }
    if (values == Values::kOfShapeInputs) StandInForBegin(call);
    for (const int output : View(node.outputs)) call.outputs.push_back(FormatOf(tensors[output]));
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    return budget.SpendOn(call);
  }

  // Where the ends of a STRIDED_SLICE are offsets, every begin gives the same shape. The first
  // element in the direction of the stride leaves the most room.
  static void StandInForBegin(BoundCall& call) {
    if (call.op != kTfLiteBuiltinStridedSlice) return;
    const Operand* begin = call.optional_input(1);
    const Operand* strides = call.optional_input(3);
    if (begin == nullptr || begin->is_constant || strides == nullptr) return;
    for (const double stride : strides->values)
      call.loaded[1].values.push_back(stride < 0 ? -1 : 0);
  }

  // Decodes a model's constant once, and any other tensor into `scratch`.
  absl::StatusOr<const Operand*> LoadValues(Subgraph& graph, int index, int position,
                                            Operand& scratch) {
    const TfLiteTensor& tensor = graph.tensors()[index];
    DecodedConstant& cached = constants_[position];
    const bool cacheable = tensor.allocation_type == kTfLiteMmapRo;
    if (cacheable && cached.data == tensor.data.data && cached.operand.type == tensor.type &&
        absl::MakeConstSpan(cached.operand.shape) == View(tensor.dims)) {
      return &cached.operand;
    }
    DELCHECK_ASSIGN_OR_RETURN(scratch, LoadLazily(tensor, &graph.context()));
    if (IsWide(tensor.type)) scratch = Decoded(std::move(scratch));
    if (scratch.stored != nullptr) scratch.stored = StoredIn(graph.source(), index, scratch.stored);
    // An index such as a slice's end may be "as far as possible", which survives rounding.
    if (!DecidesShape(position) && !LoadedExactly(tensor, scratch)) return TooWide("input", index);
    if (!cacheable || !graph.host().budget.TakeCacheRoom(scratch.values.size() * sizeof(double)))
      return &scratch;
    cached = {tensor.data.data, std::move(scratch)};
    return &cached.operand;
  }

  static absl::Status ResizeOutputs(Subgraph& graph, const TfLiteNode& node, const Call& call) {
    TensorTable& tensors = graph.tensors();
    for (int i = 0; i < node.outputs->size; ++i) {
      TfLiteTensor& output = tensors[node.outputs->data[i]];
      if (tensors.Resize(output, MakeIntArray(call.outputs[i].shape)) != kTfLiteOk) {
        return absl::InvalidArgumentError(graph.host().last_error);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Run(Subgraph& graph, const TfLiteNode& node) {
    TensorTable& tensors = graph.tensors();
    BoundCall call;
    DELCHECK_RETURN_IF_ERROR(CheckIndices(tensors, node));
    DELCHECK_RETURN_IF_ERROR(Bind(graph, node, Values::kOfAllInputs, call));
    if (tensors.AnyDynamic(View(node.outputs))) {
      DELCHECK_RETURN_IF_ERROR(ResizeOutputs(graph, node, call));
    }
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<Result> results, Compute(call));
    auto result = results.begin();
    for (int i = 0; i < node.outputs->size; ++i) {
      DELCHECK_RETURN_IF_ERROR(Store(*result++, call.outputs[i], tensors, node.outputs->data[i]));
    }
    for (const int position : kernel_.state_inputs) {
      if (const Operand* state = call.optional_input(position)) {
        DELCHECK_RETURN_IF_ERROR(Store(*result, *state, tensors, node.inputs->data[position]));
      }
      ++result;
    }
    return absl::OkStatus();
  }

  absl::Status Store(const Result& result, const TensorFormat& format, TensorTable& tensors,
                     int index) const {
    TfLiteTensor& tensor = tensors[index];
    if (format.type == kTfLiteString) return tensors.Fill(tensor, StoredBytes(result, format));
    if (result.values.empty()) return absl::OkStatus();
    // An operand has changed its shape since `prepare`, and the real kernel would write nonsense.
    if (tensor.data.raw == nullptr || tensor.allocation_type == kTfLiteMmapRo ||
        tensor.bytes != ByteCount(format.type, ElementCount(format.shape))) {
      return absl::FailedPreconditionError(absl::StrCat(
          "tensor ", index, " was not allocated for the shape ", ShapeText(format.shape)));
    }
    const bool may_round =
        IsWide(format.type) && !kernel_.moves_data && kernel_.op != kTfLiteBuiltinCast;
    const auto inexact = [](double value) { return std::abs(value) >= kFirstInexactInteger; };
    if (may_round && absl::c_any_of(result.values, inexact)) return TooWide("output", index);
    StoreResult(result, format, tensor.data.data);
    return absl::OkStatus();
  }

  const Kernel& kernel_;
  const Node& source_;
  std::vector<DecodedConstant> constants_;  // By operand position.
  OutputPlan plan_ = OutputPlan::kResized;
  bool output_is_final_ = false;  // Until the next `prepare`.
};

}  // namespace

std::unique_ptr<CpuKernel> MakeReferenceKernel(const Node& node) {
  const Kernel* kernel = KernelOf(node);
  return kernel != nullptr ? std::make_unique<ReferenceKernel>(*kernel, node) : nullptr;
}

}  // namespace delcheck
