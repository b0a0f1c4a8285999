// How far to trust each reading of a difference between two frames.
#pragma once

#include "core/eit/protocol.h"

namespace dtn {

// One over each reading's error, up to a factor: that has a floor, and a part in proportion to it.
// Those are equal at this share of the readings' root mean square.
Vector reading_weights(const Vector& readings, double floor = 0.3);
// With the floor under which errors of these sizes are likeliest, and the usual geometric mean.
Vector likeliest_weights(const Vector& readings, const Vector& errors);
// How many readings, by the look of their weighted errors, tell no more than one independent one.
double error_clumping(const Protocol& protocol, const Vector& errors);
// What drifts of the contact impedances and of the instrument's ground do to the readings, with a
// column for each.
Matrix drift_patterns(const Protocol& protocol);

// From 0 for a reference frame that the model fits as it does a tank's, to 1 for a chest's.
double unlikeness(const Vector& modelled, const Vector& measured);

// Turns differences into ones whose errors are about equal and independent:
// - Each channel's gain is calibrated on the reference frame, or each reading's.
// - A reading's error has a floor, a part in proportion to the reading, and a part in proportion
//   to how badly the model fits its channel in the reference frame.
// - Changes that contact impedances or the ground alone could cause are discounted: those drift.
class Whitening {
 public:
  // The reference frame as the model has it, and as it was measured.
  Whitening(const Protocol& protocol, const Vector& modelled, const Vector& measured);

  // From measured values to those of an instrument with ideal gains.
  Vector calibrated(const Vector& measured) const { return measured.cwiseQuotient(gains_); }
  // Each column is a set of readings.
  Matrix operator()(const MatrixView& differences) const;
  // The same, but blind to changes along this direction too.
  Whitening discounting(const Vector& direction) const;
  // What the model misses of the reference frame once the channels are calibrated.
  const Vector& unexplained() const { return unexplained_; }
  // How many independent readings that leaves.
  Index freedom() const { return weights_.size() - drifts_.cols(); }

  std::size_t bytes() const { return bytes_of(drifts_); }

 private:
  Vector gains_;
  Vector unexplained_;
  Vector weights_;
  Matrix drifts_;  // Orthonormal.
};

}  // namespace dtn
