// Rounding to 16 bits by Eigen's codec. The fakes must not share the oracle's, or a fault in that
// would go unseen.
#pragma once

namespace delcheck::fake {

double RoundToHalf(double value);
double RoundToBFloat16(double value);

}  // namespace delcheck::fake
