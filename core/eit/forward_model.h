// The EIT forward problem (docs/theory.md#the-complete-electrode-model), as queries, fitting and
// imaging see it. Each engine implements these two interfaces.
//
// The medium's scale of conductivity and a plane body's thickness are 1. A medium is solved for
// every unit pattern: current 1 into one electrode, and an equal share out of each. Any pattern
// whose currents sum to zero is a combination of those.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/eit/medium.h"
#include "core/eit/protocol.h"
#include "core/numerics/refinement.h"

namespace dtn {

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

// Which derivatives by cells are meant.
struct ByCells {
  const Protocol& protocol;
  // If it is the medium's own, by each of its values. Otherwise by all that is in each cell.
  const Partition& cells;
  Complex factor = 1;       // Multiplies them.
  bool with_errors = true;  // Otherwise an engine may leave them empty, or 0.
};

// A CellJacobian in its caller's memory, such as a reply's.
struct JacobianView {
  enum class Part : std::uint8_t { kValues, kValuesImag, kErrors };
  // Makes room for a part that is not empty.
  using Storage = std::function<Eigen::Map<Matrix>(Part, Index rows, Index cols)>;

  JacobianView(const ByCells& by, bool real_medium, const Storage& storage);

  Eigen::Map<Matrix> values;
  Eigen::Map<Matrix> values_imag;
  Eigen::Map<Matrix> errors;
};

class BodyWithElectrodes {
 public:
  virtual ~BodyWithElectrodes() = default;

  virtual const Body& body() const = 0;
  // Their widths, or on a solid their areas. A point has 0.
  virtual Vector electrode_sizes() const { return widths_of(electrodes()); }
  // On a solid, the root of its area.
  double electrode_width(Index l) const {
    return std::pow(electrode_sizes()[l], 1.0 / (body().dimension() - 1));
  }
  // For what only the plane has. For a solid the first throws, and the second is empty.
  const Domain& domain() const { return as_plane(body()); }
  virtual std::span<const Footprint> electrodes() const = 0;
};

// Immutable, and so safe to share between threads. It may outlive its model.
class ForwardSolution : public BodyWithElectrodes {
 public:
  virtual const Medium& medium() const = 0;
  // The voltages, which sum to zero, with a column for each unit pattern. For a point electrode's
  // own current it holds only a finite part, which means nothing.
  virtual const ComplexMatrix& transfer() const = 0;
  // Of what a grounded protocol reads from that.
  virtual Vector reading_errors(const Protocol& protocol) const = 0;
  // The voltages' relative error, and where most of it arises.
  virtual double error() const = 0;
  virtual Position worst_point() const = 0;

  // The potential, from the transfer matrix's ground, with a row for each point and a column for
  // each pattern of currents. With a direction for each point, its derivative along that.
  virtual Phasors field(const Matrix& patterns, std::span<const Position> points,
                        std::span<const Position> directions) const = 0;

  // -∫ ∇u·∇v over the part of each cell that is in the body.
  CellJacobian jacobian(const ByCells& by) const;
  virtual JacobianView jacobian_in(const JacobianView::Storage& storage,
                                   const ByCells& by) const = 0;
  // Its product with a change for each cell, and with a weight for each reading.
  virtual Phasors jacobian_times(const ByCells& by, const ComplexVector& change) const = 0;
  virtual Phasors times_jacobian(const ByCells& by, const ComplexVector& weights) const = 0;
  // By each electrode's ζ, with a column for each reading. None of those may be 0.
  virtual Phasors contact_jacobian(const Protocol& protocol) const = 0;
  // The medium must have inclusions. By default it comes from the field beside them.
  virtual ShapeJacobian shape_jacobian(const Protocol& protocol) const;

  // Without the trained operators, which solutions share.
  virtual std::size_t bytes() const = 0;
};

// It may keep work from one medium for the next, and so is not safe to share between threads.
class ForwardModel : public BodyWithElectrodes {
 public:
  // What a solution's error should aim at, and the worst that an answer may be, by default or for
  // the user's tolerance.
  virtual Tolerance tolerance_for(const Medium& medium, std::optional<double> given) const = 0;
  // The solution says what it reached.
  virtual std::shared_ptr<const ForwardSolution> solve(const Medium& medium, double aim) = 0;
  // The same for a derivative by the inclusions' outlines, which reads the field beside them.
  virtual std::shared_ptr<const ForwardSolution> solve_for_outlines(const Medium& medium,
                                                                    double tolerance) {
    return solve(medium, tolerance);
  }
  // Moves on to a finer operator, if that would bring this solution of its own nearer to the aim.
  // Throws if that operator has yet to be trained.
  virtual bool refine(const ForwardSolution& solution, double aim) = 0;
};

}  // namespace dtn
