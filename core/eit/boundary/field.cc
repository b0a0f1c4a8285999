// The potential of a boundary solution inside the body, and its estimate.

#include "core/eit/boundary/boundary_solution.h"
#include "core/eit/boundary/by_parts.h"
#include "core/laplace/far_field.h"
#include "core/laplace/sharp_points.h"

namespace dtn {
namespace {

// An electrode averages errors that a point does not.
constexpr double kPointwise = 2.5;

// The field of what each element misses, whose moments below `order` vanish.
void add_near_errors(const SingleLayer& layer, const Vector& missed, Index order,
                     const Targets& targets, Vector& errors) {
  const Box box = box_around(targets.points);
  const double lengths = std::max(4.0, std::pow(1e3, 1.0 / static_cast<double>(order)) / 2);
  for (Index e = 0; const Element& element : layer.elements()) {
    const double size = missed[e++];
    const double reach = lengths * element.length();
    if (box.distance(element.middle()) >= reach) continue;
    for (Index i = 0; i < targets.size(); ++i) {
      if (std::norm(targets.points[i] - element.middle()) > reach * reach) continue;
      const double axis = std::max(element.axis_through(targets.points[i]), 1 + 1e-8);
      const double depth = std::sqrt(axis * axis - 1);
      const double decay = size / std::pow(axis + depth, std::min(element.basis().size(), order));
      errors[i] +=
          targets.derivative() ? decay * 20 / (element.length() * std::min(depth, 1.0)) : decay;
    }
  }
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
                                std::span<const Position> directions,
                                const Checkpoint& checkpoint) const {
  const auto [values, errors] = unit_field(to_points(points), to_points(directions), checkpoint);
  return {complex_product(values, patterns.cast<Complex>()),
          errors * patterns.cwiseAbs().colwise().sum()};
}

PatternField BoundarySolution::unit_field(std::span<const Point> points,
                                          std::span<const Point> directions,
                                          const Checkpoint& checkpoint) const {
  const Targets targets{points, directions};
  PatternField result{.values = ComplexMatrix(targets.size(), transfer_.cols()),
                      .errors = field_errors(targets)};
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    if (checkpoint) checkpoint();
    const Targets block = targets.block(first);
    auto rows = result.values.middleRows(first, block.size());
    rows = outer_field(block);
    if (!interfaces_) continue;
    rows += by_parts(charges_,
                     [&](const Matrix& part) { return interfaces_->layer().field(block, part); });
  }
  return result;
}

Vector BoundarySolution::field_errors(const Targets& targets) const {
  const Domain& domain = op_->domain();
  Vector errors = Vector::Constant(targets.size(), kPointwise * errors_.maxCoeff());
  const double shortest =
      domain.perimeter() / static_cast<double>(op_->model().collocation.checks.size());
  // A depth that is up to a fifth too small will do, so one search serves its neighbours too.
  Point searched;
  double depth = 0;
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i) {
    if (10 * length(targets.points[i] - searched) >= depth) {
      searched = targets.points[i];
      depth = std::abs(domain.nearest(searched).height);
      // The inclusions' errors vary on their own scale, which for thin ones is short.
      for (const Loop& loop : interfaces_ ? interfaces_->inclusions().loops() : std::span<Loop>())
        depth = std::min(depth, std::abs(loop.height_above(searched)) + domain.diameter() / 100);
    }
    errors[i] /= depth - length(targets.points[i] - searched) + shortest;
  }
  const SharpPoints sharp_points(op_->model().collocation.sharp_points);
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i)
    errors[i] *= sharp_points.concentration(targets.points[i], domain.diameter());
  if (medium_.model == ElectrodeModel::kComplete) {
    add_near_errors(op_->layer(), electrode_tails_, 8, targets, errors);
  }
  // Unlike a tail, a residual has low moments too.
  if (interfaces_)
    add_near_errors(interfaces_->layer(), panel_tails_ + panel_residuals_, 3, targets, errors);
  return errors;
}

}  // namespace dtn
