// The EIT forward problem (docs/theory.md#the-complete-electrode-model), as queries, fitting and
// imaging see it. Each engine implements these two interfaces.
//
// The background's conductivity and the body's thickness are 1. A medium is solved for every unit
// pattern: current 1 into one electrode, and an equal share out of each. Any pattern whose currents
// sum to zero is a combination of those.
#pragma once

#include <memory>

#include "core/checkpoint.h"
#include "core/eit/cells.h"
#include "core/eit/inclusions.h"
#include "core/eit/protocol.h"

namespace dtn {

// All that may change without retraining.
struct Medium {
  ElectrodeModel model = ElectrodeModel::kComplete;
  ComplexVector zeta;  // For each electrode, contact impedance times conductivity: a length.
  std::shared_ptr<const Inclusions> inclusions;  // May be null.
  ComplexVector contrasts;
};

// Values for each unit pattern in a row for each target, and a bound on any one's error.
struct PatternField {
  ComplexMatrix values;
  Vector errors;
};

// By the conductivity of each cell, with a row for each cell and a column for each reading. It is
// large and mostly real, so its imaginary part is apart, and then empty.
struct CellJacobian {
  Matrix values;
  Matrix values_imag;
  Matrix errors;
};

// By the inclusions' outlines, in a real medium. A row for each node: how the readings change as
// the stretch of outline around it moves along its outward normal.
struct ShapeJacobian {
  std::vector<Place> nodes;  // On the loops of the medium's Inclusions.
  Matrix values;
};

// Immutable, and so safe to share between threads. It may outlive its model.
class ForwardSolution {
 public:
  virtual ~ForwardSolution() = default;

  virtual const Medium& medium() const = 0;
  // The voltages, which sum to zero, with a column for each unit pattern. For a point electrode's
  // own current it holds only a finite part, which means nothing.
  virtual const ComplexMatrix& transfer() const = 0;
  virtual const Matrix& transfer_errors() const = 0;
  // The largest of those, relative to the largest voltage, and where most of it arises.
  virtual double error() const = 0;
  virtual Point worst_point() const = 0;

  // The potential, from the same ground as the voltages. With a direction for each point, its
  // derivative along that.
  virtual PatternField field(std::span<const Point> points, std::span<const Point> directions,
                             const Checkpoint& checkpoint) const = 0;
  // -factor ∫ ∇u·∇v over the part of each cell that is in the body.
  virtual CellJacobian jacobian(const Protocol& protocol, const Cells& cells, Complex factor,
                                const Checkpoint& checkpoint) const = 0;
  // By each electrode's ζ, with a column for each reading. Throws where that is infinite.
  virtual Phasors contact_jacobian(const Protocol& protocol) const = 0;
  // The medium must have inclusions.
  virtual ShapeJacobian shape_jacobian(const Protocol& protocol) const = 0;

  // Without the trained operators, which solutions share.
  virtual std::size_t bytes() const = 0;
};

// A body with its electrodes. It may keep work from one medium for the next, and so is not safe to
// share between threads.
class ForwardModel {
 public:
  virtual ~ForwardModel() = default;

  virtual const Domain& domain() const = 0;
  virtual std::span<const Footprint> electrodes() const = 0;
  // Aims at the tolerance, relative to the largest voltage. The solution says what it reached.
  virtual std::shared_ptr<const ForwardSolution> solve(const Medium& medium, double tolerance) = 0;
  // Moves on to a finer operator, if that would bring this solution of its own nearer to the
  // tolerance. Throws if that operator has yet to be trained.
  virtual bool refine(const ForwardSolution& solution, double tolerance) = 0;
};

}  // namespace dtn
