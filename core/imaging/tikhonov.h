// Tikhonov regularisation, read as the posterior of a Gaussian prior (docs/theory.md#imaging). The
// unknowns are independent beforehand, and of one size. Immutable.
#pragma once

#include <optional>

#include "core/imaging/noise.h"

namespace dtn {

class Tikhonov {
 public:
  struct Estimate {
    Vector amounts;  // Of the modes.
    double regularisation = 0;
    double prior_deviation = 0;
    double misfit = 0;
  };

  // `jacobian` has a row for each reading. The vectors are the reference frame.
  Tikhonov(const Protocol& protocol, const Matrix& jacobian, const Vector& modelled,
           const Vector& measured);

  const Whitening& whitening() const { return whitening_; }
  // The Jacobian's right singular vectors.
  const Matrix& modes() const { return modes_; }
  // A change of the measured values, as the members below take it.
  Vector whitened(const Vector& change) const { return whitening_(whitening_.calibrated(change)); }

  // By default with the likeliest regularisation that is at least `least`, which by default is what
  // the errors of a linear model allow.
  Estimate estimate(const Vector& whitened, std::optional<double> regularisation = {},
                    std::optional<double> least = {}) const;
  // How much of each mode a unit of its own pattern of readings gives.
  Eigen::ArrayXd gains(double regularisation) const;

  // For pixels at which the modes have these values and the prior these variances: the share of the
  // unknowns' prior deviation that is left, with a column for each level of regularisation.
  Matrix spreads(const Matrix& painted, const Vector& variances) const;
  static Index level_of(double regularisation);

  std::size_t bytes() const;

 private:
  double least_for_linear(const Vector& whitened) const;
  // `seen` is the change along the left singular vectors, and `unreachable` the square of the rest.
  double likeliest(const Eigen::ArrayXd& seen, double unreachable, double least) const;

  Whitening whitening_;
  double reference_size_ = 0;
  double reference_misfit_ = 0;
  // The singular value decomposition of the whitened Jacobian, with the largest value scaled to 1.
  double scale_ = 1;
  Matrix left_;
  Vector values_;
  Matrix modes_;
  // For each level of regularisation λ: 1 / (1 + s² / λ²) for each singular value s, and the sum of
  // their logarithms.
  Matrix shrinkages_;
  Vector log_volumes_;
};

}  // namespace dtn
