#include "core/laplace/drift.h"

#include "core/laplace/sharp_points.h"

namespace dtn {
namespace {

// From the mean of the error on the free edges to its largest value.
constexpr double kPeakPerMean = 2;

double free_length(const BoundaryCondition& condition) {
  double sum = 0;
  for (const EdgeCondition& edge : condition.edges)
    sum += edge.robin == kHeld ? 0 : edge.end - edge.begin;
  return sum;
}

// A unit current that enters evenly through the free edges. If all are insulated, it has no way
// out, and two that cross the domain stand in for it.
Matrix test_currents(const Domain& domain, const BoundaryFit& model) {
  Matrix currents(model.collocation.points.size(), model.condition.floating ? 2 : 1);
  for (Index i = 0; const Place& place : model.collocation.points) {
    const Point offset = 8.0 * (place.point - domain.bounds().center()) / domain.diameter();
    if (model.condition.floating) {
      currents.row(i++) << offset.real(), offset.imag();
    } else {
      currents(i++) = model.condition.robin_at(place) == kHeld ? 0 : 1;
    }
  }
  return currents / free_length(model.condition);
}

}  // namespace

// By reciprocity, the error's mean on the free edges is the misfit's integral against the response
// φ to that current: against φ itself on the free edges, and against its flux on the held ones.
Drift drift_of(const Domain& domain, const BoundaryFit& model) {
  const BoundaryCondition& condition = model.condition;
  if (condition.all_held()) return {};
  const std::vector<Patch>& patches = model.collocation.patches;
  TargetList targets;
  for (const Patch& patch : patches) {
    // Where a Robin edge is as good as held, φ is too small to measure.
    const bool held = condition.robin_at(patch.middle) * patch.check_gap() > 1;
    targets.points.push_back(patch.middle.point);
    targets.directions.push_back(held ? patch.middle.normal : 0);
    targets.levels.push_back(held ? 0 : 1);
  }
  Matrix response = model.field(targets, model.strengths(test_currents(domain, model)));
  const auto free = Vector::Map(targets.levels.data(), response.rows());
  if (condition.floating) response.rowwise() -= response.colwise().mean();
  Vector sizes = response.cwiseAbs().rowwise().maxCoeff();
  const double peak = sizes.cwiseProduct(free).maxCoeff();
  if (condition.floating) sizes.setConstant(peak);

  const Vector scales = model.collocation.patch_maxima(model.check_scales());
  const double inflow = 1 / free_length(condition);
  const SharpPoints sharp_points(model.collocation.sharp_points);
  Drift drift{.weights = Vector(sizes.size()),
              .slope = 4 / domain.diameter(),
              .resistance = kPeakPerMean * peak};
  for (Index p = 0; const Patch& patch : patches) {
    const double density = free[p] != 0                                ? sizes[p] / scales[p]
                           : condition.robin_at(patch.middle) == kHeld ? sizes[p]
                                                                       : 2 * (sizes[p] + inflow);
    drift.weights[p] = kPeakPerMean * density * patch.length();
    const Point middle = patch.middle.point;
    if (free[p] == 0 && sharp_points.derivative_promised(middle)) {
      const double concentration = sharp_points.concentration(middle, domain.diameter());
      drift.slope = std::max(drift.slope, sizes[p] / concentration / std::max(peak, 1 / (2 * kPi)));
    }
    ++p;
  }
  return drift;
}

}  // namespace dtn
