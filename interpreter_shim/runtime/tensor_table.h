// One subgraph's tensors: the array behind context->tensors, and all that they own. Arena memory is
// not theirs; see arena.h.
#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/runtime/host.h"
#include "interpreter_shim/runtime/moving_table.h"

namespace delcheck {

// Not string, resource or variant, whose byte count does not follow from the shape.
bool HasFixedElementSize(TfLiteType type);

// A copy of the contents. The tensor has data, or no bytes.
Array ContentsOf(const TfLiteTensor& tensor);

class TensorTable {
 public:
  // Keeps `context.tensors` and `context.tensors_size` up to date.
  TensorTable(Host& host, TfLiteContext& context, int subgraph);
  TensorTable(const TensorTable&) = delete;
  TensorTable& operator=(const TensorTable&) = delete;
  ~TensorTable();

  int size() const { return rows_.size(); }
  bool contains(int index) const { return index >= 0 && index < size(); }
  TfLiteTensor& operator[](int index) const { return rows_[index]; }
  bool AnyDynamic(absl::Span<const int> indices) const;

  // Appends blank tensors. `first` may be null.
  TfLiteStatus Add(int count, int* first);

  // `source` outlives the table, because the tensor points at its name.
  TfLiteStatus Describe(int index, const Tensor& source);

  // Around a kernel's `prepare` or `invoke`, in which it may add 16 tensors and move nothing.
  enum class KernelStep { kPrepare, kInvoke };
  TfLiteStatus EnterKernel(KernelStep step, bool is_ours);
  void LeaveKernel() { in_kernel_ = false; }

  // What context->ResizeTensor does.
  TfLiteStatus Resize(TfLiteTensor& tensor, MallocPtr<TfLiteIntArray> dims);
  // Whether a shape has changed since the running kernel was entered.
  bool shape_changed() const { return shape_changed_; }

  // Nothing but the pointer changes.
  void ReplaceDims(TfLiteTensor& tensor, MallocPtr<TfLiteIntArray> dims);

  // The tensor loses its data, unless it has this type already.
  void SetAllocationType(TfLiteTensor& tensor, TfLiteAllocationType type);

  // Like the real kernels, this leaves the tensor its data until the arena next places it.
  void MakePersistent(TfLiteTensor& tensor);

  // Both do nothing unless the tensor is Dynamic or PersistentRo. Contents are not kept.
  TfLiteStatus ResizeHeapData(TfLiteTensor& tensor, size_t bytes);
  void FreeHeapData(TfLiteTensor& tensor);

  // Copies into a tensor that is as large, or on the heap.
  absl::Status Fill(TfLiteTensor& tensor, const Bytes& bytes);

  TfLiteStatus ResetVariables();

 private:
  BlockUse UseOf(BlockUse::Kind kind, const TfLiteTensor& tensor) const;
  TfLiteStatus Hold(const TfLiteTensor& tensor, size_t bytes);
  TfLiteStatus Move(int spare);
  TfLiteStatus LendConstant(TfLiteTensor& tensor, const Buffer& data);
  void FreeParts(TfLiteTensor& tensor);

  Host& host_;
  TfLiteContext& context_;
  int subgraph_;
  MovingTable<TfLiteTensor> rows_;
  std::map<Buffer, Block> constants_;                // Tensors that share a buffer share its copy.
  std::map<int, MallocPtr<char>> former_heap_data_;  // By tensor. See MakePersistent.
  bool in_kernel_ = false;
  bool prepared_since_move_ = true;
  bool follows_ours_ = false;  // The last kernel was one of our own, in `prepare`.
  bool shape_changed_ = false;
};

}  // namespace delcheck
