// Continuous finite elements on a fitted mesh, tied to ports on its boundary, with all that a
// solution needs and no conductivity changes (docs/theory.md#the-cell-engine). Immutable, and so
// safe to share between threads.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/cells/stiffness.h"
#include "core/geometry/box_tree.h"
#include "core/numerics/frontal.h"

namespace dtn {

// Holds the potential u on a side or a corner of one cell to Σ Uₖ φₖ, where Uₖ are the values of
// ports, with the energy ∫ (u - Σ Uₖ φₖ)² over a contact impedance.
struct Tie {
  int cell = 0;
  int first_port = 0;
  Matrix mass;    // Between all of the cell's functions. At a corner, the products of their values.
  Matrix shapes;  // The coefficients of each φₖ, from the first port on.
  // Only for a side that is held to known data: what each φₖ leaves of them, in the test functions.
  Matrix surplus;
};

inline constexpr double kGiB = 1 << 30;
// Bytes for one solution.
double most_to_solve();

class Space {
 public:
  // Throws, before it takes most of its memory, if even a real medium would need too much.
  Space(FittedMesh mesh, const Polynomials& polynomials, std::vector<Tie> ties, int ports);

  const FittedMesh& mesh() const { return mesh_; }
  const Polynomials& polynomials() const { return polynomials_; }
  std::span<const Tie> ties() const { return ties_; }
  int ports() const { return ports_; }
  // The first unknowns are the values at the vertices, and the ports follow the last.
  int size() const { return size_; }
  int test_count() const { return test_count_; }
  std::span<const int> unknowns(int cell) const { return elements_[cell]; }
  std::span<const int> tests(int cell) const { return tests_[cell]; }
  // Its elements are the cells, and then the ties.
  const FrontalPlan& plan() const { return *plan_; }
  const std::shared_ptr<const Stiffness>& unit_stiffness() const { return unit_stiffness_; }

  // Of the cells. It is made when first asked for.
  const BoxTree& tree() const;
  // For each port, Σ ∫ φₖ² over its ties. That is an electrode's size, or 1 for a point.
  Vector port_sizes() const;

  // With its factors, its fields, their residuals and one copy of those.
  double bytes_to_solve(bool is_real) const;
  void require_room(bool is_real) const;
  std::size_t bytes() const;

 private:
  // Returns the group of each unknown.
  std::vector<int> number_functions();

  FittedMesh mesh_;
  const Polynomials& polynomials_;
  std::vector<Tie> ties_;
  int ports_;
  int size_ = 0;
  int test_count_ = 0;
  Lists elements_;
  Lists tests_;
  std::optional<FrontalPlan> plan_;
  std::shared_ptr<const Stiffness> unit_stiffness_;
  mutable std::once_flag has_tree_;
  mutable BoxTree tree_;
};

}  // namespace dtn
