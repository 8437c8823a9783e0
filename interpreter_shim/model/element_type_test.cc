#include "interpreter_shim/model/element_type.h"

#include <cmath>
#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Decode(TfLiteType type, uint16_t bits) { return ToNumbers(type, &bits, 1)[0]; }

TEST(ElementType, NamesReadBack) {
  EXPECT_EQ(TypeName(kTfLiteUInt8), "uint8");
  EXPECT_EQ(TypeName(kTfLiteBFloat16), "bfloat16");
  EXPECT_EQ(ParseTypeName("Float32"), kTfLiteFloat32);
  EXPECT_EQ(ParseTypeName("float"), std::nullopt);
  for (int type = kTfLiteFloat32; type <= kTfLiteFloat8E5M2; ++type) {
    EXPECT_EQ(ParseTypeName(TypeName(static_cast<TfLiteType>(type))), type);
  }
}

TEST(ElementType, JunkInATypeFieldIsHarmless) {
  const auto junk = static_cast<TfLiteType>(-7);
  EXPECT_EQ(TypeName(junk), "type_-7");
  EXPECT_EQ(ByteCount(junk, 5), 0);
  EXPECT_FALSE(IsNumeric(junk));
}

TEST(ElementType, Ranges) {
  EXPECT_EQ(RangeOf(kTfLiteFloat16).highest, 65504);
  EXPECT_EQ(RangeOf(kTfLiteBFloat16).highest, 0x1.fep127);
  EXPECT_EQ(RangeOf(kTfLiteInt4).lowest, -8);
  EXPECT_EQ(RangeOf(kTfLiteUInt4).highest, 15);
  EXPECT_EQ(RangeOf(kTfLiteInt2).highest, 1);
}

TEST(ElementType, IntegersRoundAwayFromZeroAndSaturate) {
  EXPECT_THAT(ToNumbers(MakeArray(kTfLiteInt8, {7},
                                  {0.5, -0.5, 2.5, 0.49999999999999994, 127.5, -kInfinity, NAN})),
              ElementsAre(1, -1, 3, 0, 127, -128, 0));
  EXPECT_THAT(MakeArray(kTfLiteUInt8, {3}, {-1, 254.5, 1e30}).bytes, ElementsAre(0, 255, 255));
  EXPECT_THAT(MakeArray(kTfLiteInt64, {}, {1e30}).bytes,
              ElementsAre(0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f));
}

TEST(ElementType, NarrowTypesArePackedFromTheLowBits) {
  const Array int4 = MakeArray(kTfLiteInt4, {3}, {-8, 7, -1});
  EXPECT_THAT(int4.bytes, ElementsAre(0x78, 0x0f));
  EXPECT_THAT(ToNumbers(int4), ElementsAre(-8, 7, -1));
  EXPECT_THAT(ToNumbers({kTfLiteUInt4, {2}, {0xf8}}), ElementsAre(8, 15));
  EXPECT_THAT(ToNumbers({kTfLiteInt2, {4}, {0b11'10'01'00}}), ElementsAre(0, 1, -2, -1));
}

TEST(ElementType, ShortFloatLandmarks) {
  EXPECT_EQ(Decode(kTfLiteFloat16, 0x3c00), 1);
  EXPECT_EQ(Decode(kTfLiteFloat16, 0xc500), -5);
  EXPECT_EQ(Decode(kTfLiteFloat16, 0x0001), 0x1p-24);
  EXPECT_EQ(Decode(kTfLiteBFloat16, 0x4049), 3.140625);
  EXPECT_EQ(RoundToType(kTfLiteFloat16, 65519.99), 65504);
  EXPECT_EQ(RoundToType(kTfLiteFloat16, 65520), kInfinity);
  EXPECT_EQ(RoundToType(kTfLiteFloat16, -1e300), -kInfinity);
  EXPECT_TRUE(std::isnan(RoundToType(kTfLiteFloat16, NAN)));
  EXPECT_TRUE(std::signbit(RoundToType(kTfLiteFloat16, -1e-30)));
}

// One double step beside a tie is where rounding through float goes wrong.
TEST(ElementType, EveryShortFloatRoundsOnceToNearestEven) {
  for (const TfLiteType type : {kTfLiteFloat16, kTfLiteBFloat16}) {
    for (uint16_t bits = 0; Decode(type, bits) < RangeOf(type).highest; ++bits) {
      const double below = Decode(type, bits);
      const double above = Decode(type, bits + 1);
      const double tie = (below + above) / 2;
      ASSERT_EQ(RoundToType(type, below), below);
      ASSERT_EQ(RoundToType(type, std::nextafter(tie, 0)), below);
      ASSERT_EQ(RoundToType(type, tie), bits % 2 == 0 ? below : above);
      ASSERT_EQ(RoundToType(type, std::nextafter(tie, kInfinity)), above);
    }
  }
}

}  // namespace
}  // namespace delcheck
