// A homogeneous body of unit conductivity with its electrodes: the Neumann-to-Dirichlet map between
// their current densities. Immutable, and so safe to share between threads.
//
// A density's potential is a logarithm, which gives the right flux on a straight boundary, plus a
// rest that the trained sources fit to whatever flux the logarithm leaves elsewhere.
// This is the Galerkin matrix of docs/theory.md#the-boundary-engine.
#pragma once

#include <memory>
#include <vector>

#include "core/eit/boundary/layer.h"
#include "core/eit/boundary/pieces.h"
#include "core/laplace/boundary_fit.h"
#include "core/numerics/complex.h"

namespace dtn {

class ElectrodeOperator {
 public:
  // `model` fits flux rather than values.
  ElectrodeOperator(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes,
                    std::vector<ElectrodePiece> pieces, BoundaryFit model);

  const Domain& domain() const { return *domain_; }
  const BoundaryFit& model() const { return model_; }
  std::span<const Footprint> electrodes() const { return electrodes_; }
  Index electrode_count() const { return std::ssize(electrodes_); }
  const SingleLayer& layer() const { return layer_; }
  // The electrode that an element of the layer belongs to.
  int owner(std::size_t element) const { return pieces_[element].electrode; }
  // From the layer's potential to that of the same current entering the body.
  const Vector& gains() const { return gains_; }

  // Potentials are integrated against each function of the layer, and then against each element's
  // finer functions, which only check the solution. These have a row for each such integral, and a
  // column for each coefficient of the layer, for each source, and for a unit charge at each point.
  const Matrix& self_potentials() const { return self_potentials_; }
  const Matrix& source_potentials() const { return source_potentials_; }
  Matrix charge_potentials(std::span<const Point> points) const;
  // The rows that belong to one element, in the order of enriched_basis().
  std::span<const Index> test_rows(std::size_t element) const {
    return std::span(test_rows_)
        .subspan(tests_.start(element), tests_.start(element + 1) - tests_.start(element));
  }

  // The rest have a column for each coefficient of the layer.
  // A row for each electrode.
  const Matrix& currents() const { return currents_; }
  // A row for each source.
  const Matrix& strengths() const { return strengths_; }
  // A row for each check point: the current that leaks through the boundary around it, as far as
  // that can change a voltage.
  const Matrix& flux_residuals() const { return flux_residuals_; }

  // The strengths that cancel these fluxes at the collocation points, all but a uniform sink for
  // their charges.
  Matrix cancel(Matrix flux, const Vector& charges) const;
  // The residuals of those strengths with these fluxes at the check points, for charges that sum to
  // zero.
  ComplexMatrix flux_residuals_of(const ComplexView& strengths, const ComplexView& flux) const;

  // The share of a residual over this length that can show in a voltage.
  double residual_weight(double length) const;

  std::size_t bytes() const;

 private:
  Matrix with_uniform_sink(Matrix flux, std::span<const Place> places, const Vector& charges) const;
  Matrix log_block(std::size_t test, std::size_t trial, std::span<const Point> fine_points,
                   const Matrix& fine_weights) const;
  void integrate_potentials();

  std::shared_ptr<const Domain> domain_;
  std::vector<Footprint> electrodes_;
  BoundaryFit model_;
  std::vector<ElectrodePiece> pieces_;
  SingleLayer layer_;
  SingleLayer tests_;
  std::vector<Index> test_rows_;  // For each function of `tests_`.
  Vector gains_;
  Matrix currents_;
  Matrix check_rows_;
  Vector check_weights_;
  Matrix strengths_;
  Matrix flux_residuals_;
  Matrix source_potentials_;
  Matrix self_potentials_;
};

}  // namespace dtn
