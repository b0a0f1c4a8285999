// Images into a response, one frame at a time.
#pragma once

#include "core/imaging/reconstruction.h"
#include "dtn/v1/eit.pb.h"

namespace dtn::server {

// Refers to the canvas and the response.
class ImageWriter {
 public:
  ImageWriter(const Canvas& canvas, Index frames, v1::ReconstructResponse& response)
      : canvas_(canvas), frames_(frames), response_(response) {}

  // The factors take its values, and its ζ, to the user's units.
  void add(const Image& image, Complex conductivity, Complex impedance);
  void add_classes(const Image& image);

 private:
  // The current frame's. The first use of a matrix fills it with the blank.
  Eigen::Map<Vector> row_of(v1::Matrix& matrix, const Vector& blank) const;

  const Canvas& canvas_;
  Index frames_;
  v1::ReconstructResponse& response_;
};

}  // namespace dtn::server
