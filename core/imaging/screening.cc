#include "core/imaging/screening.h"

#include <map>

#include "core/imaging/noise.h"
#include "core/imaging/series.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// With fewer, leaving one out leaves too little to judge it by.
constexpr Index kFewestToScreen = 8;
constexpr int kMostBadShare = 4;
// The noise over a strong change that a body may cause; and a drift over the noise.
constexpr double kUsualNoise = 3e-3;
constexpr double kDriftSize = 1e4;
// An electrode is bad if the others' readings predict its own this many times worse than each
// other's. The search goes on while they do so by the next factor, since two can hide each other.
constexpr double kBadRatio = 5;
constexpr double kSuspectRatio = 1.15;
constexpr int kMostSuspects = 3;
// Smaller errors do less harm than the loss of the electrode would. All are relative to the
// readings, but for the share, which is of their usual change.
constexpr double kLeastAsymmetry = 0.05;
constexpr double kLeastMisfitOfFrame = 0.12;
constexpr double kLeastErrorOfChange = 3e-3;
constexpr double kLeastShareOfChange = 0.5;
constexpr double kSilence = 0.03;

// From a column of patterns to one key for all its multiples, and its own factor.
std::pair<std::vector<float>, double> direction_of(const Vector& pattern) {
  const auto lead = std::ranges::find_if(pattern, [](double entry) { return entry != 0; });
  const double factor = lead == pattern.end() ? 1 : *lead;
  const Eigen::VectorXf direction = (pattern / factor).cast<float>();
  return {{direction.begin(), direction.end()}, factor};
}

// For each reading: the one with drive and measure exchanged, or else itself, and the ratio of the
// two once they are weighted.
std::pair<std::vector<Index>, Vector> reciprocals(const Protocol& protocol, const Vector& weights) {
  std::map<std::vector<float>, Index> directions;
  const auto numbered = [&](const Matrix& patterns) {
    std::vector<std::pair<Index, double>> numbers;
    for (const auto pattern : patterns.colwise()) {
      const auto [direction, factor] = direction_of(pattern);
      numbers.emplace_back(directions.try_emplace(direction, directions.size()).first->second,
                           factor);
    }
    return numbers;
  };
  const auto drives = numbered(protocol.drives);
  const auto measures = numbered(protocol.measures);
  std::map<std::pair<Index, Index>, Index> by_directions;
  Vector factors = weights;
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    factors[i] *= drives[drive].second * measures[measure].second;
    by_directions[{drives[drive].first, measures[measure].first}] = i++;
  }
  std::vector<Index> partners;
  for (const auto& [drive, measure] : protocol.readings) {
    const auto partner = by_directions.find({measures[measure].first, drives[drive].first});
    partners.push_back(partner == by_directions.end() ? std::ssize(partners) : partner->second);
  }
  return {partners, factors.cwiseQuotient(factors(partners))};
}

// A matrix W, for which W Wᵀ d is the part of d that the causes explain.
Matrix explanation(const Matrix& causes) {
  Matrix normal = gram(causes.transpose());
  normal.diagonal().array() += 1;
  return divided_by_triangle(causes, cholesky(std::move(normal)));
}

}  // namespace

struct Screening::Test {
  BadElectrode::Sign sign;
  Matrix values;  // A column for each frame. A row with NaN is left out.
  double least_error = 0;
};

Screening::Screening(const Protocol& given, const Protocol& grounded,
                     const ForwardSolution& solution) {
  const Index count = given.drives.rows();
  if (count < kFewestToScreen) return;
  for (Index l = 0; l < count; ++l) {
    for (int i = 0; i < given.size(); ++i) {
      if (given.depends_on(i, l)) readings_.push(i);
    }
    readings_.close();
  }
  has_ground_ = !grounded.ground_gains.isZero(0);
  modelled_ = grounded.read(solution.transfer()).real();
  const Vector known = modelled_.array().isFinite().select(modelled_, 0);
  weights_ = reading_weights(known);
  std::tie(partners_, partner_signs_) = reciprocals(given, weights_);

  const auto side = static_cast<int>(std::clamp<Index>(count, 20, 32));
  const Lattice lattice(solution, Pixels::suited(solution.body(), side, 1000));
  const Matrix drifts = drift_patterns(grounded);
  const double noise = kUsualNoise * weights_.cwiseProduct(known).norm();
  const Index points = std::ssize(lattice.points);
  causes_.resize(given.size(), points + 1 + drifts.cols());
  causes_ << std::sqrt(points) / noise * lattice.jacobian(grounded).transpose(), modelled_ / noise,
      kDriftSize / weights_.mean() * drifts;
  causes_ = causes_.array().isFinite().select(weights_.asDiagonal() * causes_, 0);
  explained_ = explanation(causes_);
}

// Medians, which a bad electrode's readings do not move.
Complex Screening::scale_of(const ComplexVector& frame, bool magnitudes) const {
  if (modelled_.size() == 0) return 0;
  ComplexVector ratios = frame.array() / modelled_.array();
  if (magnitudes) ratios = ratios.cwiseAbs();
  const auto is_large =
      (modelled_.cwiseProduct(weights_).array().abs() > 0.3 && ratios.real().array().isFinite())
          .eval();
  const Complex ratio(median(is_large.select(ratios.real(), kNaN)),
                      median(is_large.select(ratios.imag(), kNaN)));
  return ratio == 0.0 ? 0 : 1.0 / ratio;
}

Matrix Screening::weighted(const ComplexMatrix& frames, Complex scale, bool magnitudes) const {
  const Vector factors = weights_ + 0 * modelled_;
  if (!magnitudes) return factors.asDiagonal() * (scale * frames).real();
  return factors.cwiseProduct(modelled_.cwiseSign()).asDiagonal() * (scale * frames).cwiseAbs();
}

