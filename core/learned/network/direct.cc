#include "core/learned/network/direct.h"

#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr double kRidge = 1e-14;

}  // namespace

DirectFit::DirectFit(const Examples& examples, const std::function<void(double)>& progress)
    : examples_(examples),
      factors_(LeastSquares::factorise(examples.inputs.transpose(),
                                       kRidge * examples.inputs.rowwise().norm(), progress)) {}

Matrix DirectFit::optimum() const {
  return factors_.solve(examples_.outputs.transpose()).transpose();
}

// The inputs are Rᵀ Qᵀ, and Q does not change the left singular vectors.
Matrix DirectFit::output_directions(const Matrix& matrix) const {
  const Matrix triangle = factors_.triangle.triangularView<Eigen::Upper>();
  return decompose(outer_product(matrix, triangle)).left;
}

}  // namespace dtn
