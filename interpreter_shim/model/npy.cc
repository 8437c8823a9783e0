// A .npy file is a magic string, a version, a length, a header of that length, and the elements.
// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "interpreter_shim/model/npy.h"

#include <algorithm>
#include <array>
#include <codecvt>
#include <cstring>
#include <locale>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr size_t kDataAlignment = 64;

constexpr std::array<std::pair<TfLiteType, const char*>, 15> kTypeCodes = {{
    {kTfLiteBool, "b1"},
    {kTfLiteInt8, "i1"},
    {kTfLiteInt16, "i2"},
    {kTfLiteInt32, "i4"},
    {kTfLiteInt64, "i8"},
    {kTfLiteUInt8, "u1"},
    {kTfLiteUInt16, "u2"},
    {kTfLiteUInt32, "u4"},
    {kTfLiteUInt64, "u8"},
    {kTfLiteFloat16, "f2"},
    {kTfLiteBFloat16, "V2"},  // As NumPy saves an array of ml_dtypes.bfloat16.
    {kTfLiteFloat32, "f4"},
    {kTfLiteFloat64, "f8"},
    {kTfLiteComplex64, "c8"},
    {kTfLiteComplex128, "c16"},
}};

struct Header {
  TfLiteType type = kTfLiteNoType;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  int letters = 0;       // Of each string, which zeros fill up.
  int letter_bytes = 1;  // 4 for Unicode.
};

// Takes everything up to the elements off `file`, and returns the header's text.
absl::StatusOr<absl::string_view> ConsumeHeader(absl::string_view& file) {
  if (absl::StartsWith(file, "PK"))
    return InvalidInput("this is a .npz archive; save one array with numpy.save");
  if (!absl::ConsumePrefix(&file, kMagic)) return InvalidInput("not a .npy file");
  constexpr size_t kVersionBytes = 2;
  if (file.size() < kVersionBytes + sizeof(uint32_t))
    return InvalidInput("the .npy header is truncated");
  const int version = static_cast<uint8_t>(file[0]);
  if (version < 1 || version > 3) return InvalidInput("unknown .npy format version ", version);
  const size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, file.data() + kVersionBytes, length_bytes);
  file.remove_prefix(kVersionBytes + length_bytes);
  if (length > file.size()) return InvalidInput("the .npy header is truncated");
  const absl::string_view header = file.substr(0, length);
  file.remove_prefix(length);
  return header;
}

// The text between `start` and the next `end`.
std::optional<absl::string_view> Between(absl::string_view text, absl::string_view start,
                                         char end) {
  const size_t from = text.find(start);
  if (from == absl::string_view::npos) return std::nullopt;
  text.remove_prefix(from + start.size());
  if (!absl::StrContains(text, end)) return std::nullopt;
  return text.substr(0, text.find(end));
}

absl::StatusOr<Shape> ParseShape(absl::string_view sizes) {
  Shape shape;
  for (const absl::string_view size : absl::StrSplit(sizes, ',', absl::SkipEmpty())) {
    // Python 2 marks long integers with an L.
    if (!absl::SimpleAtoi(absl::StripSuffix(size, "L"), &shape.emplace_back()) ||
        shape.back() < 0) {
      return InvalidInput("the .npy header has a bad shape");
    }
  }
  if (shape.size() > kMaxRank || !IsPossibleSize(shape)) {
    return InvalidInput("the array has too many dimensions or elements");
  }
  return shape;
}

absl::StatusOr<Header> ParseHeader(absl::string_view literal) {
  std::string text;
  for (const char c : literal) {
    if (c != ' ') text += c == '"' ? '\'' : c;
  }
  if (absl::StrContains(text, "'descr':["))
    return InvalidInput("structured arrays are not supported");
  const std::optional<absl::string_view> dtype = Between(text, "'descr':'", '\'');
  const std::optional<absl::string_view> sizes = Between(text, "'shape':(", ')');
  Header header;
  header.fortran_order = absl::StrContains(text, "'fortran_order':True");
  if (!dtype || !sizes ||
      !(header.fortran_order || absl::StrContains(text, "'fortran_order':False"))) {
    return InvalidInput("the .npy header lacks descr, fortran_order or shape");
  }
  header.big_endian = absl::StartsWith(*dtype, ">");
  const absl::string_view code = absl::ClippedSubstr(*dtype, dtype->find_first_not_of("<>|="));
  for (const auto& [type, type_code] : kTypeCodes) {
    if (code == type_code) header.type = type;
  }
  if ((absl::StartsWith(code, "S") || absl::StartsWith(code, "U")) &&
      absl::SimpleAtoi(code.substr(1), &header.letters) && header.letters > 0) {
    header.type = kTfLiteString;
    header.letter_bytes = code.front() == 'U' ? sizeof(char32_t) : 1;
  }
  if (header.type == kTfLiteNoType) {
    return InvalidInput("the NumPy type '", absl::CHexEscape(dtype->substr(0, 16)),
                        "' is not supported");
  }
  DELCHECK_ASSIGN_OR_RETURN(header.shape, ParseShape(*sizes));
  return header;
}

