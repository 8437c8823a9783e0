#include "Eigen/Core"
#include "base/random.h"
#include "gtest/gtest.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// From a float32, which Eigen rounds once too.
TEST(ShortFloats, RoundAsEigensDo) {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const float value = std::ldexp(static_cast<float>(random.Int(-8191, 8191)), random.Int(-40, 5));
    ASSERT_EQ(RoundToType(kTfLiteFloat16, value), static_cast<float>(Eigen::half(value))) << value;
    ASSERT_EQ(RoundToType(kTfLiteBFloat16, value), static_cast<float>(Eigen::bfloat16(value)))
        << value;
  }
}

}  // namespace
}  // namespace delcheck
