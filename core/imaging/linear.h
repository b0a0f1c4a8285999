// Linear difference imaging: the mean of a smooth Gaussian prior, given one frame
// (docs/theory.md#imaging).
#pragma once

#include "core/imaging/reconstruction.h"
#include "core/imaging/tikhonov.h"

namespace dtn {

// The Jacobian by the bumps' weights and then by a uniform change, with a row for each reading.
struct BumpJacobian {
  // Those on which sensitivities are taken.
  static Pixels cells_of(const Body& body) { return Pixels::suited(body, 48, 9000); }

  // From the Jacobian by those pixels, with a column for each reading.
  BumpJacobian(const Body& body, const Matrix& by_cells);
  BumpJacobian(const ForwardSolution& reference, const Protocol& protocol);

  // The image for values of its unknowns.
  static Vector paint(const Canvas& canvas, const Vector& unknowns);
  std::size_t bytes() const { return bytes_of(values); }

  Matrix values;
};

// An image that is linear in the change from the reference.
class DifferenceImager : public Reconstruction {
 public:
  // `jacobian` has a row for each of the baseline's readings.
  DifferenceImager(Baseline baseline, const Matrix& jacobian);

  const Tikhonov& tikhonov() const { return tikhonov_; }
  // The image for amounts of the modes.
  virtual Vector paint(const Canvas& canvas, const Vector& amounts) const = 0;
  Image image(const ComplexVector& frame, const ImageTask& task) const override;

 private:
  // From Tikhonov::spreads, and the pixels that those are on.
  virtual const Matrix& spreads() const = 0;
  virtual const Pixels& spread_pixels() const = 0;
  double linear_misfit(const Vector& change) const override;

  Tikhonov tikhonov_;
};

class LinearImager final : public DifferenceImager {
 public:
  // `jacobian` is for all of the reference's readings.
  LinearImager(const Baseline& baseline, const BumpJacobian& jacobian);

  Vector paint(const Canvas& canvas, const Vector& amounts) const override;
  // Without the change of the whole body.
  Vector paint_bumps(const Canvas& canvas, const Vector& amounts) const;
  std::size_t bytes() const override;

 private:
  LinearImager(const Baseline& baseline, const BumpJacobian& jacobian, const Vector& deviations);

  const Matrix& spreads() const override { return spreads_; }
  const Pixels& spread_pixels() const override { return cells_; }

  Pixels cells_;
  Eigen::MatrixXf modes_;  // Each frame reads all of it, and an image needs few digits.
  Matrix spreads_;
};

}  // namespace dtn
