// The forward problem for any conductivity, by adaptive finite elements on a clipped grid
// (docs/theory.md#the-cell-engine).
#pragma once

#include "core/eit/cells/cell_operator.h"
#include "core/eit/forward_model.h"

namespace dtn {

class CellSolution final : public ForwardSolution {
 public:
  CellSolution(std::shared_ptr<const CellOperator> op, Medium medium, double aim);

  const Body& body() const override { return op_->geometry().body(); }
  Vector electrode_sizes() const override { return op_->geometry().electrode_sizes(); }
  std::span<const Footprint> electrodes() const override { return op_->geometry().electrodes(); }
  const Medium& medium() const override { return medium_; }
  const ComplexMatrix& transfer() const override { return transfer_; }
  Vector reading_errors(const Protocol& protocol) const override;
  double error() const override { return approximation_.error(); }
  Position worst_point() const override;
  Phasors field(const Matrix& patterns, std::span<const Position> points,
                std::span<const Position> directions) const override;
  JacobianView jacobian_in(const JacobianView::Storage& storage, const ByCells& by) const override;
  Phasors jacobian_times(const ByCells& by, const ComplexVector& change) const override;
  Phasors times_jacobian(const ByCells& by, const ComplexVector& weights) const override;
  Phasors contact_jacobian(const Protocol& protocol) const override;
  std::size_t bytes() const override {
    const Space& space = *approximation_.space;
    return approximation_.bytes() + (op_->owns(space) ? 0 : space.bytes()) +
           (medium_.background ? medium_.background->bytes() : 0);
  }

  const Approximation& approximation() const { return approximation_; }

 private:
  std::shared_ptr<const CellOperator> op_;
  Medium medium_;
  Approximation approximation_;
  ComplexMatrix transfer_;
  // What rounding and the stand-in for an ideal contact add to a reading between two pairs.
  double floor_ = 0;
};

class CellModel final : public ForwardModel {
 public:
  explicit CellModel(std::shared_ptr<const CellOperator> op) : op_(std::move(op)) {}

  const Body& body() const override { return op_->geometry().body(); }
  Vector electrode_sizes() const override { return op_->geometry().electrode_sizes(); }
  std::span<const Footprint> electrodes() const override { return op_->geometry().electrodes(); }
  Tolerance tolerance_for(const Medium& medium, std::optional<double> given) const override {
    return cell_tolerance(body(), medium, given);
  }
  std::shared_ptr<const ForwardSolution> solve(const Medium& medium, double aim) override;
  // Each solution has refined its own grid already.
  bool refine(const ForwardSolution& /*solution*/, double /*aim*/) override { return false; }

 private:
  std::shared_ptr<const CellOperator> op_;
  std::shared_ptr<const CellSolution> last_;
  double last_aim_ = 0;
};

}  // namespace dtn
