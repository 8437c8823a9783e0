// What LiteRT 2 gives an accelerator beside the classic context: a table of the runtime's
// functions, and for each interpreter the device buffers of its tensors.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "harness/host/litert_api.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck::litert {

// Version 1.1 of LiteRtRuntimeContext. Call LoadRuntime first.
void* RuntimeTable();

// Tensors keep their own memory, so an accelerator copies between that and its buffers.
class BufferContext : public TfLiteExternalContext {
 public:
  // It may outlive the interpreter, whose kernels can use it as they are freed.
  BufferContext(Handle environment, Interpreter& interpreter);

 private:
  friend void* RuntimeTable();

  using Owned = std::unique_ptr<void, void (*)(void*)>;
  struct Entry {
    Owned requirements{nullptr, nullptr};
    Owned buffer{nullptr, nullptr};
  };

  // Null for what is no tensor of the interpreter.
  Entry* EntryOf(const TfLiteTensor* tensor);

  static Status GetBuffer(BufferContext* self, const TfLiteTensor* tensor, Handle* buffer);
  static Status CreateBuffer(BufferContext* self, const TfLiteTensor* tensor, Handle* buffer);
  static Status SetBuffer(BufferContext* self, const TfLiteTensor* tensor, Handle buffer);
  static Status DropBuffer(BufferContext* self, const TfLiteTensor* tensor);
  static Status SetRequirements(BufferContext* self, const TfLiteTensor* tensor, Handle given);
  static Status GetEnvironment(BufferContext* self, Handle* environment);

  Handle environment_;
  std::vector<TfLiteContext*> subgraphs_;
  std::map<std::pair<TfLiteContext*, ptrdiff_t>, Entry> entries_;  // By index: tensors move.
};

}  // namespace delcheck::litert
