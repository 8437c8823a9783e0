// Small conveniences over the runtime's C interface.
#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"

namespace example {

// What we need to know of a node. It is a copy, because the runtime's node table moves whenever a
// node is added, and holds tensor indices, because `context->tensors` moves too.
struct Node {
  int op = 0;
  int version = 0;
  std::vector<int> inputs;
  std::vector<int> outputs;
  const void* builtin_data = nullptr;  // Stays where it is for the interpreter's life.

  // Optional inputs may be -1, and trailing ones may be missing.
  bool HasInput(size_t i) const { return i < inputs.size() && inputs[i] != kTfLiteOptionalTensor; }

  template <typename Params>
  const Params& params() const {
    return *static_cast<const Params*>(builtin_data);
  }
};

// Works only inside the delegate's Prepare and a kernel's init.
inline std::optional<Node> GetNode(TfLiteContext* context, int index) {
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  if (context->GetNodeAndRegistration(context, index, &node, &registration) != kTfLiteOk) {
    return std::nullopt;
  }
  return Node{registration->builtin_code, registration->version, delcheck::ToVector(node->inputs),
              delcheck::ToVector(node->outputs), node->builtin_data};
}

// Only these keep their values. Other tensors may have data early on, but it can change.
inline bool IsConstant(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteMmapRo;
}

// Null unless the tensor has scales and zero points.
inline const TfLiteAffineQuantization* AffineQuantization(const TfLiteTensor& tensor) {
  if (tensor.quantization.type != kTfLiteAffineQuantization) return nullptr;
  return static_cast<const TfLiteAffineQuantization*>(tensor.quantization.params);
}

inline TfLiteStatus Fail(TfLiteContext* context, const char* reason) {
  context->ReportError(context, "example delegate: %s", reason);
  return kTfLiteError;
}

// The runtime is built without exceptions, so not even std::bad_alloc may leave a callback.
template <typename Callback>
TfLiteStatus WithoutExceptions(TfLiteContext* context, Callback callback) {
  try {
    return callback();
  } catch (const std::exception& error) {
    return Fail(context, error.what());
  }
}

}  // namespace example
