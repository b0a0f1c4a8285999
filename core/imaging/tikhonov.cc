#include "core/imaging/tikhonov.h"

#include "core/error.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr Index kLevels = 61;  // From 1 down to 1e-6.
// The model's own errors are systematic, and the likelihood would take them for signal. They grow
// with its misfit on the reference frame, and with the size of the change, since that is
// linearised. The regularisation is at least this share of those two, and at least the next
// constant.
constexpr double kErrorShare = 0.15;
constexpr double kLeastChosen = 3e-3;

double level(Index k) { return std::pow(10, -static_cast<double>(k) / 10); }

}  // namespace

Tikhonov::Tikhonov(const Protocol& protocol, const Matrix& jacobian, const Vector& modelled,
                   const Vector& measured)
    : whitening_(protocol, modelled, measured),
      reference_size_(whitening_(modelled).norm()),
      reference_misfit_(whitening_(whitening_.unexplained()).norm() / reference_size_) {
  auto [left, values, right] = decompose_leading(whitening_(jacobian));
  if (values.size() == 0)
    throw Error(Fault::kData,
                "nothing can be imaged: the body is thinner than a pixel, or no measurement that "
                "is left depends on it");
  scale_ = values[0];
  left_ = std::move(left);
  values_ = values / scale_;
  modes_ = std::move(right);
  shrinkages_.resize(values_.size(), kLevels);
  for (Index k = 0; k < kLevels; ++k)
    shrinkages_.col(k) = (1 + (values_.array() / level(k)).square()).inverse();
  log_volumes_ = -shrinkages_.array().log().colwise().sum();
}

Index Tikhonov::level_of(double regularisation) {
  return std::clamp<Index>(std::lround(-10 * std::log10(regularisation)), 0, kLevels - 1);
}

double Tikhonov::least_for_linear(const Vector& whitened) const {
  return std::clamp(kErrorShare * (reference_misfit_ + whitened.norm() / reference_size_),
                    kLeastChosen, 0.1);
}

// With the noise's size unknown too, -2 ln likelihood = m ln(Σ shrinkage d²) + Σ ln(1 + s² / λ²).
double Tikhonov::likeliest(const Eigen::ArrayXd& seen, double unreachable, double least) const {
  const Vector squares = seen.square();
  const Index choices = 1 + level_of(least);
  const Eigen::ArrayXd energies =
      transposed_product(shrinkages_.leftCols(choices), squares).array() + unreachable;
  Index best = 0;
  (static_cast<double>(whitening_.freedom()) * energies.max(1e-300).log() +
   log_volumes_.head(choices).array())
      .minCoeff(&best);
  return level(best);
}

Eigen::ArrayXd Tikhonov::gains(double regularisation) const {
  return values_.array() / (values_.array().square() + regularisation * regularisation) / scale_;
}

Tikhonov::Estimate Tikhonov::estimate(const Vector& whitened, std::optional<double> regularisation,
                                      std::optional<double> least) const {
  const Eigen::ArrayXd seen = transposed_product(left_, whitened).array();
  const double unreachable = std::max(0.0, whitened.squaredNorm() - seen.square().sum());
  const double lambda =
      regularisation ? *regularisation
                     : likeliest(seen, unreachable, least.value_or(least_for_linear(whitened)));
  const Eigen::ArrayXd shrinkage = (1 + (values_.array() / lambda).square()).inverse();
  const double noise = std::sqrt(((shrinkage * seen.square()).sum() + unreachable) /
                                 static_cast<double>(whitening_.freedom()));
  return {.amounts = seen * gains(lambda),
          .regularisation = lambda,
          .prior_deviation = noise / (lambda * scale_),
          .misfit = std::sqrt(((shrinkage * seen).square().sum() + unreachable) /
                              std::max(whitened.squaredNorm(), 1e-300))};
}

Matrix Tikhonov::spreads(const Matrix& painted, const Vector& variances) const {
  const Matrix learned = product(painted.cwiseAbs2(), (1 - shrinkages_.array()).matrix());
  return ((-learned).colwise() + variances).cwiseMax(4e-5 * variances.maxCoeff()).cwiseSqrt();
}

std::size_t Tikhonov::bytes() const {
  return whitening_.bytes() + bytes_of(left_) + bytes_of(modes_) + bytes_of(shrinkages_);
}

}  // namespace dtn
