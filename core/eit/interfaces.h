// Inclusions act through a layer of charge μ on their outlines. The current across an outline is
// continuous if μ = 2 β F, where β is its contrast and F the mean of the normal derivatives on its
// two sides. That holds at the Gauss nodes of panels, which are refined where μ is not resolved.
#pragma once

#include <memory>
#include <vector>

#include "core/eit/inclusions.h"
#include "core/eit/layer.h"

namespace dtn {

struct Panel {
  double begin = 0;
  double end = 0;
  int inclusion = 0;
  int order = 0;
};

// A first guess. Panels are shorter near `hot_spots`, where the field is singular.
std::vector<Panel> first_panels(const Inclusions& inclusions, std::span<const Point> hot_spots);

// Immutable, and so safe to share between threads.
class Interfaces {
 public:
  Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels, double scale);

  const Inclusions& inclusions() const { return *inclusions_; }
  const SingleLayer& layer() const { return layer_; }
  // One for each coefficient.
  std::span<const Place> nodes() const { return nodes_; }

  // The coefficients for each column of `incident`, the normal derivative at the nodes without
  // them. `feedback` gives what they add to that themselves.
  ComplexMatrix solve(const ComplexVector& contrasts, ComplexMatrix feedback,
                      ComplexMatrix incident) const;

  // A row for each panel and a column for each case. The squares estimate the error in its energy.
  Matrix tails(const ComplexMatrix& coefficients) const;
  // Finer panels, aimed at this error. Empty if it is met, or the limit on nodes is reached.
  std::vector<Panel> refined(const Matrix& tails, double allowed) const;

 private:
  std::shared_ptr<const Inclusions> inclusions_;
  std::vector<Panel> panels_;
  SingleLayer layer_;
  std::vector<Place> nodes_;
};

}  // namespace dtn