void SwapByteOrder(Array& array) {
  const bool is_complex = array.type == kTfLiteComplex64 || array.type == kTfLiteComplex128;
  const int width = BitsPerElement(array.type) / (is_complex ? 16 : 8);
  for (auto number = array.bytes.begin(); number != array.bytes.end(); number += width)
    std::reverse(number, number + width);
}

Bytes FortranToRowMajor(const Array& array) {
  const size_t width = BitsPerElement(array.type) / 8;
  const std::vector<int64_t> strides = Strides(array.shape);
  Bytes ordered(array.bytes.size());
  for (size_t stored = 0; stored < array.bytes.size() / width; ++stored) {
    size_t position = 0;
    for (size_t axis = 0, rest = stored; axis < strides.size(); rest /= array.shape[axis++]) {
      position += rest % array.shape[axis] * strides[axis];
    }
    std::memcpy(&ordered[position * width], &array.bytes[stored * width], width);
  }
  return ordered;
}

absl::StatusOr<Array> ParseStrings(const Header& header, absl::string_view data) {
  const size_t width = size_t{1} * header.letters * header.letter_bytes;
  if (header.big_endian || header.fortran_order)
    return InvalidInput("strings must be little-endian and in C order");
  if (data.size() != width * ElementCount(header.shape))
    return InvalidInput("the file's size does not fit its strings");
  std::vector<std::string> strings;
  for (; !data.empty(); data.remove_prefix(width)) {
    std::string text(data.substr(0, width));
    if (header.letter_bytes > 1) {
      std::u32string letters(header.letters, 0);
      std::memcpy(letters.data(), text.data(), width);
      text = std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>("?").to_bytes(letters);
    }
    strings.push_back(text.substr(0, text.find_last_not_of('\0') + 1));
  }
  return Array{kTfLiteString, header.shape, PackStrings(strings)};
}

// With its type's code.
absl::StatusOr<std::pair<std::string, Bytes>> ElementsOf(const Array& array) {
  for (const auto& [type, code] : kTypeCodes) {
    if (type == array.type)
      return std::pair(absl::StrCat(BitsPerElement(type) == 8 ? "|" : "<", code), array.bytes);
  }
  const auto strings = StringsIn(Buffer(array.bytes), ElementCount(array.shape));
  if (array.type != kTfLiteString || !strings)
    return InvalidInput("NumPy has no type ", TypeName(array.type));
  size_t width = 1;
  for (const std::string& text : *strings) width = std::max(width, text.size());
  Bytes elements(width * strings->size());
  for (size_t i = 0; i < strings->size(); ++i)
    std::memcpy(&elements[i * width], (*strings)[i].data(), (*strings)[i].size());
  return std::pair(absl::StrCat("|S", width), std::move(elements));
}

}  // namespace

absl::StatusOr<Array> ParseNpy(const Bytes& file) {
  absl::string_view rest(reinterpret_cast<const char*>(file.data()), file.size());
  DELCHECK_ASSIGN_OR_RETURN(const absl::string_view literal, ConsumeHeader(rest));
  DELCHECK_ASSIGN_OR_RETURN(const Header header, ParseHeader(literal));
  if (header.type == kTfLiteString) return ParseStrings(header, rest);
  const size_t needed = ByteCount(header.type, ElementCount(header.shape));
  if (rest.size() != needed) {
    return InvalidInput("the file holds ", rest.size(), " bytes of data, but ",
                        TypeName(header.type), " ", ShapeText(header.shape), " takes ", needed);
  }
  Array array = {header.type, header.shape, Bytes(rest.begin(), rest.end())};
  if (header.big_endian) SwapByteOrder(array);
  if (header.fortran_order && needed > 0) array.bytes = FortranToRowMajor(array);
  return array;
}

absl::StatusOr<Array> ReadNpy(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path));
  absl::StatusOr<Array> array = ParseNpy(file);
  if (!array.ok()) return InvalidInput(path, ": ", array.status().message());
  return array;
}

absl::StatusOr<Bytes> SerializeNpy(const Array& array) {
  DELCHECK_ASSIGN_OR_RETURN(const auto elements, ElementsOf(array));
  std::string header =
      absl::StrCat("{'descr': '", elements.first, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(array.shape, ", "), array.shape.size() == 1 ? "," : "", "), }");
  Bytes file(kMagic.begin(), kMagic.end());
  const size_t unpadded = file.size() + 4 + header.size() + 1;  // With version, length and newline.
  header.append(kDataAlignment - unpadded % kDataAlignment, ' ').push_back('\n');
  for (const size_t byte : {size_t{1}, size_t{0}, header.size() % 256, header.size() / 256})
    file.push_back(byte);
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), elements.second.begin(), elements.second.end());
  return file;
}

}  // namespace delcheck
