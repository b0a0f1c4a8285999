#include "core/imaging/linear.h"

namespace dtn {
namespace {

// Temperature and water level change the whole body at once. This is relative to a bump's
// deviation.
constexpr double kUniformDeviation = 0.3;

// On a body that is unlike the model, the electrodes are not where it has them, and they move. The
// bumps beside them would take all that up, so they are made smaller as they are more sensitive.
Vector prior_deviations(const Baseline& baseline, const BumpJacobian& jacobian) {
  const Eigen::ArrayXd sizes =
      jacobian.values.leftCols(jacobian.values.cols() - 1).colwise().norm();
  // A mean in which the bumps outside the body hardly count.
  const double usual = std::pow(sizes.sqrt().sum() / sizes.pow(0.25).sum(), 4);
  const double power = unlikeness(baseline.modelled.real(), baseline.reference.real()) / 2;
  Vector deviations = Vector::Ones(jacobian.values.cols());
  deviations.head(sizes.size()) = (1 + sizes / usual).pow(-2 * power);
  return deviations;
}

}  // namespace

BumpJacobian::BumpJacobian(const Body& body, const Matrix& by_cells) {
  const Canvas cells(body, cells_of(body));
  values.resize(by_cells.cols(), cells.bumps() + 1);
  values << cells.gather(by_cells).transpose(),
      kUniformDeviation * by_cells.colwise().sum().transpose();
}

BumpJacobian::BumpJacobian(const ForwardSolution& reference, const Protocol& protocol)
    : BumpJacobian(reference.body(), reference
                                         .jacobian({.protocol = protocol,
                                                    .cells = Partition(cells_of(reference.body())),
                                                    .with_errors = false})
                                         .values) {}

Vector BumpJacobian::paint(const Canvas& canvas, const Vector& unknowns) {
  return canvas.paint(unknowns).array() + kUniformDeviation * unknowns[canvas.bumps()];
}

DifferenceImager::DifferenceImager(Baseline baseline, const Matrix& jacobian)
    : Reconstruction(std::move(baseline)),
      tikhonov_(this->baseline().protocol, jacobian, this->baseline().modelled.real(),
                this->baseline().reference.real()) {}

double DifferenceImager::linear_misfit(const Vector& change) const {
  return tikhonov_.estimate(tikhonov_.whitened(change)).misfit;
}

Image DifferenceImager::image(const ComplexVector& frame, const ImageTask& task) const {
  const ComplexVector change = frame - baseline().reference;
  const auto [amounts, regularisation, prior_deviation, misfit] =
      tikhonov_.estimate(tikhonov_.whitened(change.real()), task.regularisation);
  Image image{.values = paint(task.canvas, amounts),
              .deviations = prior_deviation *
                            task.canvas.sample(spread_pixels(),
                                               spreads().col(Tikhonov::level_of(regularisation))),
              .regularisation = regularisation,
              .misfit = misfit};
  if (is_real(change)) return image;
  image.values_imag = paint(
      task.canvas, tikhonov_.estimate(tikhonov_.whitened(change.imag()), regularisation).amounts);
  return image;
}

LinearImager::LinearImager(const Baseline& baseline, const BumpJacobian& jacobian)
    : LinearImager(baseline, jacobian, prior_deviations(baseline, jacobian)) {}

LinearImager::LinearImager(const Baseline& baseline, const BumpJacobian& jacobian,
                           const Vector& deviations)
    : DifferenceImager(baseline,
                       jacobian.values(baseline.shared, Eigen::all) * deviations.asDiagonal()),
      cells_(BumpJacobian::cells_of(baseline.solution().body())) {
  const Matrix modes = deviations.asDiagonal() * tikhonov().modes();
  modes_ = modes.cast<float>();
  const Canvas cells(baseline.solution().body(), cells_);
  Matrix painted(cells.mask().size(), modes.cols());
  for (Index i = 0; i < painted.cols(); ++i)
    painted.col(i) = BumpJacobian::paint(cells, modes.col(i));
  spreads_ = tikhonov().spreads(
      painted, cells.variances(deviations).array() + kUniformDeviation * kUniformDeviation);
}

Vector LinearImager::paint(const Canvas& canvas, const Vector& amounts) const {
  return BumpJacobian::paint(canvas, single_product(modes_, amounts));
}

Vector LinearImager::paint_bumps(const Canvas& canvas, const Vector& amounts) const {
  return canvas.paint(single_product(modes_, amounts));
}

std::size_t LinearImager::bytes() const {
  return baseline().bytes() + tikhonov().bytes() + modes_.size() * sizeof(float) +
         bytes_of(spreads_);
}

}  // namespace dtn
