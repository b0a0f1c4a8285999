#include "core/imaging/difference.h"

namespace dtn {
namespace {

// Frames in another order differ from the reference by 0.2 or more, and an image leaves 0.4 of that
// unexplained. It leaves 0.1 of the change that the largest objects cause.
constexpr double kLargeChange = 0.15;
constexpr double kLargeMisfit = 0.25;

}  // namespace

std::vector<Index> shared_readings(const Background& background, const ComplexVector& frame) {
  const std::vector<Index>& kept = background.measured.kept;
  std::vector<Index> shared;
  shared.reserve(kept.size());
  for (Index i = 0; i < std::ssize(kept); ++i) {
    if (!std::isnan(frame[kept[i]].real())) shared.push_back(i);
  }
  return shared;
}

DifferenceImager::DifferenceImager(const Domain& domain,
                                   std::shared_ptr<const Background> background,
                                   const BumpJacobian& jacobian, std::vector<Index> shared)
    : background_(std::move(background)),
      shared_(std::move(shared)),
      protocol_(background_->measured.protocol.subset(shared_)),
      modelled_(background_->readings().values),
      reference_(shared_part(background_->measured.values)),
      linear_(domain, protocol_, jacobian.values(shared_, Eigen::all),
              protocol_.without_grounds(protocol_.read(background_->solution->transfer())).real(),
              reference_.real()) {}

ComplexVector DifferenceImager::shared_part(const ComplexVector& kept) const {
  return protocol_.without_grounds(
      background_->conductivity *
      background_->measured.with_signs(kept, modelled_)(std::span(shared_)));
}

ComplexVector DifferenceImager::normalised(const ComplexVector& frame) const {
  return shared_part(frame(std::span(background_->measured.kept)));
}

LinearImager::Estimate DifferenceImager::estimate(const Vector& change,
                                                  std::optional<double> regularisation) const {
  const Whitening& whitening = linear_.whitening();
  return linear_.estimate(whitening(whitening.calibrated(change)), regularisation);
}

bool DifferenceImager::is_implausible(const ComplexVector& values) const {
  const Complex cosine = reference_.dot(values) / (reference_.norm() * values.norm());
  if (!(cosine.real() > 0)) return true;
  return 1 - std::norm(cosine) > kLargeChange * kLargeChange &&
         estimate((values - reference_).real(), {}).misfit > kLargeMisfit;
}

Image DifferenceImager::image(const ComplexVector& values, const Canvas& canvas,
                              std::optional<double> regularisation) const {
  const auto painted = [&](const LinearImager::Estimate& part) -> Vector {
    return (canvas.paint(part.weights).array() + part.uniform) * canvas.mask().array();
  };
  const Complex conductivity = background_->conductivity;
  const ComplexVector change = values - reference_;
  const LinearImager::Estimate real = estimate(change.real(), regularisation);
  const Vector relative = painted(real);
  Image image{.values = conductivity.real() * relative,
              .deviations = linear_.deviations(real, canvas.pixels()),
              .regularisation = real.regularisation,
              .misfit = real.misfit};
  image.deviations.array() *= std::abs(conductivity) * canvas.mask().array();
  if (is_real(change) && conductivity.imag() == 0) return image;
  const Vector relative_imag = painted(estimate(change.imag(), real.regularisation));
  image.values -= conductivity.imag() * relative_imag;
  image.values_imag = conductivity.imag() * relative + conductivity.real() * relative_imag;
  return image;
}

Segmentation DifferenceImager::segment(const ComplexVector& values, ForwardModel& model) const {
  const Whitening& whitening = linear_.whitening();
  return dtn::segment(model, *background_->solution, protocol_, linear_,
                      whitening.calibrated((values - reference_).real()),
                      whitening.calibrated(values.real()));
}

std::size_t DifferenceImager::bytes() const {
  return background_->bytes() + protocol_.bytes() + 2 * complex_bytes(modelled_) + linear_.bytes();
}

}  // namespace dtn
