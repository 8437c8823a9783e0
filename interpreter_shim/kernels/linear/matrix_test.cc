#include "interpreter_shim/kernels/linear/matrix.h"

#include <tuple>

#include "Eigen/Core"
#include "base/random.h"
#include "gtest/gtest.h"

namespace delcheck {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Whole numbers, so that the order of the additions does not matter.
Matrix Draw(int rows, int columns, Random& random) {
  return Matrix::NullaryExpr(rows, columns, [&random] { return random.Int(-9, 9); });
}

TEST(AddMatrixProduct, AgreesWithEigenAcrossEveryTileAndPanelEdge) {
  Random random(1);
  for (const auto& [rows, depth, channels] :
       {std::tuple(1, 1, 1), {1, 513, 17}, {5, 256, 16}, {7, 257, 33}, {130, 3, 9}}) {
    const Matrix input = Draw(rows, depth, random);
    const Matrix weights = Draw(depth, channels, random);
    const Matrix transposed = weights.transpose();
    const Matrix start = Draw(rows, channels + 2, random);
    Matrix expected = start;
    expected.leftCols(channels) += input.lazyProduct(weights);

    for (const WeightLayout layout : {WeightLayout::kChannelsFirst, WeightLayout::kChannelsLast}) {
      Matrix sums = start;
      AddMatrixProduct({rows, depth, channels, layout, channels + 2}, input.data(),
                       (layout == WeightLayout::kChannelsLast ? weights : transposed).data(),
                       sums.data());
      EXPECT_TRUE(sums == expected) << rows << " x " << depth << " x " << channels;
    }
  }
}

}  // namespace
}  // namespace delcheck
