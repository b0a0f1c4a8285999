// The current densities on the electrodes as a single layer in free space, with an element for each
// piece, and its Galerkin integrals. Immutable, and so safe to share between threads.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/eit/boundary/layer.h"
#include "core/eit/boundary/pieces.h"
#include "core/eit/boundary/ring.h"
#include "core/laplace/source_columns.h"

namespace dtn {

class ElectrodeLayer : public SingleLayer {
 public:
  // Throws if there are too many pieces.
  ElectrodeLayer(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes,
                 std::vector<ElectrodePiece> pieces);

  const Domain& domain() const { return *domain_; }
  std::span<const Footprint> electrodes() const { return electrodes_; }
  // The electrode that a piece belongs to, and the piece that a coefficient does.
  int owner(std::size_t piece) const { return pieces_[piece].electrode; }
  Index piece_of(Index coefficient) const { return pieces_of_[coefficient]; }
  std::vector<Index> coefficients_of(std::span<const Index> pieces) const;
  std::vector<Index> all_pieces() const;
  // All pieces, in ascending lists of those that lie together.
  std::vector<std::vector<Index>> neighbours(Index most) const;
  Ring ring_around(std::span<const Index> pieces) const;
  // From the layer's potential to that of the same current entering the body.
  const Vector& gains() const { return gains_; }
  // A row for each electrode, and a column for each coefficient.
  const Matrix& currents() const { return currents_; }
  // A column for each electrode: the coefficients of a unit current that is spread evenly.
  Matrix even_densities() const;

  // Potentials are tested: integrated against each function of the layer, and then against each
  // piece's finer functions, which only check the solution. Each such integral has a row.
  Index test_count() const { return tests_.size(); }
  // Those of some pieces, in that same order. For one piece it is the order of enriched_basis().
  std::vector<Index> test_rows(std::span<const Index> pieces) const;
  // With a column for a unit charge at each point.
  Matrix charge_potentials(std::span<const Point> points) const;
  // These are in test_rows(pieces). They have a column for each of these coefficients, gain
  // included; for each of these sources; and for the value at each point of a ring around them.
  Matrix potentials(std::span<const Index> pieces, std::span<const Index> coefficients) const;
  Matrix source_potentials(std::span<const Index> pieces, const SourceColumns& sources,
                           std::span<const Index> columns) const;
  Matrix ring_potentials(std::span<const Index> pieces, const Ring& ring) const;

  // Some columns of `rows` and of `flux_rows`, gain included.
  Matrix columns(const Targets& targets, std::span<const Index> coefficients) const;
  Matrix flux_columns(std::span<const Place> places, std::span<const Index> coefficients) const;

  std::size_t bytes() const;

 private:
  // Where a potential is sampled to test it on a piece. One that is harmonic well beyond a ring
  // around the piece gives the same integrals from there. They must be the same even across a
  // spline's knot, because the strengths of near and far sources are large and cancel.
  struct Rules {
    explicit Rules(const Element& piece);

    std::vector<Point> graded;
    Ring ring;
    Matrix from_ring;
  };

  void integrate_close_pairs();
  Matrix by_tests(std::span<const Index> pieces, Index columns, const auto& block_of) const;
  Matrix by_pieces(Index rows, std::span<const Index> coefficients, const auto& columns_of) const;

  std::shared_ptr<const Domain> domain_;
  std::vector<Footprint> electrodes_;
  std::vector<ElectrodePiece> pieces_;
  SingleLayer tests_;
  std::vector<Index> pieces_of_;
  std::vector<Rules> rules_;
  Vector gains_;
  Matrix currents_;
  // For each piece, its potentials on those that are too close for their far nodes.
  std::vector<std::map<Index, Matrix>> close_;
};

}  // namespace dtn
