#include "core/learned/rbf/trust_region.h"

#include "core/error.h"

namespace dtn {
namespace {

// The t > 0 at which |from + t direction| = radius.
double distance_to_edge(const Vector& from, const Vector& direction, double radius) {
  const double along = from.dot(direction) / direction.squaredNorm();
  return std::sqrt(along * along +
                   (radius * radius - from.squaredNorm()) / direction.squaredNorm()) -
         along;
}

}  // namespace

void TrustRegionOptions::validate() const {
  require_range("the count of iterations", iterations, 1, 1e5);
  require_range("the trust radius", radius, 1e-12, 1e12);
  require_range("the least trust radius", least_radius, 0, radius);
  require_range("the least loss", least_loss, 0, 1e300);
  require_range("the ratio that accepts a step", accept_ratio, 0, 1);
  require_range("the ratio that grows the region", grow_ratio, accept_ratio, 1);
  require_range("the shrink factor", shrink_factor, 1e-3, 0.999);
  require_range("the grow factor", grow_factor, 1, 1e3);
  require_range("the tolerance of conjugate gradients", cg_tolerance, 0, 0.999);
  require_range("the count of conjugate-gradient sweeps", cg_sweeps, 1, 100);
}

// JᵀJ is so ill-conditioned that rounding soon spoils the conjugacy, hence the several sweeps.
Vector steihaug_step(const Matrix& jacobian, const Vector& residuals, double radius,
                     const TrustRegionOptions& options) {
  const Matrix hessian = transposed_product(jacobian, jacobian);
  Vector step = Vector::Zero(jacobian.cols());
  Vector gradient = transposed_product(jacobian, residuals);
  Vector direction = -gradient;
  const double enough = options.cg_tolerance * gradient.norm();
  for (Index k = 0; k < options.cg_sweeps * step.size() && gradient.norm() > enough; ++k) {
    const Vector bent = product(hessian, direction);
    const double before = gradient.squaredNorm();
    const double length = before / direction.dot(bent);
    const double to_edge = distance_to_edge(step, direction, radius);
    if (!(length > 0 && length < to_edge)) return step + to_edge * direction;
    step += length * direction;
    gradient += length * bent;
    direction = gradient.squaredNorm() / before * direction - gradient;
  }
  return step;
}

Vector minimise(const std::function<Residuals(const Vector&)>& model, Vector start,
                const TrustRegionOptions& options, const IterationCallback& callback) {
  Vector point = std::move(start);
  Residuals here = model(point);
  Matrix jacobian = here.jacobian();
  double radius = options.radius;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    const double loss = here.values.squaredNorm();
    if (radius < options.least_radius || loss <= options.least_loss) break;
    const Vector step = steihaug_step(jacobian, here.values, radius, options);
    const double predicted = loss - (here.values + product(jacobian, step)).squaredNorm();
    Residuals there = model(point + step);
    const double ratio = (loss - there.values.squaredNorm()) / predicted;
    if (predicted > 0 && ratio > options.accept_ratio) {
      point += step;
      here = std::move(there);
      jacobian = here.jacobian();
      if (ratio >= options.grow_ratio) radius = std::max(radius, options.grow_factor * step.norm());
    } else {
      radius = options.shrink_factor * step.norm();
    }
    if (callback) callback(here.values.squaredNorm());
  }
  return point;
}

}  // namespace dtn
