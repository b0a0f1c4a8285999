// The boundary points at which data are fitted, and those between them at which the fit is checked.
// They crowd into corners and stay private to the operator.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/domain.h"
#include "core/laplace/layout.h"
#include "core/numerics/matrix.h"

namespace dtn {

// A short stretch of boundary. Error estimates know the misfit only by its largest value on each.
struct Patch {
  Place middle;
  double begin = 0;
  double end = 0;
  int checks = 0;  // It owns this many check points, following those of the patch before.
  // How much steeper than over its own length a misfit's field can be: its length over the domain's
  // thickness there, at least 1, and more beside a joint.
  double slope_factor = 1;

  double length() const { return end - begin; }
  double check_gap() const { return length() / checks; }
};

// A corner or a break in the data.
struct SharpPoint {
  Point point;
  double alpha = 1;       // Solutions behave like r^α here.
  double margin = 0;      // Flux is promised only further away than this.
  double blind_spot = 0;  // Nothing nearer than this is sampled.
};

struct Collocation {
  std::vector<Place> points;
  // Errors in flux grow as a misfit's wavelength shrinks, so closely spaced points weigh more.
  Vector weights;
  std::vector<Place> checks;
  std::vector<Patch> patches;
  std::vector<SharpPoint> sharp_points;

  // About the length of boundary that each point stands for, and each check point.
  Vector point_gaps() const;
  Vector check_gaps() const;
  // From a row for each check point to a row for each patch: the largest magnitude on it.
  Matrix patch_maxima(const MatrixView& at_checks) const;
};

Collocation collocate(const Layout& layout);

}  // namespace dtn
