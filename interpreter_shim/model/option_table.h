// Where each option of each operator lives: in the C struct that a delegate sees, and in a .tflite
// file. Reading, writing, copying and describing options all follow this one table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/model/options.h"

namespace delcheck {

inline constexpr int kMaxOptionListLength = 8;

enum class OptionKind {  // In the struct; in the file.
  kFlag,                 // bool; a byte.
  kInt,                  // int; 32 bits.
  kSeed,                 // int; 64 bits.
  kFloat,                // float; 32 bits.
  kChoice,               // An enum; a byte that indexes the field's choices.
  kIntList,              // An inline array and a length; a vector.
  kFloatList,            // A pointer and a length; a vector.
  kString,               // A pointer; a string.
  kBytes,                // A pointer and a size_t; a vector.
};

struct OptionChoice {
  int value = 0;  // Of the C enum.
  std::string name;
};

// Indexed by the code that stands in a file.
using Choices = std::vector<OptionChoice>;

struct OptionField {
  const char* name = "";
  int slot = 0;  // The field's position in its flatbuffer table.
  OptionKind kind = OptionKind::kInt;
  size_t offset = 0;
  size_t length_offset = 0;  // For lists.
  int file_default = 0;      // What the struct holds if the file's table leaves the field out.
  int plain = 0;             // What it holds in PlainOptions.
  Choices choices;

  OptionField FileDefault(int value) const {
    OptionField field = *this;
    field.file_default = value;
    return field;
  }

  OptionField Plain(int value) const {
    OptionField field = *this;
    field.plain = value;
    return field;
  }
};

struct OptionLayout {
  std::vector<TfLiteBuiltinOperator> ops;
  uint8_t tag = 0;  // Tells a file's kinds of options table apart.
  size_t struct_size = 0;
  std::vector<OptionField> fields;

  // A file has two sets of tags, since the first ran out.
  bool is_in_second_set() const { return ops == std::vector{kTfLiteBuiltinStablehloComposite}; }
};

// Has a size of 0 and no fields for an operator whose `builtin_data` is null.
const OptionLayout& LayoutOf(TfLiteBuiltinOperator op);

// The element types. Files number them differently from TfLiteType.
const Choices& FileTypes();

std::optional<int8_t> FileCode(const Choices& choices, int value);

// Options field by field, for code that treats all operators alike. The member that the field's
// kind calls for is set. A double holds every int and float exactly.
struct OptionValue {
  double number = 0;
  std::vector<double> list;
  std::optional<std::string> text;  // Nothing for a null pointer, which a file leaves out.
};

// One value for each field of LayoutOf(op), in order.
std::vector<OptionValue> OptionValues(TfLiteBuiltinOperator op, const Options& options);
Options OptionsFromValues(TfLiteBuiltinOperator op, const std::vector<OptionValue>& values);

}  // namespace delcheck
