#include "interpreter_shim/model/element_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "absl/base/casts.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

constexpr double PowerOfTwo(int exponent) {
  double power = 1;
  for (int i = 0; i < exponent; ++i) power *= 2;
  for (int i = 0; i > exponent; --i) power /= 2;
  return power;
}

// A codec converts one element between its `Stored` form, `kBits` wide, and a double.

template <typename T>
struct NativeFloat {
  using Stored = T;
  static constexpr int kBits = 8 * sizeof(T);
  static constexpr Range kRange = {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};

  static double Decode(T stored) { return stored; }
  static T Encode(double value) { return static_cast<T>(value); }
};

// A 16-bit IEEE float. It rounds straight from double: going through float would round twice.
template <int kFractionBits>
struct ShortFloat {
  using Stored = uint16_t;
  static constexpr int kBits = 16;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr uint16_t kSign = 0x8000;
  static constexpr uint16_t kInfinity = (2 * kBias + 1) << kFractionBits;
  static constexpr uint16_t kQuietNan = kInfinity | (1 << (kFractionBits - 1));
  static constexpr double kSmallestNormal = PowerOfTwo(1 - kBias);
  static constexpr double kSubnormalStep = PowerOfTwo(1 - kBias - kFractionBits);
  static constexpr double kHighest = (2 - PowerOfTwo(-kFractionBits)) * PowerOfTwo(kBias);
  static constexpr Range kRange = {-kHighest, kHighest};

  // A double has 52 fraction bits and an exponent bias of 1023.
  static constexpr int kExtraBits = 52 - kFractionBits;
  static constexpr uint64_t kRebias = uint64_t{1023 - kBias} << 52;

  static double Decode(uint16_t stored) {
    const double magnitude = DecodeMagnitude(stored & (kSign - 1));
    return (stored & kSign) != 0 ? -magnitude : magnitude;
  }

  static uint16_t Encode(double value) {
    return (std::signbit(value) ? kSign : 0) | EncodeMagnitude(std::fabs(value));
  }

  static double DecodeMagnitude(uint16_t stored) {
    if (stored > kInfinity) return std::numeric_limits<double>::quiet_NaN();
    if (stored == kInfinity) return std::numeric_limits<double>::infinity();
    if (stored < (1 << kFractionBits)) return stored * kSubnormalStep;
    return absl::bit_cast<double>((uint64_t{stored} << kExtraBits) + kRebias);
  }

  static uint16_t EncodeMagnitude(double magnitude) {
    if (std::isnan(magnitude)) return kQuietNan;
    if (magnitude < kSmallestNormal) {
      return static_cast<uint16_t>(std::rint(magnitude / kSubnormalStep));
    }
    // Just under half a step, plus the last kept bit, rounds ties to even. A carry out of the
    // fraction raises the exponent, as it should.
    uint64_t bits = absl::bit_cast<uint64_t>(magnitude) - kRebias;
    bits += (uint64_t{1} << (kExtraBits - 1)) - 1 + ((bits >> kExtraBits) & 1);
    return static_cast<uint16_t>(std::min<uint64_t>(bits >> kExtraBits, kInfinity));
  }
};

template <typename T, int kWidth = 8 * sizeof(T)>
struct Integer {
  using Stored = T;
  static constexpr int kBits = kWidth;
  static constexpr T kHighest = std::numeric_limits<T>::max() >> (8 * sizeof(T) - kBits);
  static constexpr T kLowest = std::numeric_limits<T>::is_signed ? -kHighest - 1 : 0;
  static constexpr Range kRange = {static_cast<double>(kLowest), static_cast<double>(kHighest)};

  static double Decode(T stored) { return static_cast<double>(stored); }

  static T Encode(double value) {
    const double whole =
        RoundHalfAway(Clamp(std::isnan(value) ? 0 : value, kRange.lowest, kRange.highest));
    // As a double, the highest 64-bit integer is rounded up and out of range.
    return kBits == 64 && whole == kRange.highest ? kHighest : static_cast<T>(whole);
  }
};

struct Boolean {
  using Stored = uint8_t;
  static constexpr int kBits = 8;
  static constexpr Range kRange = {0, 1};

  static double Decode(uint8_t stored) { return stored != 0 ? 1 : 0; }
  static uint8_t Encode(double value) { return value != 0 ? 1 : 0; }
};

// A stored element at any address, in memory of any type.
template <typename T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  T value;
};

// Elements narrower than a byte fill it from the low bits up.
template <typename Codec>
std::vector<double> DecodeAll(const uint8_t* data, int64_t count) {
  using Stored = typename Codec::Stored;
  return Tabulate(count, [data](int64_t i) {
    if constexpr (Codec::kBits < 8) {
      // Up to the top of the byte and down again, which extends the sign.
      constexpr int kSpare = 8 - Codec::kBits;
      const int64_t bit = i * Codec::kBits;
      return Codec::Decode(static_cast<Stored>(data[bit / 8] << (kSpare - bit % 8)) >> kSpare);
    } else {
      return Codec::Decode(reinterpret_cast<const Unaligned<Stored>*>(data)[i].value);
    }
  });
}

