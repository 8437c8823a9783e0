#include "interpreter_shim/runtime/tensor_table.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// The real runtime's promise to kernels, and the room that its table starts with.
constexpr int kKernelHeadroom = 16;
constexpr int kFirstCapacity = 128;

// All that the .tflite format asks of a constant's buffer.
constexpr size_t kConstantAlignment = 16;

// Far above any real graph, and far below where the count of rows would overflow.
constexpr int kMaxTensors = 16 * kMaxNodes;

// A constant's `allocation` is the C++ object that holds the model's file. Delegates read its kind,
// to learn whether there is a file descriptor behind it.
struct AllocationDecoy {
  const void* virtual_table = nullptr;
  const void* error_reporter = nullptr;
  int kind = 2;  // A buffer in memory.
  std::array<const void*, 8> room = {};
};
constexpr AllocationDecoy kAllocationDecoy;

template <typename T>
T* NewZeroed(size_t bytes = sizeof(T)) {
  void* block = std::calloc(1, std::max<size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  return static_cast<T*>(block);
}

void SetQuantization(TfLiteTensor& tensor, const Quantization& source, const Graph& graph) {
  tensor.params = {};
  if (source.empty()) return;
  if (source.block_size > 0) {
    auto* blocks = NewZeroed<TfLiteBlockwiseQuantization>();
    *blocks = {FindScalesTensor(graph.tensors, source), /*zero_point=*/-1, source.block_size, 0};
    tensor.quantization = {kTfLiteBlockwiseQuantization, blocks};
    return;
  }
  const size_t channels = source.scales.size();
  std::vector<int> zero_points(source.zero_points.begin(), source.zero_points.end());
  zero_points.resize(channels, zero_points.empty() ? 0 : zero_points[0]);

  auto* affine = NewZeroed<TfLiteAffineQuantization>();
  affine->scale = NewZeroed<TfLiteFloatArray>(sizeof(TfLiteFloatArray) + channels * sizeof(float));
  affine->scale->size = static_cast<int>(channels);
  std::copy(source.scales.begin(), source.scales.end(), affine->scale->data);
  affine->zero_point = MakeIntArray(zero_points).release();
  affine->quantized_dimension = source.dimension;
  tensor.quantization = {kTfLiteAffineQuantization, affine};
  if (channels == 1) tensor.params = {source.scales[0], zero_points[0]};
}

TfLiteSparsity* NewSparsity(const Sparsity& source) {
  auto* sparsity = NewZeroed<TfLiteSparsity>();
  sparsity->traversal_order = MakeIntArray(source.traversal_order).release();
  sparsity->block_map = MakeIntArray(source.block_map).release();
  sparsity->dim_metadata = NewZeroed<TfLiteDimensionMetadata>(source.dimensions.size() *
                                                              sizeof(TfLiteDimensionMetadata));
  for (const SparseDimension& dimension : source.dimensions) {
    TfLiteDimensionMetadata& level = sparsity->dim_metadata[sparsity->dim_metadata_size++];
    if (dimension.compressed) {
      level = {kTfLiteDimSparseCSR, 0, MakeIntArray(dimension.segments).release(),
               MakeIntArray(dimension.indices).release()};
    } else {
      level = {kTfLiteDimDense, dimension.dense_size, nullptr, nullptr};
    }
  }
  return sparsity;
}

bool IsResizable(TfLiteAllocationType type) {
  return type != kTfLiteMemNone && type != kTfLiteMmapRo && type != kTfLiteVariantObject;
}

}  // namespace

bool HasFixedElementSize(TfLiteType type) {
  return type != kTfLiteString && type != kTfLiteResource && type != kTfLiteVariant;
}

Array ContentsOf(const TfLiteTensor& tensor) {
  Array array = {tensor.type, ToVector(tensor.dims), {}};
  size_t bytes = tensor.bytes;
  // A constant's buffer may be longer than its shape needs.
  if (HasFixedElementSize(tensor.type)) {
    bytes = std::min(bytes, ByteCount(tensor.type, ElementCount(array.shape)));
  }
  if (bytes > 0) array.bytes.assign(tensor.data.uint8, tensor.data.uint8 + bytes);
  return array;
}

TensorTable::TensorTable(Host& host, TfLiteContext& context, int subgraph)
    : host_(host),
      context_(context),
      subgraph_(subgraph),
      rows_(host.allocator, {BlockUse::Kind::kTensorTable, subgraph}) {}

TensorTable::~TensorTable() {
  for (int i = 0; i < size(); ++i) FreeParts(rows_[i]);
}

bool TensorTable::AnyDynamic(absl::Span<const int> indices) const {
  return std::any_of(indices.begin(), indices.end(), [this](int index) {
    return contains(index) && rows_[index].allocation_type == kTfLiteDynamic;
  });
}

