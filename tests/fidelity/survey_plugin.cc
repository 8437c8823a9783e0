// A delegate that claims nothing, and writes down every node and operand in full. Its one option,
// `flags`, is its TfLiteDelegate::flags. Temporaries are left out: the shim's kernels have none.
#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"
#include "interpreter_shim/model/option_table.h"
#include "tests/fidelity/tracer_config.h"

namespace delcheck {
namespace {

std::string& Trace() {
  static std::string trace;
  return trace;
}

template <typename... Parts>
void Log(const Parts&... parts) {
  absl::StrAppend(&Trace(), parts..., "\n");
}

std::string Text(const TfLiteIntArray* array) {
  return array == nullptr ? "null" : absl::StrCat("[", absl::StrJoin(ToVector(array), ","), "]");
}

std::string Text(const char* text) {
  return text == nullptr ? "null" : absl::StrCat("'", text, "'");
}

std::string Digest(const void* data, size_t bytes) {
  if (bytes == 0) return "empty";
  if (data == nullptr) return "null";
  const auto hash = std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
  return absl::StrCat(absl::Hex(static_cast<uint32_t>(hash)));
}

// For TfLiteIntArray and TfLiteFloatArray.
template <typename Array>
std::string Digest(const Array* array) {
  if (array == nullptr) return "null";
  return absl::StrCat(array->size, ":", Digest(array->data, array->size * sizeof(*array->data)));
}

std::string QuantizationText(const TfLiteTensor& tensor) {
  std::string text =
      absl::StrCat(" scale=", tensor.params.scale, " zero=", tensor.params.zero_point,
                   " quantization=", tensor.quantization.type);
  if (tensor.quantization.type != kTfLiteAffineQuantization) return text;
  const auto& affine = *static_cast<TfLiteAffineQuantization*>(tensor.quantization.params);
  return absl::StrCat(text, " scales=", Digest(affine.scale), " zeros=", Digest(affine.zero_point),
                      " dimension=", affine.quantized_dimension);
}

std::string SparsityText(const TfLiteSparsity* sparsity) {
  if (sparsity == nullptr) return "";
  std::string text = absl::StrCat(" order=", Text(sparsity->traversal_order),
                                  " block_map=", Text(sparsity->block_map));
  for (int i = 0; i < sparsity->dim_metadata_size; ++i) {
    const TfLiteDimensionMetadata& level = sparsity->dim_metadata[i];
    absl::StrAppend(&text, " level=", level.format, "/", level.dense_size, "/",
                    Digest(level.array_segments), "/", Digest(level.array_indices));
  }
  return text;
}

std::string DataText(const TfLiteTensor& tensor) {
  // A folded number may be rounded otherwise, but a folded shape is exact.
  const bool exact = tensor.allocation_type == kTfLiteMmapRo ||
                     (tensor.allocation_type == kTfLitePersistentRo && tensor.type == kTfLiteInt32);
  if (exact || tensor.bytes == 0) return Digest(tensor.data.data, tensor.bytes);
  return tensor.data.data != nullptr ? "set" : "null";
}

void LogTensor(const TfLiteTensor& tensor, int index) {
  Log("  tensor ", index, " name=", Text(tensor.name), " type=", tensor.type,
      " allocation=", tensor.allocation_type, " file=", tensor.allocation != nullptr,
      " dims=", Text(tensor.dims), " signature=", Text(tensor.dims_signature),
      " bytes=", tensor.bytes, " data=", DataText(tensor), " variable=", tensor.is_variable,
      QuantizationText(tensor), SparsityText(tensor.sparsity));
}

// Each pointer gives way to what it points at.
std::string OptionsText(const OptionLayout& layout, const char* options) {
  std::string bytes(options, layout.struct_size);
  std::string pointees;
  for (const OptionField& field : layout.fields) {
    if (field.kind != OptionKind::kString && field.kind != OptionKind::kFloatList) continue;
    const char* pointee = nullptr;
    int length = 0;
    std::memcpy(static_cast<void*>(&pointee), options + field.offset, sizeof(pointee));
    std::memcpy(&length, options + field.length_offset, sizeof(length));
    absl::StrAppend(&pointees, " ", field.name, "=",
                    field.kind == OptionKind::kString ? Text(pointee)
                                                      : Digest(pointee, length * sizeof(float)));
    std::fill_n(&bytes[field.offset], sizeof(pointee), '\0');
  }
  return absl::BytesToHexString(bytes) + pointees;
}

void LogNode(const TfLiteNode& node, const TfLiteRegistration& kernel) {
  const auto* options = static_cast<const char*>(node.builtin_data);
  const OptionLayout& layout = LayoutOf(static_cast<TfLiteBuiltinOperator>(kernel.builtin_code));
  Log("node code=", kernel.builtin_code, " version=", kernel.version,
      " name=", Text(kernel.custom_name), " in=", Text(node.inputs), " out=", Text(node.outputs),
      " intermediates=", Text(node.intermediates), " effect=", node.might_have_side_effect,
      " custom=", Digest(node.custom_initial_data, node.custom_initial_data_size),
      " options=", options == nullptr ? "null" : OptionsText(layout, options));
  // The only sign that a struct has grown.
  if (options != nullptr) Log(kRoomLine, malloc_usable_size(node.builtin_data));
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* /*delegate*/) {
  TfLiteIntArray* plan = nullptr;
  context->GetExecutionPlan(context, &plan);
  for (const int index : ToVector(plan)) {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* kernel = nullptr;
    context->GetNodeAndRegistration(context, index, &node, &kernel);
    LogNode(*node, *kernel);
    for (const TfLiteIntArray* operands : {node->inputs, node->outputs, node->intermediates}) {
      for (const int tensor : ToVector(operands)) {
        if (tensor != kTfLiteOptionalTensor) LogTensor(context->tensors[tensor], tensor);
      }
    }
  }
  return kTfLiteOk;
}

}  // namespace
}  // namespace delcheck

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* /*keys*/,
                                              const char* const* values, size_t count,
                                              void (* /*report_error*/)(const char*)) {
  auto* delegate = new TfLiteDelegate();
  delegate->Prepare = delcheck::Prepare;
  delegate->flags = count > 0 ? std::stoi(values[0]) : 0;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) { delete delegate; }

const char* delcheck_take_trace() {
  static std::string taken;
  taken = std::exchange(delcheck::Trace(), {});
  return taken.c_str();
}
