// A homogeneous body of unit conductivity with its electrodes: the Neumann-to-Dirichlet map between
// their current densities. Immutable, and so safe to share between threads.
//
// A density's potential is a logarithm, which gives the right flux on a straight boundary, plus a
// rest that the trained sources fit to whatever flux the logarithm leaves elsewhere.
#pragma once

#include <memory>
#include <vector>

#include "core/eit/electrodes.h"
#include "core/eit/layer.h"
#include "core/laplace/operator.h"

namespace dtn {

class Body {
 public:
  // `model` fits flux rather than values. Each electrode is cut at every vertex, wherever it bends
  // much, and then into `parts`.
  Body(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes, int parts,
       Operator::Model model);

  const Domain& domain() const { return *domain_; }
  const Operator::Model& model() const { return model_; }
  std::span<const Footprint> electrodes() const { return electrodes_; }
  Index electrode_count() const { return std::ssize(electrodes_); }
  const SingleLayer& layer() const { return layer_; }
  // The electrode that an element of the layer belongs to.
  int owner(std::size_t element) const { return owners_[element]; }
  // From the layer's potential to that of the same current entering the body.
  const Vector& gains() const { return gains_; }

  // Each of these has a column for each coefficient of the layer. In the first two, each row is the
  // integral of one function of the layer against the potential.
  const Matrix& self_potentials() const { return self_potentials_; }
  // This one's columns are the sources instead.
  const Matrix& source_potentials() const { return source_potentials_; }
  // A row for each electrode.
  const Matrix& currents() const { return currents_; }
  // A row for each source.
  const Matrix& strengths() const { return strengths_; }
  // A row for each check point: the current that leaks through the boundary around it, as far as
  // that can change a voltage.
  const Matrix& leaks() const { return leaks_; }

  // The strengths that cancel these fluxes at the collocation points, all but an even drain of
  // their charges.
  Matrix cancel(Matrix flux, const Vector& charges) const;
  // The leaks of those strengths with these fluxes at the check points, for charges that sum to
  // zero.
  Matrix leaks_of(const MatrixView& strengths, const MatrixView& flux) const;

  std::size_t bytes() const;

 private:
  Matrix with_drain(Matrix flux, std::span<const Place> places, const Vector& charges) const;
  Matrix log_block(std::size_t test, std::size_t trial, std::span<const Point> fine_points,
                   const Matrix& fine_weights) const;
  void integrate_potentials();

  std::shared_ptr<const Domain> domain_;
  std::vector<Footprint> electrodes_;
  Operator::Model model_;
  std::vector<int> owners_;
  SingleLayer layer_;
  Vector gains_;
  Matrix currents_;
  Matrix check_rows_;
  Vector check_weights_;
  Matrix strengths_;
  Matrix leaks_;
  Matrix source_potentials_;
  Matrix self_potentials_;
};

}  // namespace dtn