// No fit finds these among pairs, since a piece of metal on the electrode would do the same. Where
// single voltages are measured, the instrument's ground is silent too.
std::vector<BadElectrode> Screening::silent_in(const Matrix& weighted) const {
  if (has_ground_) return {};
  const Eigen::ArrayXd expected = weights_.cwiseProduct(modelled_).cwiseAbs();
  const Eigen::ArrayXd sizes = weighted.cwiseAbs().rowwise().mean();
  std::vector<BadElectrode> found;
  for (int l = 0; l < readings_.size(); ++l) {
    const Eigen::ArrayXd ratios = sizes(readings_[l]) / expected(readings_[l]);
    if (10 * (ratios < kSilence).count() > 9 * ratios.isFinite().count())
      found.push_back({l, BadElectrode::Sign::kSilence, 1});
  }
  if (std::ssize(found) > readings_.size() / kMostBadShare) found.clear();
  return found;
}

Matrix Screening::asymmetry(const Matrix& weighted) const {
  Matrix result = weighted - partner_signs_.asDiagonal() * weighted(partners_, Eigen::all);
  for (Index i = 0; i < result.rows(); ++i) {
    if (partners_[i] == i) result.row(i).setConstant(kNaN);
  }
  return result;
}

// Left out of the fit, an electrode's readings have the errors (I - W Wᵀ)⁻¹ r, and the fit's energy
// falls by their product with r.
std::pair<BadElectrode, double> Screening::worst_of(const Test& test, const Vector& kept) const {
  const bool by_fit = test.sign == BadElectrode::Sign::kFit;
  const bool is_whole = (kept.array() > 0 || modelled_.array().isNaN()).all();
  const Matrix own_basis =
      by_fit && !is_whole ? explanation(kept.asDiagonal() * causes_) : Matrix(kept.size(), 0);
  const Matrix& basis = by_fit && is_whole ? explained_ : own_basis;
  const Matrix values = (kept.array() > 0).replicate(1, test.values.cols()).select(test.values, 0);
  const Matrix residuals = values - product(basis, transposed_product(basis, values));
  const auto frames = static_cast<double>(values.cols());
  const double total = residuals.cwiseProduct(values).sum() / frames;

  std::pair<BadElectrode, double> worst{{.sign = test.sign}, 0};
  for (int l = 0; l < readings_.size(); ++l) {
    const std::span<const int> own = readings_[l];
    const double count = kept(own).sum();
    if (count == 0 || 2 * count > kept.sum() || total < count * std::pow(test.least_error, 2))
      continue;
    Matrix freedom = -gram(basis(own, Eigen::all));
    freedom.diagonal().array() += 1 + 1e-9;
    const double gain =
        divided_by_triangle(residuals(own, Eigen::all).transpose(), cholesky(std::move(freedom)))
            .squaredNorm() /
        frames;
    const double error = std::sqrt(gain / count);
    const double ratio = error / std::sqrt(std::max(total - gain, 1e-300) / (kept.sum() - count));
    if (ratio > worst.second) worst = {{l, test.sign, error}, ratio};
  }
  return worst;
}

void Screening::search(const Test& test, std::vector<BadElectrode>& found) const {
  Vector kept = test.values.array().isFinite().rowwise().all().cast<double>();
  const auto leave_out = [&](const BadElectrode& bad) {
    kept(readings_[static_cast<int>(bad.electrode)]).setZero();
  };
  std::ranges::for_each(found, leave_out);
  std::vector<BadElectrode> suspects;
  while (std::ssize(suspects) < kMostSuspects &&
         std::ssize(found) + std::ssize(suspects) < readings_.size() / kMostBadShare) {
    const auto [worst, ratio] = worst_of(test, kept);
    if (ratio < kSuspectRatio || worst.error < test.least_error) break;
    suspects.push_back(worst);
    leave_out(worst);
    if (ratio < kBadRatio) continue;
    found.insert(found.end(), suspects.begin(), suspects.end());
    suspects.clear();
  }
}

std::vector<BadElectrode> Screening::in_frame(const ComplexVector& frame, bool magnitudes) const {
  const Complex scale = scale_of(frame, magnitudes);
  if (scale == 0.0) return {};
  const Matrix values = weighted(frame, scale, magnitudes);
  std::vector<BadElectrode> found = silent_in(values);
  search({BadElectrode::Sign::kReciprocity, asymmetry(values), kLeastAsymmetry}, found);
  search({BadElectrode::Sign::kFit, values - weights_.cwiseProduct(modelled_), kLeastMisfitOfFrame},
         found);
  return found;
}

std::vector<BadElectrode> Screening::in_changes(const ComplexMatrix& frames,
                                                const ComplexVector& reference,
                                                bool magnitudes) const {
  const Complex scale = scale_of(reference, magnitudes);
  if (scale == 0.0) return {};
  const Vector origin = weighted(reference, scale, magnitudes);
  const Matrix changes = weighted(frames, scale, magnitudes).colwise() - origin;
  const double usual = std::sqrt(median(changes.cwiseAbs2().rowwise().mean()));
  const double least = std::max(kLeastErrorOfChange, kLeastShareOfChange * usual);
  std::vector<BadElectrode> found = silent_in(changes.colwise() + origin);
  search({BadElectrode::Sign::kReciprocity, asymmetry(changes), least}, found);
  search({BadElectrode::Sign::kFit, changes, least}, found);
  return found;
}

}  // namespace dtn
