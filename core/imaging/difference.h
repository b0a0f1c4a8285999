// Images of how a frame differs from the reference frame. Immutable, and so safe to share between
// threads.
#pragma once

#include "core/eit/background.h"
#include "core/imaging/segment.h"

namespace dtn {

// Of the change in conductivity, row by row from the top.
struct Image {
  Vector values;
  Vector values_imag;  // Empty if they are real.
  Vector deviations;
  double regularisation = 0;
  double misfit = 0;  // The share of the whitened change that it leaves unexplained.
};

// The reference's readings, by their places among its own, that a frame has too.
std::vector<Index> shared_readings(const Background& background, const ComplexVector& frame);

// For the frames that share one set of readings with the reference.
class DifferenceImager {
 public:
  // `jacobian` is for all of the reference's readings.
  DifferenceImager(const Domain& domain, std::shared_ptr<const Background> background,
                   const BumpJacobian& jacobian, std::vector<Index> shared);

  const std::vector<Index>& shared() const { return shared_; }
  // A frame of the whole protocol as the model has it: with signs, at unit conductivity, and
  // without grounds. The other members take these.
  ComplexVector normalised(const ComplexVector& frame) const;
  // Whether it differs from the reference in a way that no change of conductivity explains.
  bool is_implausible(const ComplexVector& values) const;
  // Unless given, the regularisation is chosen from the frame.
  Image image(const ComplexVector& values, const Canvas& canvas,
              std::optional<double> regularisation = {}) const;
  Segmentation segment(const ComplexVector& values, ForwardModel& model) const;

  std::size_t bytes() const;

 private:
  ComplexVector shared_part(const ComplexVector& kept) const;
  LinearImager::Estimate estimate(const Vector& change, std::optional<double> regularisation) const;

  std::shared_ptr<const Background> background_;
  std::vector<Index> shared_;
  Protocol protocol_;
  ComplexVector modelled_;  // All of the reference's readings.
  ComplexVector reference_;
  LinearImager linear_;
};

}  // namespace dtn
