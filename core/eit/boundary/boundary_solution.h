// The forward problem in a body whose conductivity is constant within separate curves: Galerkin's
// method on the electrodes, fundamental solutions for the boundary, and Nyström's method on the
// inclusions, joined by a Schur complement (docs/theory.md#the-boundary-engine).
#pragma once

#include <memory>

#include "core/eit/boundary/resolution.h"
#include "core/eit/boundary/warm_start.h"
#include "core/eit/forward_model.h"

namespace dtn {

// Values for each unit pattern in a row for each target, and a bound on any one's error.
struct PatternField {
  ComplexMatrix values;
  Vector errors;
};

// At each point, bounds on the error of any unit pattern's value, and of its slopes.
struct FieldErrors {
  Vector values;
  Vector slopes;
};

class BoundarySolution final : public ForwardSolution {
 public:
  // Refines the inclusions' panels towards the tolerance. The warm start must be the body's own.
  BoundarySolution(std::shared_ptr<const ElectrodeOperator> op, Medium medium, double tolerance,
                   WarmStart& start);

  const Body& body() const override { return op_->domain(); }
  std::span<const Footprint> electrodes() const override { return op_->electrodes(); }
  const Medium& medium() const override { return medium_; }
  const ComplexMatrix& transfer() const override { return transfer_; }
  Vector reading_errors(const Protocol& protocol) const override {
    return protocol.read_errors(errors_);
  }
  double error() const override {
    return causes_.sources + causes_.electrodes + causes_.inclusions;
  }
  Position worst_point() const override { return to_position(worst_point_); }
  Phasors field(const Matrix& patterns, std::span<const Position> points,
                std::span<const Position> directions) const override;
  JacobianView jacobian_in(const JacobianView::Storage& storage, const ByCells& by) const override;
  Phasors jacobian_times(const ByCells& by, const ComplexVector& change) const override;
  Phasors times_jacobian(const ByCells& by, const ComplexVector& weights) const override;
  Phasors contact_jacobian(const Protocol& protocol) const override;
  ShapeJacobian shape_jacobian(const Protocol& protocol) const override;
  std::size_t bytes() const override;

  // Makes the body's resolution finer in whatever keeps the error above `aim`. False if it cannot.
  bool refine(Resolution& resolution, double aim) const;

  const ElectrodeOperator& op() const { return *op_; }
  double largest_error() const { return errors_.maxCoeff(); }
  PatternField unit_field(std::span<const Point> points, std::span<const Point> directions) const;
  // At each point, the slope of an error that comes from afar, over its size.
  Vector error_steepness(std::span<const Point> points) const;
  FieldErrors field_errors(std::span<const Point> points, const Vector& steepness) const;
  // Null without inclusions.
  const Interfaces* interfaces() const { return interfaces_.get(); }
  // The coefficients of the electrodes' and the inclusions' layers.
  const ComplexMatrix& densities() const { return densities_; }
  const ComplexMatrix& charges() const { return charges_; }
  const ComplexMatrix& strengths() const { return strengths_; }

 private:
  // The errors of the transfer matrix, relative to its largest entry.
  struct Causes {
    double sources = 0;
    double electrodes = 0;
    double inclusions = 0;
  };

  // What inclusions add to the homogeneous body's solution. It is empty without them.
  struct Added {
    ComplexMatrix strengths;
    ComplexMatrix wall_flux;   // The layer's own, at the body's check points.
    ComplexMatrix potentials;  // With the sources', in the electrodes' test rows.
  };

  void set_state(const ComplexMatrix& state, const Contacts& contacts, const Added& added);
  Interfaces::Residual solve_on(const Stages& stages, const Reduced& reduced,
                                const Contacts& contacts);
  void solve_inclusions(double tolerance, WarmStart& start);
  double largest_voltage() const { return transfer_.cwiseAbs().maxCoeff(); }
  // The field without the inclusions' own layer.
  ComplexMatrix outer_field(const Targets& targets) const;

  std::shared_ptr<const ElectrodeOperator> op_;
  Medium medium_;
  ComplexVector contrasts_;
  std::shared_ptr<const Interfaces> interfaces_;
  ComplexMatrix densities_;
  ComplexMatrix charges_;
  ComplexMatrix strengths_;
  ComplexMatrix transfer_;
  // For each element and each panel, the most charge that it misses in any pattern.
  Vector electrode_tails_;
  Vector panel_tails_;
  Vector panel_residuals_;
  std::vector<ClosePanel> close_;
  Index worst_patch_ = 0;
  Matrix errors_;
  Causes causes_;
  Point worst_point_;
};

}  // namespace dtn
