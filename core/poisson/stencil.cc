#include "core/poisson/stencil.h"

namespace dtn {
namespace {

// It picks a small polynomial among the many that have the same Laplacian on the domain.
constexpr double kRidge = 1e-13;

}  // namespace

Stencil::Stencil(std::vector<Point> fitted_points, std::vector<Point> check_points,
                 int highest_degree, double aspect)
    : fitted(std::move(fitted_points)),
      checks(std::move(check_points)),
      degree(highest_degree),
      check_rows(laplacian_rows(checks, degree, aspect)) {
  if (fitted.empty()) return;
  Matrix rows = laplacian_rows(fitted, degree, aspect);
  const double size = std::sqrt(static_cast<double>(fitted.size())) * std::max(aspect, 1 / aspect);
  // A term of degree n has a Laplacian of about n⁴, and there are about n² / 2 terms up to it.
  const Vector ridge =
      kRidge * size *
      Vector::LinSpaced(rows.cols(), 2, static_cast<double>(rows.cols()) + 1).cwiseAbs2();
  factors = LeastSquares::factorise(std::move(rows), ridge);
}

std::size_t Stencil::bytes() const {
  return factors.bytes() + bytes_of(check_rows) +
         (2 * fitted.size() + checks.size()) * sizeof(Point);
}

}  // namespace dtn
