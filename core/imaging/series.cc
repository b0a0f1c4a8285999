#include "core/imaging/series.h"

#include <algorithm>
#include <numeric>

namespace dtn {
namespace {

constexpr Index kSampledFrames = 64;
constexpr double kLostFactor = 5;
constexpr double kOutstandingFactor = 1.5;

Vector magnitudes_of(const ComplexVector& frame) { return frame.cwiseAbs2().cwiseSqrt(); }

// A padded frame, or one that has lost an electrode, has zeros that say nothing of its size.
double size_of(const ComplexVector& frame) {
  const Vector sizes = magnitudes_of(frame);
  return median((sizes.array() > 0).select(sizes, NAN));
}

ComplexMatrix columns_unless(const ComplexMatrix& frames, const auto& is_unwanted) {
  std::vector<Index> kept;
  for (Index k = 0; k < frames.cols(); ++k) {
    if (!is_unwanted(frames.col(k))) kept.push_back(k);
  }
  return frames(Eigen::all, kept);
}

double distance_of(const ComplexVector& frame, const Vector& center) {
  const Vector change = magnitudes_of(frame) - center;
  return change.array().isNaN().select(0, change).norm();
}

}  // namespace

double median(const Vector& values) {
  std::vector<double> known(values.begin(), values.end());
  std::erase_if(known, [](double value) { return std::isnan(value); });
  if (known.empty()) return 0;
  const auto middle = known.begin() + std::ssize(known) / 2;
  std::ranges::nth_element(known, middle);
  return *middle;
}

SeriesSample::SeriesSample(const ComplexMatrix& frames)
    : frames_(frames.rows(), std::min(frames.cols(), kSampledFrames)) {
  Vector sizes(frames_.cols());
  for (Index k = 0; k < frames_.cols(); ++k) {
    frames_.col(k) = frames.col(k * frames.cols() / frames_.cols());
    sizes[k] = size_of(frames_.col(k));
  }
  if (frames.cols() > 1) usual_size_ = median((sizes.array() > 0).select(sizes, NAN));
  frames_ = without_lost(frames_);
  if (frames_.cols() < 2) return;
  usual_ = Vector::NullaryExpr(frames_.rows(),
                               [&](Index i) { return median(magnitudes_of(frames_.row(i))); });
  usual_distance_ = distance_of(frames_.col(ranked(usual_)[frames_.cols() / 10]), usual_);
}

bool SeriesSample::is_lost(const ComplexVector& frame) const {
  return usual_size_ > 0 &&
         std::abs(std::log(size_of(frame) / usual_size_)) > std::log(kLostFactor);
}

ComplexMatrix SeriesSample::without_lost(const ComplexMatrix& frames) const {
  return columns_unless(frames, [this](const ComplexVector& frame) { return is_lost(frame); });
}

std::vector<Index> SeriesSample::ranked(const Vector& center) const {
  const Vector distances = Vector::NullaryExpr(
      frames_.cols(), [&](Index k) { return distance_of(frames_.col(k), center); });
  std::vector<Index> order(frames_.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](Index k) { return distances[k]; });
  return order;
}

bool SeriesSample::stands_out(const ComplexVector& frame) const {
  return frames_.cols() > 1 && distance_of(frame, usual_) > kOutstandingFactor * usual_distance_;
}

ComplexMatrix SeriesSample::ordinary() const {
  return columns_unless(frames_, [this](const ComplexVector& frame) { return stands_out(frame); });
}

std::vector<ComplexVector> SeriesSample::strong(const ComplexVector& reference) const {
  if (frames_.cols() < 2) return {};
  const std::vector<Index> order = ranked(magnitudes_of(reference));
  std::vector<ComplexVector> chosen{frames_.col(order[order.size() / 10])};
  if (stands_out(frames_.col(order[0]))) chosen.emplace_back(frames_.col(order[0]));
  return chosen;
}

}  // namespace dtn
