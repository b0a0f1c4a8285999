// Absolute images: the Gauss-Newton method on the logarithms of the cells' conductivities and of
// the contact impedances (docs/theory.md#absolute-images).
#pragma once

#include "core/imaging/reconstruction.h"
#include "core/imaging/roughness.h"

namespace dtn {

class AbsoluteImager final : public Reconstruction {
 public:
  // To a side. The cell engine takes this many on quadratic elements, and fewer on slower cubic
  // ones.
  static constexpr int kPixels = 34;

  // The baseline's medium is a uniform map of pixels.
  AbsoluteImager(const Baseline& baseline, Prior prior);

  // Its regularisation is the noise that is assumed, relative to each reading.
  Image image(const ComplexVector& frame, const ImageTask& task) const override;
  std::size_t bytes() const override { return baseline().bytes() + roughness_.bytes(); }

 private:
  class Descent;

  Prior prior_;
  std::shared_ptr<const Covering> covering_;
  // What has an unknown of its own.
  std::vector<Index> cells_;
  std::vector<Index> contacts_;
  Roughness roughness_;
};

}  // namespace dtn
