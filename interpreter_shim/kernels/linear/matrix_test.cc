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

TEST(AddMatrixProduct, FromAboveIsNeverLowAndBarelyHighAtAnyScale) {
  Random random(2);
  for (const double scale : {1.0, 1e-17, 1e-30, 1e16, 1e30}) {
    const auto draw = [&](int rows, int columns) -> Matrix {
      return scale / 7 * Draw(rows, columns, random).cwiseAbs();
    };
    const Matrix input = draw(131, 300);
    const Matrix weights = draw(300, 37);
    const Matrix expected = input.lazyProduct(weights);
    Matrix sums = Matrix::Zero(131, 37);
    AddMatrixProduct({131, 300, 37, WeightLayout::kChannelsLast}, input.data(), weights.data(),
                     sums.data(), Summing::kFromAbove);
    const Matrix ratios = sums.cwiseQuotient(expected);
    EXPECT_GE(ratios.minCoeff(), 1 - 1e-13) << scale;
    EXPECT_LE(ratios.maxCoeff(), 1 + 0x1p-14) << scale;
  }
}

}  // namespace
}  // namespace delcheck
