#include "core/imaging/noise.h"

#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// Where the floor equals the proportional part, relative to the readings' root mean square.
constexpr double kFloor = 0.3;

constexpr double kMisfitWeight = 10;
constexpr double kMostGain = 2;

// For each reading, the mean of the values over its channel: the readings that share its measure.
Eigen::ArrayXd channel_means(const Protocol& protocol, const Eigen::ArrayXd& values) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(protocol.measures.cols());
  Eigen::ArrayXd counts = sums;
  std::vector<Index> channels;
  for (const Protocol::Reading& reading : protocol.readings) {
    sums[reading.measure] += values[std::ssize(channels)];
    ++counts[reading.measure];
    channels.push_back(reading.measure);
  }
  return sums(channels) / counts(channels);
}

}  // namespace

Whitening::Whitening(const Protocol& protocol, const Vector& modelled, const Vector& measured) {
  const Eigen::ArrayXd model = modelled;
  const double floor = kFloor * std::sqrt(model.square().mean());
  const Eigen::ArrayXd variances = model.square() + floor * floor;
  // A channel that is always near zero says nothing of its gain, which then stays at 1.
  constexpr double kDoubt = 1e-3;
  gains_ = ((channel_means(protocol, model * measured.array() / variances) + kDoubt) /
            (channel_means(protocol, model.square() / variances) + kDoubt))
               .max(1 / kMostGain)
               .min(kMostGain);
  const Eigen::ArrayXd misfits = (measured - modelled).array().square();
  weights_ = (variances + kMisfitWeight * kMisfitWeight * channel_means(protocol, misfits)).rsqrt();

  // To first order, a contact's resistance adds to its own electrode's voltage in proportion to its
  // current.
  const Index count = protocol.drives.rows();
  const Index grounds = protocol.ground_gains.isZero(0) ? 0 : protocol.drives.cols();
  const double current = protocol.drives.cwiseAbs().maxCoeff();
  Matrix drifts = Matrix::Zero(protocol.size(), count + grounds);
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    drifts.row(i).head(count) =
        protocol.drives.col(drive).cwiseProduct(protocol.measures.col(measure)) / current;
    if (grounds > 0) drifts(i, count + drive) = protocol.ground_gains[i];
    ++i;
  }
  drifts.array().colwise() *= weights_.array();
  const Singular singular = decompose(std::move(drifts));
  const Index rank = (singular.values.array() > 1e-9 * singular.values[0]).count();
  drifts_ = singular.left.leftCols(2 * rank < protocol.size() ? rank : 0);
}

Matrix Whitening::operator()(const MatrixView& differences) const {
  const Matrix weighted = weights_.asDiagonal() * differences;
  return weighted - product(drifts_, transposed_product(drifts_, weighted));
}

Whitening Whitening::discounting(const Vector& direction) const {
  Whitening result = *this;
  result.drifts_.conservativeResize(Eigen::NoChange, drifts_.cols() + 1);
  result.drifts_.rightCols(1) = (*this)(direction).normalized();
  return result;
}

}  // namespace dtn
