// Everything about a request for images that does not depend on its frames.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/imaging/linear.h"
#include "server/query/reference.h"

namespace dtn::server {

// Refers to the call and the request.
class Imager {
 public:
  Imager(const Call& call, const v1::ReconstructRequest& request);

  // With the operator's name and the background, and no images.
  v1::ReconstructResponse heading() const;
  void add_images(const v1::Frames& message, v1::ReconstructResponse& response);

 private:
  // The reference state that was fitted.
  struct State {
    Background background;
    std::shared_ptr<const Response> response;
    std::size_t bytes() const { return response->bytes() + complex_bytes(background.readings); }
  };
  // For the readings that one frame shares with the reference.
  struct Reconstruction {
    Protocol protocol;
    ComplexVector reference;  // Normalised, and without grounds.
    LinearImager imager;
    std::size_t bytes() const {
      return protocol.bytes() + complex_bytes(reference) + imager.bytes();
    }
  };
  struct Picture {
    Vector values;
    Vector values_imag;  // Empty if they are real.
    Vector deviations;
  };

  std::shared_ptr<const Reconstruction> reconstruction_for(const std::vector<Index>& present);
  // Measured values as the model has them: with signs, and at unit conductivity.
  ComplexVector normalised(const ComplexVector& kept) const;
  Picture image(const ComplexVector& frame, int number, v1::ReconstructResponse& response);
  Vector add_objects(const Reconstruction& with, const Vector& change, const Vector& frame,
                     int number, v1::ReconstructResponse& response) const;

  const Call& call_;
  const v1::ReconstructRequest& request_;
  Experiment experiment_;
  Reference reference_;
  std::shared_ptr<const Canvas> canvas_;
  std::string key_;
  std::shared_ptr<const State> state_;
  // That of the last frame, which the next is likely to share.
  std::vector<Index> present_;
  std::shared_ptr<const Reconstruction> last_;
};

}  // namespace dtn::server
