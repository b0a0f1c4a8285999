// Inclusions act through a layer of charge μ on their outlines. The current across an outline is
// continuous if μ = 2 β F, where β is its contrast and F the mean of the normal derivatives on its
// two sides. That holds at the Gauss nodes of panels, which are refined where μ is not resolved.
// This is Nyström's method. Beside a corner, where F is singular, it holds against the panel's
// polynomials instead: that is Galerkin's method, whose error is the square of Nyström's
// (docs/theory.md#the-boundary-engine).
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/eit/boundary/layer.h"
#include "core/eit/boundary/panels.h"

namespace dtn {

// Immutable, and so safe to share between threads.
class Interfaces {
 public:
  Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels, double scale);

  const Inclusions& inclusions() const { return *inclusions_; }
  const std::vector<Panel>& panels() const { return panels_; }
  const SingleLayer& layer() const { return layer_; }
  // One for each coefficient.
  std::span<const Place> nodes() const { return nodes_; }

  // The checks are between and around each panel's nodes: those of a higher Gauss rule.
  enum class At : std::uint8_t { kNodes, kChecks };
  std::span<const Place> places(At where) const { return where == At::kNodes ? nodes_ : checks_; }
  // The layer's own normal derivative there, or beside a corner the polynomial that is nearest to
  // it. A column for each coefficient.
  Matrix own_flux(At where) const;

  struct Solution {
    ComplexMatrix charges;  // The coefficients, with a column for each case.
    ComplexMatrix adjoint;  // For each output, how it changes with each node's equation.
  };
  // Each column of `incident` is a case: the normal derivative at the nodes without the layer.
  // `feedback` gives what the coefficients add to that, and `outputs` what they add to each answer.
  // `feedback_imag` may be empty.
  Solution solve(const ComplexVector& contrasts, const Matrix& feedback,
                 const Matrix& feedback_imag, ComplexMatrix incident,
                 const ComplexView& outputs) const;

  struct Residual {
    Matrix errors;  // A row for each output and a column for each case.
    // These have a row for each panel: its part in each case's largest error, and the charge by
    // which it misses its equation.
    Matrix shares;
    Matrix sizes;
  };
  // From the whole solution's normal derivative at the checks. Outputs must be reciprocal to cases.
  Residual residual(const ComplexVector& contrasts, const Solution& solution,
                    const ComplexMatrix& flux) const;

  // A row for each panel: the charge in its two highest degrees.
  Matrix tails(const ComplexMatrix& charges) const;
  // From those, a cheap guess at the residual's shares.
  Matrix likely_shares(const ComplexMatrix& charges) const;
  // ∫ |μ| ds over one panel, for each case.
  Eigen::RowVectorXd charge_on(Index panel, const ComplexMatrix& charges) const;

  std::size_t bytes() const;

 private:
  // The Legendre coefficients on one panel of the flux from each coefficient of another.
  struct Projected {
    std::size_t panel = 0;
    std::size_t source = 0;
    Matrix coefficients;
  };

  void project_near_flux(std::size_t panel);
  double corner_allowance(const Panel& panel) const;
  // The weight of an outline's total charge in each equation of the panel.
  double deflation(const Panel& panel) const;

  std::shared_ptr<const Inclusions> inclusions_;
  std::vector<Panel> panels_;
  SingleLayer layer_;
  std::vector<Place> nodes_;
  std::vector<Place> checks_;
  std::vector<Index> check_starts_{0};
  std::vector<Projected> projections_;
};

}  // namespace dtn
