// Linear difference imaging: the mean of a Gaussian prior, given one frame. Conductivities are
// relative to the background's, and readings are those at unit conductivity. Immutable, and so safe
// to share between threads.
// This is Tikhonov regularisation (docs/theory.md#imaging).
#pragma once

#include <optional>

#include "core/eit/forward_model.h"
#include "core/imaging/noise.h"

namespace dtn {

// An image is a sum of Gaussian bumps on a square lattice, whose weights are independent
// beforehand.
class Canvas {
 public:
  // Sensitivities are integrated on this many pixels to a side.
  static constexpr int kCells = 48;

  Canvas(const Domain& domain, int pixels);

  int pixels() const { return pixels_; }
  // 1 inside the domain and NaN outside, row by row from the top.
  const Vector& mask() const { return mask_; }
  // The image for the bumps' weights, unmasked.
  Vector paint(const Vector& weights) const;
  // The transpose of that, for each column.
  Matrix gather(const MatrixView& images) const;
  std::size_t bytes() const { return bytes_of(bumps_) + mask_.size() * sizeof(double); }

 private:
  int pixels_;
  Matrix bumps_;  // Along one axis, with a row for each pixel.
  Vector mask_;
};

// The Jacobian by the bumps' weights and then by a uniform change, with a row for each reading.
struct BumpJacobian {
  BumpJacobian(const Domain& domain, const ForwardSolution& reference, const Protocol& protocol,
               const Checkpoint& checkpoint = {});

  Matrix values;

  std::size_t bytes() const { return bytes_of(values); }
};

class LinearImager {
 public:
  struct Estimate {
    Vector weights;      // For a canvas.
    double uniform = 0;  // A change of the whole body, which adds to that.
    double regularisation = 0;
    double prior_deviation = 0;
    double misfit = 0;
  };

  // `jacobian` has the protocol's rows of a BumpJacobian. The vectors are the reference frame.
  LinearImager(const Domain& domain, const Protocol& protocol, const Matrix& jacobian,
               const Vector& modelled, const Vector& measured);

  const Whitening& whitening() const { return whitening_; }
  // Takes whitened differences. Unless given, the regularisation is the one under which they are
  // likeliest.
  Estimate estimate(const Vector& whitened, std::optional<double> regularisation = {}) const;
  // The standard deviation that is left at each pixel, unmasked.
  Vector deviations(const Estimate& estimate, int pixels) const;

  std::size_t bytes() const;

 private:
  Whitening whitening_;
  double reference_size_ = 0;
  double reference_misfit_ = 0;
  // The singular value decomposition of the whitened Jacobian, with the largest value scaled to 1.
  double scale_ = 1;
  Matrix left_;
  Vector values_;
  Eigen::MatrixXf right_;  // Each frame reads all of it, and an image needs few digits.
  // For each level of regularisation λ: 1 / (1 + s² / λ²) for each singular value s, the sum of
  // their logarithms, and the share of the prior's deviation that is left on a coarse grid.
  Matrix shrinkages_;
  Vector log_volumes_;
  Matrix spreads_;
};

}  // namespace dtn
