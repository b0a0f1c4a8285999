// The functions on [-1, 1] in which a density on a stretch of curve is expanded. Each basis is made
// once, and is safe to share between threads.
// See docs/theory.md#the-boundary-engine.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/numerics/matrix.h"
#include "core/numerics/quadrature.h"

namespace dtn {

inline constexpr int kMaxHalvings = 32;
// The most nodes on a panel. Rules that check it have up to two more.
inline constexpr int kMaxOrder = 16;

// The Gauss rule on which densities are integrated against a kernel nearby.
const GaussRule& near_rule();

// A composite rule on [from, to] whose panels shrink towards -1 and 1.
GaussRule graded_rule(double from = -1, double to = 1);

class DensityBasis {
 public:
  virtual ~DensityBasis() = default;

  // A row for each t and a column for each function.
  virtual Matrix values(std::span<const double> t) const = 0;
  // Integrates each function times a smooth kernel over a dyadic part of [-1, 1], from the kernel's
  // values at the nodes of near_rule() there.
  virtual Matrix weights(double from, double to) const;

  // The same for all of [-1, 1], and a kernel that is analytic inside the ellipse of this semi-axis
  // whose foci are -1 and 1.
  std::vector<double> far_nodes;
  Matrix far_weights;
  double far_axis = 1;

  Index size() const { return far_weights.cols(); }
};

// From values at the nodes of a rule to the coefficients of the first Legendre polynomials.
Matrix legendre_transform(std::span<const double> nodes, const Vector& weights, int count);
// The same from `order` Gauss nodes, and its inverse.
const Matrix& to_legendre(int order);
const Matrix& from_legendre(int order);

// Polynomials, given by their values at `order` Gauss nodes.
const DensityBasis& panel_basis(int order);

// Polynomials, and poles that crowd towards each end. Together they capture the inverse square root
// of an ideal electrode, the boundary layer of any contact impedance, and the power law at a
// corner. Orthonormal in the energy of the logarithmic kernel; the first is constant.
class ElectrodeBasis : public DensityBasis {
 public:
  // Relative to the energy, about what the poles leave unresolved.
  static constexpr double kResolution = 2e-8;

  // With all the functions, or only the first few of them.
  ElectrodeBasis();
  ElectrodeBasis(const ElectrodeBasis& all, Index count);
  Matrix values(std::span<const double> t) const override;
  Matrix weights(double from, double to) const override;

  // ∫ a b dt  and  -∫∫ a(t) b(t') ln|t - t'| dt dt'
  Matrix mass;
  Matrix log_energy;

 private:
  Matrix end_weights(double from, double to) const;

  Matrix mixing_;
  // For the parts at -1 and at 1, after each count of halvings.
  std::vector<std::array<Matrix, 2>> ends_;
};

// The functions that a density is made of; and those followed by finer ones, which only test it.
const ElectrodeBasis& electrode_basis();
const ElectrodeBasis& enriched_basis();

}  // namespace dtn
