// An operator's options, held as the C struct that a delegate finds in `builtin_data`.
#pragma once

#include <array>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/builtin_params.h"

namespace delcheck {

class Options {
 public:
  // All zero, which is what the runtime hands out for a node without an options table.
  Options() = default;

  // From one of the TfLite...Params structs that holds no pointer.
  template <typename Params,
            typename = std::enable_if_t<std::is_trivial_v<Params> && std::is_class_v<Params>>>
  Options(const Params& params) {  // NOLINT(google-explicit-constructor)
    static_assert(sizeof(Params) <= kCapacity);
    std::memcpy(bytes_.data(), &params, sizeof(Params));
  }

  // Copies what `params` points at.
  Options(const TfLiteVarHandleParams& params);  // NOLINT(google-explicit-constructor)

  // A composite's. `attributes` is a FlexBuffers map.
  static Options OfComposite(const std::string& name, int decomposition,
                             const std::string& attributes, int version = 0);

  // Copies a node's `builtin_data`, which may be null.
  static Options FromBuiltinData(TfLiteBuiltinOperator op, const void* builtin_data);

  // Pointer fields read as null or as empty here; see strings().
  template <typename Params>
  Params As() const {
    static_assert(sizeof(Params) <= kCapacity);
    Params params;
    std::memcpy(&params, bytes_.data(), sizeof(Params));
    return params;
  }

  // What the struct's pointer fields point at, in field order.
  const std::vector<std::string>& strings() const { return strings_; }

  // A block from malloc for `builtin_data`, or null where the runtime gives the operator none.
  // Zeros follow the struct. Its pointer fields point into this object, or are null.
  void* NewBuiltinData(TfLiteBuiltinOperator op) const;

 private:
  static constexpr size_t kCapacity = 40;

  std::array<unsigned char, kCapacity> bytes_{};
  std::vector<std::string> strings_;
};

// The options that change nothing: stride and dilation 1, VALID padding, no activation, beta 1.
Options PlainOptions(TfLiteBuiltinOperator op);

struct OptionText {
  std::string name;   // "stride_w"
  std::string value;  // "2", "same", "relu6"; never holds '/', ',', '=' or a space.
};

// The fields that differ from PlainOptions(op), in a fixed order.
std::vector<OptionText> DescribeOptions(TfLiteBuiltinOperator op, const Options& options);

// `options`, with the field called `name` as in PlainOptions(op).
Options WithPlainField(TfLiteBuiltinOperator op, const Options& options, const std::string& name);

}  // namespace delcheck
