// Absolute images: the Gauss-Newton method on the logarithms of the cells' conductivities and of
// the contact impedances (docs/theory.md#absolute-images).
#pragma once

#include "core/imaging/reconstruction.h"
#include "core/imaging/roughness.h"

namespace dtn {

class AbsoluteImager final : public Reconstruction {
 public:
  // The plane's cell engine takes this many on quadratic elements, and fewer on slower cubic ones.
  static Pixels pixels_of(const Body& body) { return Pixels::suited(body, 34, 1500); }

  // The baseline's medium is a uniform map of those pixels.
  AbsoluteImager(const Baseline& baseline, Prior prior);

  // Its regularisation is the noise that is assumed, relative to each reading.
  Image image(const ComplexVector& frame, const ImageTask& task) const override;
  std::size_t bytes() const override { return baseline().bytes() + roughness_.bytes(); }

 private:
  class Descent;

  Prior prior_;
  Pixels pixels_;
  std::shared_ptr<const Covering> covering_;
  // What has an unknown of its own.
  std::vector<Index> cells_;
  std::vector<Index> contacts_;
  Roughness roughness_;
};

}  // namespace dtn
