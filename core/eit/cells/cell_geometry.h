// A body and its electrodes, as the cell engine lays grids over them. There is one kind for the
// plane, and one for solids. Immutable, and so safe to share between threads.
#pragma once

#include "core/cells/adaptation.h"
#include "core/eit/forward_model.h"

namespace dtn {

// An ideal contact is given about this share of the body's resistance, which its errors then
// include.
inline constexpr double kLeastResistance = 1e-7;

// From this tolerance up, a solid has an operator of its own, which is several times quicker.
inline constexpr double kLooseTolerance = 1e-2;

class CellGeometry : public BodyWithElectrodes {
 public:
  // Graded towards the rims and the corners. `partition` may be null.
  virtual Simplices first_grid(const Partition* partition) const = 0;
  // The degree that training takes, and the one that a query may raise it to.
  virtual int first_degree(const Partition* partition, std::optional<double> tolerance) const = 0;
  virtual int top_degree(double aim) const = 0;
  virtual void resolve(Simplices& grid, const Inclusions& inclusions) const = 0;
  // As PortProblem's. Training is `thrifty`, since every query gains from a smaller grid.
  virtual void refine(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                      double allowed, bool thrifty) const = 0;

  // The least that training provides for.
  virtual ComplexVector trained_zeta() const {
    return ComplexVector::Zero(electrode_sizes().size());
  }
  // The grid, clipped to the body and the medium's inclusions, with a port for each electrode.
  virtual std::shared_ptr<const Space> discretise(const Simplices& grid, const Medium& medium,
                                                  int degree) const = 0;

  // The ζ that stands in for an ideal contact; for a point, its resistance.
  virtual const Vector& least_impedances() const = 0;
  // By how many times kLeastResistance those may change a voltage.
  virtual double crowding() const = 0;
  // The order of its resistance, at unit conductivity.
  double resistance() const { return std::pow(body().diameter(), 2 - body().dimension()); }
};

}  // namespace dtn
