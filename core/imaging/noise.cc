#include "core/imaging/noise.h"

#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr double kMisfitWeight = 10;
constexpr double kMostGain = 2;
constexpr double kMostOwnGain = 10;
constexpr double kCloseMisfit = 0.12;
constexpr double kFarMisfit = 0.24;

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

Vector reading_weights(const Vector& readings, double floor) {
  const Eigen::ArrayXd squares = readings.array().square();
  return (squares + floor * floor * squares.mean()).rsqrt();
}

Vector likeliest_weights(const Vector& readings, const Vector& errors) {
  const double usual = reading_weights(readings).array().log().mean();
  Vector best;
  for (const double floor : {0.03, 0.1, 0.3, 1.0, 3.0, 30.0}) {
    Vector weights = reading_weights(readings, floor);
    weights *= std::exp(usual - weights.array().log().mean());
    if (best.size() == 0 || weights.dot(errors) < best.dot(errors)) best = weights;
  }
  return best;
}

// As a table of drives and measures, independent errors have about m n / (m + n) singular values
// that matter, and those of a few channels or of a smooth cause have a few.
double error_clumping(const Protocol& protocol, const Vector& errors) {
  const auto drives = static_cast<double>(protocol.drives.cols());
  const auto measures = static_cast<double>(protocol.measures.cols());
  if (drives * measures > 10 * static_cast<double>(protocol.size()) || errors.isZero(0)) return 1;
  Matrix table = Matrix::Zero(protocol.drives.cols(), protocol.measures.cols());
  for (Index i = 0; const auto& [drive, measure] : protocol.readings)
    table(drive, measure) = errors[i++];
  if (drives > measures) table.transposeInPlace();
  const double rank = std::pow(table.squaredNorm(), 2) / outer_product(table, table).squaredNorm();
  return std::max(1.0, drives * measures / (drives + measures) / rank);
}

// To first order, a contact's resistance adds to its own electrode's voltage in proportion to its
// current.
Matrix drift_patterns(const Protocol& protocol) {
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
  return drifts;
}

double unlikeness(const Vector& modelled, const Vector& measured) {
  const double misfit = (measured - modelled).norm() / measured.norm();
  return std::clamp((misfit - kCloseMisfit) / (kFarMisfit - kCloseMisfit), 0.0, 1.0);
}

Whitening::Whitening(const Protocol& protocol, const Vector& modelled, const Vector& measured) {
  const Eigen::ArrayXd model = modelled;
  const Eigen::ArrayXd variances = reading_weights(modelled).array().square().inverse();
  // A channel that is always near zero says nothing of its gain, which then stays at 1.
  constexpr double kDoubt = 1e-3;
  gains_ = ((channel_means(protocol, model * measured.array() / variances) + kDoubt) /
            (channel_means(protocol, model.square() / variances) + kDoubt))
               .max(1 / kMostGain)
               .min(kMostGain);
  unexplained_ = modelled - calibrated(measured);
  // Where the body is far from the model, as a chest is, each reading has a gain of its own.
  // Changes are then taken relative to the reference.
  const double own_share = unlikeness(modelled, measured);
  const Eigen::ArrayXd doubts = kDoubt * variances;
  const Eigen::ArrayXd own_gains = ((model * measured.array() + doubts) / (model.square() + doubts))
                                       .max(1 / kMostOwnGain)
                                       .min(kMostOwnGain);
  gains_.array() *= (own_gains / gains_.array()).pow(own_share);
  const Eigen::ArrayXd misfits = ((1 - own_share) * (measured - modelled)).array().square();
  weights_ = (variances + kMisfitWeight * kMisfitWeight * channel_means(protocol, misfits)).rsqrt();

  const Singular singular = decompose(weights_.asDiagonal() * drift_patterns(protocol));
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
