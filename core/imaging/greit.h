// GREIT: the linear map that takes the frames of small objects nearest to blurred disks or balls at
// their places, for a given noise figure (docs/theory.md#greit).
#pragma once

#include "core/imaging/lattice.h"
#include "core/imaging/linear.h"
#include "core/imaging/merit.h"

namespace dtn {

class GreitImager final : public DifferenceImager {
 public:
  // For the training objects and for the images.
  static Pixels pixels_of(const Body& body) { return Pixels::suited(body, 32, 3400); }

  // The lattice is on those.
  GreitImager(const Baseline& baseline, const Lattice& objects);

  // Throws if no regularisation gives the noise figure, which has a default.
  double regularisation_for(std::optional<double> given) const;
  double noise_figure(double regularisation) const;
  // Means over the objects that are about each share of the way from the deepest one to the
  // boundary.
  std::vector<std::pair<double, Merit>> merits(double regularisation) const;

  Vector paint(const Canvas& canvas, const Vector& amounts) const override;
  std::size_t bytes() const override;

 private:
  GreitImager(const Baseline& baseline, const Lattice& objects, const Matrix& jacobian);

  const Matrix& spreads() const override { return spreads_; }
  const Pixels& spread_pixels() const override { return pixels_; }

  Pixels pixels_;
  Canvas canvas_;
  Position middle_;
  Matrix painted_;  // The modes, as the desired images of their objects.
  Eigen::MatrixXf painted_single_;
  Matrix spreads_;
  // Some of the objects, of which the first is the deepest: each one's place, its ring, and its
  // whitened change.
  std::vector<Position> probes_;
  std::vector<int> rings_;
  Matrix changes_;
};

}  // namespace dtn