TfLiteStatus TensorTable::Add(int count, int* first) {
  if (first != nullptr) *first = size();
  if (count < 0 || count > kMaxTensors - size()) {
    return host_.Fail(absl::StrCat("cannot add ", count, " tensors"));
  }
  const bool strict = host_.options.strict;
  if (count > rows_.spare() || (strict && !in_kernel_ && count > 0)) {
    DELCHECK_RETURN_IF_FAILED(Move(strict ? count : std::max({count, size(), kFirstCapacity})));
  }
  for (int i = 0; i < count; ++i) rows_.Append().buffer_handle = kTfLiteNullBufferHandle;
  context_.tensors_size = size();
  return kTfLiteOk;
}

TfLiteStatus TensorTable::Describe(int index, const Tensor& source) {
  if (!IsPossibleSize(source.shape)) {
    return host_.Fail(absl::StrCat("no tensor can have the shape ", ShapeText(source.shape)));
  }
  TfLiteTensor& tensor = rows_[index];
  FreeParts(tensor);
  tensor.type = source.type;
  tensor.name = source.name.c_str();
  tensor.dims = MakeIntArray(source.shape).release();
  tensor.is_variable = source.is_variable;
  tensor.data.raw = nullptr;
  tensor.allocation = nullptr;
  SetQuantization(tensor, source.quantization, host_.model.graphs[subgraph_]);
  if (source.is_constant()) {
    if (source.sparsity) tensor.sparsity = NewSparsity(*source.sparsity);
    return LendConstant(tensor, source.data);
  }
  tensor.dims_signature = MakeIntArray(source.shape_signature).release();
  if (HasFixedElementSize(source.type)) {
    tensor.bytes = ByteCount(source.type, ElementCount(source.shape));
    tensor.allocation_type = source.is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
  } else {
    tensor.bytes = 0;
    tensor.allocation_type = kTfLiteDynamic;
  }
  return Hold(tensor, tensor.bytes);
}

TfLiteStatus TensorTable::EnterKernel(KernelStep step, bool is_ours) {
  // In the real runtime, any kernel's `prepare` may have used up the headroom.
  const bool strict = host_.options.strict;
  const bool preparing = step == KernelStep::kPrepare;
  // Ours keep no pointer, so one move does for a row of them.
  const bool in_row = std::exchange(follows_ours_, is_ours && preparing) && is_ours && preparing;
  if (rows_.spare() < kKernelHeadroom ||
      (strict && !in_row && (preparing || prepared_since_move_))) {
    DELCHECK_RETURN_IF_FAILED(Move(strict ? kKernelHeadroom : kKernelHeadroom + size()));
  }
  prepared_since_move_ = preparing;
  in_kernel_ = true;
  shape_changed_ = false;
  return kTfLiteOk;
}

TfLiteStatus TensorTable::Resize(TfLiteTensor& tensor, MallocPtr<TfLiteIntArray> dims) {
  const Shape shape = ToVector(dims.get());
  const bool same_shape = tensor.dims != nullptr && View(tensor.dims) == View(dims.get());
  // A kernel may hand back the tensor's own array, which the tensor then goes on owning.
  if (dims.get() == tensor.dims) dims.release();  // NOLINT(bugprone-unused-return-value)

  const bool sized = HasFixedElementSize(tensor.type);
  if (!IsPossibleSize(shape) || (sized && BitsPerElement(tensor.type) == 0)) {
    return host_.Fail(absl::StrCat("no ", TypeName(tensor.type), " tensor can have the shape ",
                                   ShapeText(shape)));
  }
  const size_t bytes = sized ? ByteCount(tensor.type, ElementCount(shape)) : tensor.bytes;
  const bool keeps_data = tensor.data.raw != nullptr && same_shape && bytes == tensor.bytes;
  if (!keeps_data) {
    if (!IsResizable(tensor.allocation_type)) {
      return host_.Fail("a constant, or a tensor without an allocation type, cannot be resized");
    }
    DELCHECK_RETURN_IF_FAILED(Hold(tensor, bytes));
    if (sized) DELCHECK_RETURN_IF_FAILED(ResizeHeapData(tensor, bytes));
    if (tensor.allocation_type == kTfLiteArenaRw ||
        tensor.allocation_type == kTfLiteArenaRwPersistent) {
      tensor.data.raw = nullptr;
    }
    tensor.bytes = bytes;
    shape_changed_ |= !same_shape;
  }
  if (dims != nullptr) ReplaceDims(tensor, std::move(dims));
  return kTfLiteOk;
}

void TensorTable::ReplaceDims(TfLiteTensor& tensor, MallocPtr<TfLiteIntArray> dims) {
  if (TfLiteIntArray* old = std::exchange(tensor.dims, dims.release())) {
    host_.allocator.ReleaseMalloced(old, IntArrayBytes(old->size),
                                    UseOf(BlockUse::Kind::kDims, tensor));
  }
}

void TensorTable::SetAllocationType(TfLiteTensor& tensor, TfLiteAllocationType type) {
  if (tensor.allocation_type == type) return;
  FreeHeapData(tensor);
  tensor.data.raw = nullptr;
  tensor.allocation_type = type;
}

