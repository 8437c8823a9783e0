#include "simple_delegate/short_floats.h"

#include "Eigen/Core"

namespace delcheck::fake {

double RoundToHalf(double value) {
  return static_cast<float>(Eigen::half(static_cast<float>(value)));
}

double RoundToBFloat16(double value) {
  return static_cast<float>(Eigen::bfloat16(static_cast<float>(value)));
}

}  // namespace delcheck::fake
