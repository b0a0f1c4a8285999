// Images into a response, one frame at a time.
#pragma once

#include "core/imaging/reconstruction.h"
#include "dtn/v1/eit.pb.h"

namespace dtn::server {

// Refers to the canvas and the response.
class ImageWriter {
 public:
  // Each image comes with this many contact impedances.
  ImageWriter(const Canvas& canvas, Index frames, Index contacts, v1::ReconstructResponse& response)
      : canvas_(canvas), frames_(frames), contacts_(contacts), response_(response) {}

  // The factors take its values, and its ζ, to the user's units.
  void add(const Image& image, Complex conductivity, Complex impedance);
  void add_classes(const Image& image);
  // All NaN.
  void add_lost(bool with_estimates);

 private:
  // The current frame's. The first use of a matrix fills it with the blank.
  Eigen::Map<Vector> row_of(v1::Matrix& matrix, const Vector& blank) const;

  const Canvas& canvas_;
  Index frames_;
  Index contacts_;
  v1::ReconstructResponse& response_;
};

}  // namespace dtn::server