template <typename Codec>
void EncodeAll(const double* numbers, size_t count, uint8_t* data) {
  if constexpr (Codec::kBits < 8) {
    for (size_t i = 0, bit = 0; i < count; ++i, bit += Codec::kBits) {
      if (bit % 8 == 0) data[bit / 8] = 0;
      data[bit / 8] |= (Codec::Encode(numbers[i]) & ((1 << Codec::kBits) - 1)) << (bit % 8);
    }
  } else {
    auto* stored = reinterpret_cast<Unaligned<typename Codec::Stored>*>(data);
    ForEachIndex(0, count, [=](int64_t i) { stored[i].value = Codec::Encode(numbers[i]); });
  }
}

template <typename Codec>
double Round(double value) {
  return Codec::Decode(Codec::Encode(value));
}

enum class Family { kOther, kFloat, kInteger, kBool };

struct TypeFacts {
  const char* name = nullptr;
  int bits = 0;
  Family family = Family::kOther;
  Range range = {};
  double (*round)(double) = nullptr;
  std::vector<double> (*decode)(const uint8_t*, int64_t) = nullptr;
  void (*encode)(const double*, size_t, uint8_t*) = nullptr;
};

template <typename Codec>
constexpr TypeFacts Numeric(const char* name, Family family) {
  return {name,         Codec::kBits,     family,          Codec::kRange,
          Round<Codec>, DecodeAll<Codec>, EncodeAll<Codec>};
}

// Indexed by TfLiteType.
constexpr std::array<TypeFacts, kTfLiteFloat8E5M2 + 1> kTypes = {{
    {"notype"},
    Numeric<NativeFloat<float>>("float32", Family::kFloat),
    Numeric<Integer<int32_t>>("int32", Family::kInteger),
    Numeric<Integer<uint8_t>>("uint8", Family::kInteger),
    Numeric<Integer<int64_t>>("int64", Family::kInteger),
    {"string"},
    Numeric<Boolean>("bool", Family::kBool),
    Numeric<Integer<int16_t>>("int16", Family::kInteger),
    {"complex64", 64},
    Numeric<Integer<int8_t>>("int8", Family::kInteger),
    Numeric<ShortFloat<10>>("float16", Family::kFloat),
    Numeric<NativeFloat<double>>("float64", Family::kFloat),
    {"complex128", 128},
    Numeric<Integer<uint64_t>>("uint64", Family::kInteger),
    {"resource"},
    {"variant"},
    Numeric<Integer<uint32_t>>("uint32", Family::kInteger),
    Numeric<Integer<uint16_t>>("uint16", Family::kInteger),
    Numeric<Integer<int8_t, 4>>("int4", Family::kInteger),
    Numeric<ShortFloat<7>>("bfloat16", Family::kFloat),
    Numeric<Integer<int8_t, 2>>("int2", Family::kInteger),
    Numeric<Integer<uint8_t, 4>>("uint4", Family::kInteger),
    {"float8_e4m3fn", 8},
    {"float8_e5m2", 8},
}};

// A delegate may leave any number in a tensor's type field.
bool IsKnown(TfLiteType type) { return static_cast<size_t>(type) < kTypes.size(); }

const TypeFacts& FactsOf(TfLiteType type) { return kTypes[IsKnown(type) ? type : kTfLiteNoType]; }

}  // namespace

std::string TypeName(TfLiteType type) {
  return IsKnown(type) ? kTypes[type].name : absl::StrCat("type_", static_cast<int>(type));
}

std::optional<TfLiteType> ParseTypeName(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (size_t type = kTfLiteFloat32; type < kTypes.size(); ++type) {
    if (lower == kTypes[type].name) return static_cast<TfLiteType>(type);
  }
  return std::nullopt;
}

int BitsPerElement(TfLiteType type) { return FactsOf(type).bits; }

size_t ByteCount(TfLiteType type, int64_t elements) {
  return (static_cast<size_t>(elements) * BitsPerElement(type) + 7) / 8;
}

bool IsFloat(TfLiteType type) { return FactsOf(type).family == Family::kFloat; }
bool IsInteger(TfLiteType type) { return FactsOf(type).family == Family::kInteger; }
bool IsNumeric(TfLiteType type) { return FactsOf(type).family != Family::kOther; }

Range RangeOf(TfLiteType type) { return FactsOf(type).range; }

double RoundToType(TfLiteType type, double value) {
  return IsNumeric(type) ? FactsOf(type).round(value) : value;
}

std::vector<double> ToNumbers(TfLiteType type, const void* data, int64_t count) {
  if (!IsNumeric(type)) return std::vector<double>(count);
  return FactsOf(type).decode(static_cast<const uint8_t*>(data), count);
}

void FromNumbers(TfLiteType type, const std::vector<double>& numbers, void* data) {
  if (IsNumeric(type)) {
    FactsOf(type).encode(numbers.data(), numbers.size(), static_cast<uint8_t*>(data));
  }
}

}  // namespace delcheck
