// The nonlinear model of how blobs change the readings, with its derivatives. It solves loosely,
// since no instrument is better. Not safe to share between threads.
#pragma once

#include "core/imaging/blob.h"

namespace dtn {

// Refers to all that it is given. The reference state has no inclusions.
class BlobModel {
 public:
  // For each blob in turn: its terms, and then its contrast.
  static constexpr Index kParameters = Blob::kTerms + 1;

  BlobModel(ForwardModel& model, const ForwardSolution& reference, const Protocol& protocol,
            const Whitening& whitening);

  const Domain& domain() const { return model_.domain(); }
  // The whitened change from the reference. Throws an Error if the blobs touch.
  Vector change(std::span<const Blob> blobs);
  Matrix jacobian(std::span<const Blob> blobs);

 private:
  Medium medium_with(std::span<const Blob> blobs) const;
  Vector readings(const ForwardSolution& solution) const {
    return protocol_.read(solution.transfer()).real();
  }

  ForwardModel& model_;
  const Medium& background_;
  const Protocol& protocol_;
  const Whitening& whitening_;
  Vector baseline_;
};

}  // namespace dtn
