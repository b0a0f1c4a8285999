// The D-bar method, from electrodes' measurements (docs/theory.md#d-bar). It images the real part.
#pragma once

#include "core/imaging/dbar_equation.h"
#include "core/imaging/linear.h"
#include "core/imaging/scattering.h"

namespace dtn {

class DbarImager final : public Reconstruction {
 public:
  // The baseline's medium is uniform, and the lattice has BumpJacobian's pixels. An absolute image
  // compares a frame with the model, and any other with the reference. By default the truncation
  // radius follows from the regularisation.
  DbarImager(const Baseline& baseline, std::shared_ptr<const Lattice> lattice,
             std::optional<double> radius, bool absolute);

  Image image(const ComplexVector& frame, const ImageTask& task) const override;
  std::size_t bytes() const override;

 private:
  // The change on the lattice that stands for a whitened change of the readings.
  Vector equivalent(const Tikhonov::Estimate& estimate) const;
  std::optional<Vector> conductivities(const ComplexVector& transform, double radius) const;

  std::shared_ptr<const Lattice> lattice_;
  std::optional<double> radius_;
  bool absolute_;
  Vector origin_;  // What a frame is compared with.
  Canvas cells_;
  Tikhonov completion_;
  Scattering scattering_;
  std::vector<Index> slots_;  // The pixels at which the equation is solved.
  DbarEquation equation_;
};

}  // namespace dtn
