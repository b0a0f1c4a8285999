#include "core/laplace/boundary_fit.h"

#include "core/geometry/locate.h"

namespace dtn {
namespace {

// The length of boundary that each point stands for, which turns a flux into a current.
Vector lengths_around(std::span<const Place> places, double longest) {
  const Index count = std::ssize(places);
  return Vector::NullaryExpr(count, [&](Index i) {
    return std::min({length(places[i].point - places[(i + count - 1) % count].point),
                     length(places[(i + 1) % count].point - places[i].point), longest});
  });
}

}  // namespace

Matrix BoundaryCondition::rows(const Sources& sources, std::span<const Place> places) const {
  return sources.rows(
      {.points = points_of(places),
       .directions = kind == Kind::kNeumann ? normals_of(places) : std::vector<Point>()});
}

BoundaryFit BoundaryFit::factorise(Sources sources, Collocation collocation,
                                   const BoundaryCondition& condition,
                                   const std::function<void(double)>& progress) {
  const bool of_flux = condition.kind == BoundaryCondition::Kind::kNeumann;
  Vector& weights = collocation.weights;
  if (of_flux) weights = lengths_around(collocation.points, sources.scale);
  weights = weights.cwiseMin(condition.heaviest_weight);

  Matrix system = condition.rows(sources, collocation.points);
  Vector sizes = system.colwise().norm();
  system.array().colwise() *= weights.array();
  if (of_flux) {
    sizes = system.colwise().norm();
    sizes[0] = 1;  // The constant has no flux.
  }
  return {.sources = std::move(sources),
          .collocation = std::move(collocation),
          .factors = LeastSquares::factorise(std::move(system), condition.ridge * sizes, progress)};
}

Matrix BoundaryFit::strengths(Matrix data) const {
  data.array().colwise() *= collocation.weights.array();
  return factors.solve(std::move(data));
}

std::size_t BoundaryFit::bytes() const {
  return factors.bytes() + (collocation.points.size() + collocation.checks.size()) * sizeof(Place) +
         collocation.patches.size() * sizeof(Patch);
}

}  // namespace dtn
