// The potential of a boundary solution inside the body, and its estimate.

#include "core/checkpoint.h"
#include "core/eit/boundary/boundary_solution.h"
#include "core/eit/boundary/by_parts.h"
#include "core/laplace/far_field.h"
#include "core/laplace/sharp_points.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

// An electrode averages errors that a point does not.
constexpr double kPointwise = 2.5;

// The field of a charge on an element whose moments below `order` vanish, out to `reach`.
DTN_KERNEL void add_multipole(const Element& element, double size, Index order, double reach,
                              std::span<const Point> points, double* values, double* slopes) {
  const double* z = reinterpret_cast<const double*>(points.data());
  const double x = element.middle().real();
  const double y = element.middle().imag();
  const double half_x = element.ends()[1].real() - x;
  const double half_y = element.ends()[1].imag() - y;
  const double per_length = 1 / element.length();
  const auto power = static_cast<double>(order);
  const std::size_t count = points.size();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double dx = z[2 * i] - x;
    const double dy = z[2 * i + 1] - y;
    const double square = dx * dx + dy * dy;
    const double to_ends = square + half_x * half_x + half_y * half_y;
    const double along = 2 * (dx * half_x + dy * half_y);
    const double sum =
        (std::sqrt(std::abs(to_ends - along)) + std::sqrt(std::abs(to_ends + along))) * per_length;
    const double axis = std::isless(sum, 1 + 1e-8) ? 1 + 1e-8 : sum;
    const double depth = std::sqrt(axis * axis - 1);
    const double within = std::isgreater(square, reach * reach) ? 0 : 1;
    const double decay = within * size * std::exp(-power * std::log(axis + depth));
    const double steepness = 1 / depth;
    values[i] += decay;
    slopes[i] += decay * 20 * per_length * (std::isless(steepness, 1.0) ? 1 : steepness);
  }
}

// The field of what each element misses, whose moments below `order` vanish.
void add_near_errors(const SingleLayer& layer, const Vector& missed, Index order,
                     std::span<const Point> points, FieldErrors& errors) {
  const double lengths = std::max(4.0, std::pow(1e3, 1.0 / static_cast<double>(order)) / 2);
  for (Index first = 0; first < std::ssize(points); first += kTargetBlock) {
    const std::span<const Point> block = Targets{points}.block(first).points;
    const Box box = box_around(block);
    for (Index e = 0; const Element& element : layer.elements()) {
      const double size = missed[e++];
      const double reach = lengths * element.length();
      if (box.distance(element.middle()) >= reach) continue;
      add_multipole(element, size, std::min(element.basis().size(), order), reach, block,
                    &errors.values[first], &errors.slopes[first]);
    }
  }
}

// Lowers `least` to a bound on the point's distance from the branch. A chord stands in for the
// curve where its sag is small beside the distance plus `slack`.
void approach_roughly(const Loop& loop, const Loop::Branch& branch, Point point, double slack,
                      double& least) {
  if (!branch.leaf()) {
    std::array children{&loop.tree()[branch.left], &loop.tree()[branch.right]};
    const std::array distances{children[0]->box.distance(point), children[1]->box.distance(point)};
    const int nearer = distances[1] < distances[0] ? 1 : 0;
    for (const int k : {nearer, 1 - nearer}) {
      if (distances[k] < least) approach_roughly(loop, *children[k], point, slack, least);
    }
    return;
  }
  const Chord& chord = loop.chords()[branch.begin];
  const double bound =
      std::max(distance_to_segment(point, chord.from, chord.to) - chord.sag(), 0.0);
  if (bound >= least) return;
  least = 10 * chord.sag() < bound + slack ? bound
                                           : std::min(least, std::abs(loop.height_above(point)));
}

double rough_distance(std::span<const Loop> loops, Point point, double slack, double most) {
  for (const Loop& loop : loops) {
    if (loop.box().distance(point) < most)
      approach_roughly(loop, loop.tree().front(), point, slack, most);
  }
  return most;
}

}  // namespace

ComplexMatrix BoundarySolution::outer_field(const Targets& targets) const {
  const auto of_sources = [&](const Matrix& part) {
    return field_of_sources(op_->model().sources, part, targets);
  };
  const auto of_electrodes = [&](const Matrix& part) {
    return op_->layer().field(targets, op_->layer().gains().asDiagonal() * part);
  };
  return by_parts(strengths_, of_sources) + by_parts(densities_, of_electrodes);
}

Phasors BoundarySolution::field(const Matrix& patterns, std::span<const Position> points,
                                std::span<const Position> directions) const {
  const auto [values, errors] = unit_field(to_points(points), to_points(directions));
  return {complex_product(values, patterns.cast<Complex>()),
          errors * patterns.cwiseAbs().colwise().sum()};
}

PatternField BoundarySolution::unit_field(std::span<const Point> points,
                                          std::span<const Point> directions) const {
  const Targets targets{points, directions};
  PatternField result{.values = ComplexMatrix(targets.size(), transfer_.cols()),
                      .errors = targets.derivative()
                                    ? field_errors(points, error_steepness(points)).slopes
                                    : field_errors(points, Vector::Zero(targets.size())).values};
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    checkpoint();
    const Targets block = targets.block(first);
    auto rows = result.values.middleRows(first, block.size());
    rows = outer_field(block);
    if (!interfaces_) continue;
    rows += by_parts(charges_,
                     [&](const Matrix& part) { return interfaces_->layer().field(block, part); });
  }
  return result;
}

Vector BoundarySolution::error_steepness(std::span<const Point> points) const {
  const Domain& domain = op_->domain();
  const double shortest =
      domain.perimeter() / static_cast<double>(op_->model().collocation.checks.size());
  const SharpPoints sharp_points(op_->model().collocation.sharp_points);
  Vector steepness(points.size());
  // A depth that is somewhat too small will do, so one search serves its neighbours too.
  Point searched;
  double depth = 0;
  for (Index i = 0; const Point point : points) {
    if (10 * length(point - searched) >= depth) {
      searched = point;
      depth = rough_distance(domain.loops(), point, shortest, kInfinity);
      // The inclusions' errors vary on their own scale, which for thin ones is short.
      if (const double thin = domain.diameter() / 100; interfaces_)
        depth = thin + rough_distance(interfaces_->inclusions().loops(), point, thin, depth - thin);
    }
    steepness[i++] = sharp_points.concentration(point, domain.diameter()) /
                     (depth - length(point - searched) + shortest);
  }
  return steepness;
}

FieldErrors BoundarySolution::field_errors(std::span<const Point> points,
                                           const Vector& steepness) const {
  const double from_afar = kPointwise * errors_.maxCoeff();
  FieldErrors errors{Vector::Constant(steepness.size(), from_afar), from_afar * steepness};
  if (medium_.model == ElectrodeModel::kComplete)
    add_near_errors(op_->layer(), electrode_tails_, 8, points, errors);
  // Unlike a tail, a residual has low moments too.
  if (interfaces_)
    add_near_errors(interfaces_->layer(), panel_tails_ + panel_residuals_, 3, points, errors);
  return errors;
}

}  // namespace dtn
