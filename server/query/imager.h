// Everything about a request for images that does not depend on its frames.
#pragma once

#include <memory>
#include <string>

#include "core/imaging/difference.h"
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
  struct Reference {
    Background background;
    v1::FitBackgroundResponse message;
    v1::TrainingOptions options;  // Its operator's, which may be finer than the request's.
    std::vector<SharedPart> operators;
    std::size_t bytes() const { return background.bytes(); }
  };
  struct Reconstruction {
    DifferenceImager imager;
    std::vector<SharedPart> operators;
    std::size_t bytes() const { return imager.bytes(); }
  };

  const DifferenceImager& imager_for(const ComplexVector& frame, int number);
  Image add_image(const ComplexVector& frame, int number, v1::ReconstructResponse& response);
  Vector add_objects(const Segmentation& found, int number,
                     v1::ReconstructResponse& response) const;

  const Call& call_;
  const v1::ReconstructRequest& request_;
  Experiment experiment_;
  std::shared_ptr<const Canvas> canvas_;
  std::string key_;  // Of the experiment with its protocol.
  std::string reference_key_;
  std::shared_ptr<const Reference> reference_;
  // That of the last frame, which the next is likely to share.
  std::shared_ptr<const Reconstruction> last_;
};

}  // namespace dtn::server
