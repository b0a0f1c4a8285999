// Everything about a request for images that does not depend on its frames.
#pragma once

#include <memory>
#include <string>

#include "core/imaging/segment.h"
#include "server/query/algorithms.h"
#include "server/query/reference.h"

namespace dtn::server {

// Refers to the call and the request.
class Imager {
 public:
  // `progress` hears of each step of an iteration: its number and its misfit.
  Imager(const Call& call, const v1::ReconstructRequest& request,
         std::function<void(int, double)> progress = {});

  // What holds for all frames, and no images.
  const v1::ReconstructResponse& heading() const { return heading_; }
  void add_images(const v1::Frames& message, v1::ReconstructResponse& response);

 private:
  struct Fitted {
    Background background;
    v1::FitBackgroundResponse message;
    v1::TrainingOptions options;  // Its operator's, which may be finer than the request's.
    std::vector<SharedPart> operators;
    std::size_t bytes() const { return background.bytes(); }
  };
  struct Prepared {
    std::shared_ptr<const Reconstruction> reconstruction;
    std::vector<SharedPart> operators;
    std::size_t bytes() const { return reconstruction->bytes(); }
  };
  // A frame as its reconstruction takes it. Valid until another reconstruction is asked for.
  struct Readings {
    const Reconstruction& reconstruction;
    ComplexVector values;
  };

  ComplexMatrix read_series() const;
  const Reconstruction& reconstruction_for(const ComplexVector& frame);
  Readings readings_of(const ComplexVector& frame);
  // That of its strong frames. There is none for a single frame, which then chooses its own.
  std::optional<double> regularisation_for(const SeriesSample& series);
  // Without the electrodes that are bad in it alone. Throws if it is in another order.
  Readings checked(const ComplexVector& frame, bool stands_out, int number,
                   v1::ReconstructResponse& response);
  Image image_of(const Readings& readings, std::optional<double> regularisation);
  Image objects_in(const Readings& readings, int number, v1::ReconstructResponse& response);

  const Call& call_;
  const v1::ReconstructRequest& request_;
  std::function<void(int, double)> progress_;
  const Algorithm& algorithm_;
  v1::Medium own_medium_;
  Experiment experiment_;
  std::shared_ptr<const Canvas> canvas_;
  Reference reference_;
  std::shared_ptr<const Fitted> fitted_;
  v1::ReconstructResponse heading_;
  std::optional<double> regularisation_;  // Once it is known for all frames.
  Index frames_done_ = 0;
  // That of the last frame, which the next is likely to share.
  std::shared_ptr<const Prepared> last_;
};

}  // namespace dtn::server
