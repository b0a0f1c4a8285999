#include "core/imaging/dbar_equation.h"

#include "core/checkpoint.h"
#include "core/geometry/point.h"

namespace dtn {
namespace {

constexpr int kMostSweeps = 40;
constexpr double kResidual = 2e-3;
constexpr Index kPointsAtOnce = 128;

}  // namespace

DbarEquation::DbarEquation(const ComplexVector& frequencies, double spacing,
                           const ComplexVector& points) {
  const ComplexVector& k = frequencies;
  const double weight = spacing * spacing / (4 * kPi * kPi);
  const auto kernel = [&](Complex gap) { return weight * std::conj(gap) / std::norm(gap); };
  cauchy_ = ComplexMatrix::NullaryExpr(
      k.size(), k.size(), [&](Index i, Index j) { return i == j ? 0 : kernel(k[i] - k[j]); });
  at_zero_ = (-k).unaryExpr(kernel);
  phases_ = ComplexMatrix::NullaryExpr(k.size(), points.size(), [&](Index j, Index i) {
    return std::polar(1 / std::norm(k[j]), -2 * (k[j] * points[i]).real()) * k[j];
  });
}

// The operator is linear over the reals only, and nearly the identity plus a skew one. So conjugate
// residuals, with real steps and one earlier direction, are close to the best.
std::optional<Vector> DbarEquation::conductivities(const ComplexVector& transform) const {
  const Index count = transform.size();
  const auto dots = [](const ComplexMatrix& a, const ComplexMatrix& b) -> Eigen::ArrayXd {
    return (a.real().cwiseProduct(b.real()) + a.imag().cwiseProduct(b.imag())).colwise().sum();
  };
  Vector result(phases_.cols());
  for (Index first = 0; first < result.size(); first += kPointsAtOnce) {
    checkpoint();
    const Index points = std::min(kPointsAtOnce, result.size() - first);
    const ComplexMatrix weights = transform.asDiagonal() * phases_.block(0, first, count, points);
    const auto apply = [&](const ComplexMatrix& mu) -> ComplexMatrix {
      return mu - complex_product(cauchy_.topLeftCorner(count, count),
                                  weights.cwiseProduct(mu.conjugate()));
    };
    ComplexMatrix mu = ComplexMatrix::Ones(count, points);
    ComplexMatrix residual = mu - apply(mu);
    ComplexMatrix direction = ComplexMatrix::Zero(count, points);
    ComplexMatrix response = direction;
    const double allowed = kResidual * kResidual * static_cast<double>(count);
    for (int sweep = 0; !(dots(residual, residual) <= allowed).all(); ++sweep) {
      if (sweep == kMostSweeps) return std::nullopt;
      const ComplexMatrix next = apply(residual);
      const Vector overlaps = dots(next, response) / dots(response, response).max(1e-300);
      direction = residual - direction * overlaps.asDiagonal();
      response = next - response * overlaps.asDiagonal();
      const Vector steps = dots(residual, response) / dots(response, response).max(1e-300);
      mu += direction * steps.asDiagonal();
      residual -= response * steps.asDiagonal();
    }
    result.segment(first, points) = (1 + weights.cwiseProduct(mu.conjugate())
                                             .transpose()
                                             .lazyProduct(at_zero_.head(count))
                                             .real()
                                             .array())
                                        .square();
  }
  return result;
}

}  // namespace dtn
