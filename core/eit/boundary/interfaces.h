// Inclusions act through a layer of charge μ on their outlines. The current across an outline is
// continuous if μ = 2 β F, where β is its contrast and F the mean of the normal derivatives on its
// two sides. That holds at the Gauss nodes of panels, which are refined where μ is not resolved.
// This is Nyström's method (docs/theory.md#the-boundary-engine).
#pragma once

#include <memory>
#include <vector>

#include "core/eit/boundary/layer.h"
#include "core/eit/inclusions.h"

namespace dtn {

struct Panel {
  double begin = 0;
  double end = 0;
  int inclusion = 0;
  int order = 0;

  bool operator==(const Panel&) const = default;
};

// A first guess. Panels are shorter near `hot_spots`, where the field is singular.
std::vector<Panel> first_panels(const Inclusions& inclusions, std::span<const Point> hot_spots);

// Immutable, and so safe to share between threads.
class Interfaces {
 public:
  Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels, double scale);

  const Inclusions& inclusions() const { return *inclusions_; }
  const std::vector<Panel>& panels() const { return panels_; }
  const SingleLayer& layer() const { return layer_; }
  // One for each coefficient.
  std::span<const Place> nodes() const { return nodes_; }
  // Between and around each panel's nodes: those of the next higher Gauss rule.
  std::span<const Place> checks() const { return checks_; }

  struct Solution {
    ComplexMatrix charges;  // The coefficients, with a column for each case.
    ComplexMatrix adjoint;  // For each output, how it changes with each node's equation.
  };
  // Each column of `incident` is a case: the normal derivative at the nodes without the layer.
  // `feedback` gives what the coefficients add to that, and `outputs` what they add to each answer.
  Solution solve(const ComplexVector& contrasts, ComplexMatrix feedback, ComplexMatrix incident,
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

  // A row for each panel: the charge in its two highest degrees. Their squares are a cheap guess at
  // the residual's shares.
  Matrix tails(const ComplexMatrix& charges) const;
  // ∫ |μ| ds over one panel, for each case.
  Eigen::RowVectorXd charge_on(Index panel, const ComplexMatrix& charges) const;
  // Finer panels, aimed at this error. Empty if it is met, or the limit on nodes is reached.
  std::vector<Panel> refined(const Matrix& shares, double allowed) const;

  std::size_t bytes() const;

 private:
  double corner_allowance(const Panel& panel) const;
  // The weight of an outline's total charge in each equation of the panel.
  double deflation(const Panel& panel) const;

  std::shared_ptr<const Inclusions> inclusions_;
  std::vector<Panel> panels_;
  SingleLayer layer_;
  std::vector<Place> nodes_;
  std::vector<Place> checks_;
};

}  // namespace dtn
