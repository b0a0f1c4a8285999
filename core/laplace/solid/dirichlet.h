// Harmonic functions in a solid, by the cell engine (docs/theory.md#laplace-on-a-solid).
#pragma once

#include "core/data/expression.h"
#include "core/laplace/operator.h"
#include "core/laplace/solid/held_faces.h"

namespace dtn {

// Of a solution's energy, for a tolerance on its values.
inline double energy_aim(double tolerance) { return tolerance / 30; }

// Where the expressions may have features that their values at the cells' points would miss.
void resolve(Simplices& grid, const Solid& solid, std::span<const Expression> expressions);

struct SolidData {
  SurfaceFunction values;
  // If the cases are these, what they may do between the cells' points counts in the errors.
  std::span<const Expression> expressions;
};

// For a few cases at once. Refers to the solid.
class SolidHarmonics {
 public:
  static constexpr Index kMostCases = 24;

  // With an aim, it refines the grid until each case's energy is within that, or memory runs out.
  // It fails then if the user has `demanded` a tolerance.
  SolidHarmonics(const Solid& solid, Simplices& grid, const SolidData& data, double aim = kInfinity,
                 std::optional<double> demanded = {});

  // The values, or the derivative along each direction.
  Answer at(std::span<const Position> points, std::span<const Position> directions) const;
  // Refines its grid so that the errors at these points will be this share of what they are. False
  // if the cells are too many already.
  bool refine(Simplices& grid, std::span<const Position> points, double share) const;

  // For each case: the largest of its data, and about that of its flux.
  const Vector& data_sizes() const { return sizes_; }
  Vector flux_sizes() const;
  const Approximation& approximation() const { return approximation_; }

 private:
  // Each cell's error acts from afar as a dipole would, of this strength for each case.
  void find_dipoles(std::span<const Expression> expressions);

  const Solid& solid_;
  // The cases are solved for with a range of about 1, around 0.
  Vector middles_;
  Vector ranges_;
  Vector sizes_;
  Approximation approximation_;
  Matrix dipoles_;  // A column for each cell.
};

}  // namespace dtn