void TensorTable::MakePersistent(TfLiteTensor& tensor) {
  if (HasHeapData(tensor) && tensor.data.raw != nullptr) {
    former_heap_data_[static_cast<int>(&tensor - rows_.data())].reset(tensor.data.raw);
  }
  tensor.allocation_type = kTfLiteArenaRwPersistent;
}

TfLiteStatus TensorTable::ResizeHeapData(TfLiteTensor& tensor, size_t bytes) {
  if (!HasHeapData(tensor)) return kTfLiteOk;
  if (tensor.data.raw == nullptr || bytes > tensor.bytes) {
    void* grown = std::malloc(bytes + kTensorSlackBytes);
    if (grown == nullptr) return host_.Fail(absl::StrCat("no room for ", bytes, " bytes"));
    FreeHeapData(tensor);
    tensor.data.data = grown;
  }
  tensor.bytes = bytes;
  return kTfLiteOk;
}

absl::Status TensorTable::Fill(TfLiteTensor& tensor, const Bytes& bytes) {
  DELCHECK_RETURN_IF_ERROR(host_.budget.CheckCopy(static_cast<int64_t>(bytes.size())));
  if (ResizeHeapData(tensor, bytes.size()) != kTfLiteOk || tensor.bytes != bytes.size() ||
      tensor.allocation_type == kTfLiteMmapRo || (tensor.data.raw == nullptr && !bytes.empty())) {
    return absl::FailedPreconditionError("a tensor has no room for its result");
  }
  std::copy(bytes.begin(), bytes.end(), tensor.data.uint8);
  return absl::OkStatus();
}

void TensorTable::FreeHeapData(TfLiteTensor& tensor) {
  if (!HasHeapData(tensor) || tensor.data.raw == nullptr) return;
  host_.allocator.ReleaseMalloced(std::exchange(tensor.data.raw, nullptr), tensor.bytes,
                                  UseOf(BlockUse::Kind::kDynamicData, tensor));
}

TfLiteStatus TensorTable::ResetVariables() {
  for (int i = 0; i < size(); ++i) {
    const TfLiteTensor& tensor = rows_[i];
    if (!tensor.is_variable || tensor.allocation_type != kTfLiteArenaRwPersistent) continue;
    if (tensor.bytes == 0) continue;
    if (tensor.data.raw == nullptr) {
      return host_.Fail(absl::StrCat("variable tensor ", i, " has no memory yet"));
    }
    const int zero = tensor.type == kTfLiteInt8 ? tensor.params.zero_point : 0;
    std::memset(tensor.data.raw, zero, tensor.bytes);
  }
  return kTfLiteOk;
}

BlockUse TensorTable::UseOf(BlockUse::Kind kind, const TfLiteTensor& tensor) const {
  // A kernel may resize a tensor of its own, which is in no table.
  const std::less<const TfLiteTensor*> before;
  const bool ours = !before(&tensor, rows_.data()) && before(&tensor, rows_.data() + size());
  return {kind, subgraph_, ours ? static_cast<int>(&tensor - rows_.data()) : -1};
}

// Only the model's tensors count. Those that a delegate adds are its own affair.
TfLiteStatus TensorTable::Hold(const TfLiteTensor& tensor, size_t bytes) {
  const std::vector<Tensor>& declared = host_.model.graphs[subgraph_].tensors;
  const int index = UseOf(BlockUse::Kind::kTensorData, tensor).index;
  if (index < 0 || index >= declared.size()) return kTfLiteOk;
  return host_.Report(host_.budget.Hold(&declared[index], bytes));
}

TfLiteStatus TensorTable::Move(int spare) {
  if (!rows_.Move(spare)) return host_.Fail("no room for the tensor table");
  context_.tensors = rows_.data();
  return kTfLiteOk;
}

TfLiteStatus TensorTable::LendConstant(TfLiteTensor& tensor, const Buffer& data) {
  // A mapped file is read-only as it is, and too large to copy.
  const bool in_place =
      data.file() != nullptr && reinterpret_cast<uintptr_t>(data.data()) % sizeof(float) == 0;
  Block& block = constants_[data];
  if (block == nullptr && !in_place) {
    block = AllocateBlock(host_.allocator, data.size(), kConstantAlignment,
                          UseOf(BlockUse::Kind::kConstant, tensor));
    if (block == nullptr) {
      return host_.Fail(absl::StrCat("no room for a constant of ", data.size(), " bytes"));
    }
    if (!data.empty()) std::memcpy(block.get(), data.data(), data.size());
    host_.allocator.Seal(block.get());
  }
  tensor.allocation_type = kTfLiteMmapRo;
  tensor.allocation = &kAllocationDecoy;
  tensor.data.data = in_place ? const_cast<uint8_t*>(data.data()) : static_cast<void*>(block.get());
  tensor.bytes = data.size();
  return kTfLiteOk;
}

void TensorTable::FreeParts(TfLiteTensor& tensor) {
  FreeHeapData(tensor);
  ReplaceDims(tensor, nullptr);
  FreeDescription(tensor);
}

}  // namespace delcheck
