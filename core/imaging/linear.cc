#include "core/imaging/linear.h"

#include "core/geometry/locate.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr Index kBumps = 26;        // To a side. One row of them lies beyond each edge.
constexpr double kBumpWidth = 0.9;  // In their spacing.
// Temperature and water level change the whole body at once. This is relative to a bump's
// deviation.
constexpr double kUniformDeviation = 0.3;
constexpr double kNegligible = 1e-7;
constexpr Index kLevels = 61;  // From 1 down to 1e-6.
// The model's own errors are systematic, and the likelihood would take them for signal. They grow
// with its misfit on the reference frame, and with the size of the change, since that is
// linearised. The regularisation is at least this share of those two, and at least the next
// constant.
constexpr double kErrorShare = 0.15;
constexpr double kLeastChosen = 3e-3;

double level(Index k) { return std::pow(10, -static_cast<double>(k) / 10); }

}  // namespace

Canvas::Canvas(const Domain& domain, int pixels) : pixels_(pixels), mask_(Index{pixels} * pixels) {
  bumps_ = Matrix::NullaryExpr(pixels, kBumps, [&](Index i, Index k) {
    const double offset =
        (static_cast<double>(i) + 0.5) / pixels * (kBumps - 2) - (static_cast<double>(k) - 0.5);
    return std::exp(-offset * offset / (2 * kBumpWidth * kBumpWidth));
  });
  Sieve inside(domain);
  for (Index i = 0; const Point center : pixel_centers(domain, pixels))
    mask_[i++] = inside(center) ? 1 : kNaN;
}

Vector Canvas::paint(const Vector& weights) const {
  const Matrix image =
      outer_product(product(bumps_, Matrix::Map(weights.data(), kBumps, kBumps)), bumps_);
  return Vector::Map(image.data(), image.size());
}

Matrix Canvas::gather(const MatrixView& images) const {
  Matrix weights(kBumps * kBumps, images.cols());
  for (Index j = 0; j < images.cols(); ++j) {
    weights.col(j) =
        product(transposed_product(bumps_, Matrix::Map(images.col(j).data(), pixels_, pixels_)),
                bumps_)
            .reshaped();
  }
  return weights;
}

BumpJacobian::BumpJacobian(const Domain& domain, const ForwardSolution& reference,
                           const Protocol& protocol, const Checkpoint& checkpoint)
    : values(protocol.size(), kBumps * kBumps + 1) {
  const Matrix by_cells =
      reference.jacobian({protocol, Partition::pixels(domain, Canvas::kCells), 1, checkpoint})
          .values;
  values << Canvas(domain, Canvas::kCells).gather(by_cells).transpose(),
      kUniformDeviation * by_cells.colwise().sum().transpose();
}

LinearImager::LinearImager(const Domain& domain, const Protocol& protocol, const Matrix& jacobian,
                           const Vector& modelled, const Vector& measured)
    : whitening_(protocol, modelled, measured) {
  const Canvas cells(domain, Canvas::kCells);
  const Singular singular = decompose(whitening_(jacobian));
  reference_size_ = whitening_(modelled).norm();
  reference_misfit_ =
      whitening_(modelled - whitening_.calibrated(measured)).norm() / reference_size_;
  scale_ = std::max(singular.values[0], std::numeric_limits<double>::min());
  const Index rank = (singular.values.array() > kNegligible * scale_).count();
  left_ = singular.left.leftCols(rank);
  values_ = singular.values.head(rank) / scale_;
  right_ = singular.right.leftCols(rank).cast<float>();

  shrinkages_ = Matrix::NullaryExpr(rank, kLevels, [&](Index i, Index k) {
    return 1 / (1 + std::pow(values_[i] / level(k), 2));
  });
  log_volumes_ = -shrinkages_.array().log().colwise().sum();
  Matrix squares(cells.mask().size(), rank);
  for (Index i = 0; i < rank; ++i)
    squares.col(i) = (cells.paint(singular.right.col(i)).array() +
                      kUniformDeviation * singular.right(kBumps * kBumps, i))
                         .square();
  const double prior_variance =
      kPi * kBumpWidth * kBumpWidth + kUniformDeviation * kUniformDeviation;
  spreads_ = (prior_variance - product(squares, (1 - shrinkages_.array()).matrix()).array())
                 .max(1e-4)
                 .sqrt();
}

// With the noise's size unknown too, -2 ln likelihood = m ln(Σ shrinkage d²) + Σ ln(1 + s² / λ²).
LinearImager::Estimate LinearImager::estimate(const Vector& whitened,
                                              std::optional<double> regularisation) const {
  const Eigen::ArrayXd amounts = transposed_product(left_, whitened).array();
  const double unreachable = std::max(0.0, whitened.squaredNorm() - amounts.square().sum());
  const auto freedom = static_cast<double>(whitening_.freedom());
  if (!regularisation) {
    const double least = kErrorShare * (reference_misfit_ + whitened.norm() / reference_size_);
    const Index choices = 1 - std::lround(10 * std::log10(std::clamp(least, kLeastChosen, 0.1)));
    const Eigen::ArrayXd energies =
        transposed_product(shrinkages_.leftCols(choices), amounts.square().matrix()).array() +
        unreachable;
    Index best = 0;
    (freedom * energies.max(1e-300).log() + log_volumes_.head(choices).array()).minCoeff(&best);
    regularisation = level(best);
  }
  const Eigen::ArrayXd squares = values_.array().square() + *regularisation * *regularisation;
  const Eigen::ArrayXd shrinkage = *regularisation * *regularisation / squares;
  const double noise = std::sqrt(((shrinkage * amounts.square()).sum() + unreachable) / freedom);
  const Vector weights =
      single_product(right_, (amounts * values_.array() / squares / scale_).matrix());
  return {.weights = weights.head(kBumps * kBumps),
          .uniform = kUniformDeviation * weights[kBumps * kBumps],
          .regularisation = *regularisation,
          .prior_deviation = noise / (*regularisation * scale_),
          .misfit = std::sqrt(((shrinkage * amounts).square().sum() + unreachable) /
                              std::max(whitened.squaredNorm(), 1e-300))};
}

Vector LinearImager::deviations(const Estimate& estimate, int pixels) const {
  const auto spread = spreads_.col(
      std::clamp<Index>(std::lround(-10 * std::log10(estimate.regularisation)), 0, kLevels - 1));
  std::vector<int> cells(pixels);
  for (int i = 0; i < pixels; ++i) cells[i] = (2 * i + 1) * Canvas::kCells / (2 * pixels);
  Vector result(Index{pixels} * pixels);
  for (Index next = 0; const Index row : cells) {
    for (const int column : cells)
      result[next++] = estimate.prior_deviation * spread[row * Canvas::kCells + column];
  }
  return result;
}

std::size_t LinearImager::bytes() const {
  return whitening_.bytes() + bytes_of(left_) + right_.size() * sizeof(float) +
         bytes_of(shrinkages_) + bytes_of(spreads_);
}

}  // namespace dtn
