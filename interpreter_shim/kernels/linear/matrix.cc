#include "interpreter_shim/kernels/linear/matrix.h"

#include <Eigen/Core>

namespace delcheck {

void AddMatrixProduct(const MatrixProduct& product, const double* input, const double* weights,
                      double* sums) {
  if (product.rows == 0 || product.depth == 0 || product.channels == 0) return;
  // Eigen is column-major, so it sees each matrix transposed, and the factors swap places.
  using Factor = Eigen::Map<const Eigen::MatrixXd>;
  Eigen::Map<Eigen::MatrixXd, Eigen::Unaligned, Eigen::OuterStride<>> result(
      sums, product.channels, product.rows, Eigen::OuterStride<>(product.sums_stride));
  const Factor columns(input, product.depth, product.rows);
  if (product.layout == WeightLayout::kChannelsFirst) {
    result.noalias() += Factor(weights, product.depth, product.channels).transpose() * columns;
  } else {
    result.noalias() += Factor(weights, product.channels, product.depth) * columns;
  }
}

void AddElementwiseProducts(int64_t count, const double* a, const double* b, double* sums) {
  using Factor = Eigen::Map<const Eigen::ArrayXd>;
  Eigen::Map<Eigen::ArrayXd>(sums, count) += Factor(a, count) * Factor(b, count);
}

}  // namespace delcheck
