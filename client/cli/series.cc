#include "client/cli/series.h"

#include <algorithm>

namespace dtn::cli {
namespace {

using client::Matrix;
using Eigen::Index;

constexpr Index kFramesAtOnce = 256;
constexpr Index kSampledFrames = 64;
constexpr double kLostFactor = 5;

v1::Frames message_of(const Rows& rows) {
  v1::Frames message;
  *message.mutable_values() = client::to_message(rows.real);
  if (rows.imag.size() > 0) *message.mutable_values_imag() = client::to_message(rows.imag);
  return message;
}

Eigen::ArrayXd mean_sizes(const Matrix& frames) {
  const auto known = !frames.array().isNaN();
  return known.select(frames.array().abs(), 0).rowwise().sum() /
         known.rowwise().count().cast<double>();
}

}  // namespace

v1::Frames Series::frames(Index first, Index most) const {
  return message_of(read(first, std::min(most, count - first)));
}

// Without lost frames, and any others that are far from the usual size.
v1::Frames Series::mean(Index first, Index end) const {
  const Eigen::ArrayXd sampled = mean_sizes(evenly_from(first, end).real);
  std::vector<double> known(sampled.begin(), sampled.end());
  std::erase_if(known, [](double size) { return !(size > 0); });
  std::ranges::sort(known);
  const double usual = known.empty() ? 0 : known[known.size() / 2];

  Rows sums = read(first, 1);
  sums.real.setZero();
  sums.imag.setZero();
  Matrix counts = sums.real;
  for (; first < end; first += kFramesAtOnce) {
    const auto [real, imag] = read(first, std::min(kFramesAtOnce, end - first));
    const Eigen::ArrayXd sizes = mean_sizes(real);
    const auto missing =
        ((imag.size() > 0 ? Matrix(real + imag) : real).array().isNaN() ||
         (sizes > kLostFactor * usual || kLostFactor * sizes < usual).replicate(1, real.cols()))
            .eval();
    counts += (!missing).cast<double>().matrix().colwise().sum();
    sums.real += missing.select(0, real).colwise().sum();
    if (imag.size() > 0) sums.imag += missing.select(0, imag).colwise().sum();
  }
  sums.real.array() /= counts.array();
  if (sums.imag.size() > 0) sums.imag.array() /= counts.array();
  return message_of(sums);
}

v1::Frames Series::sample() const { return message_of(evenly_from(0, count)); }

Rows Series::evenly_from(Index first, Index end) const {
  const Index size = std::min(end - first, kSampledFrames);
  Rows rows = read(first, size);
  for (Index k = 1; size < end - first && k < size; ++k) {
    const auto [real, imag] = read(first + k * (end - first) / size, 1);
    rows.real.row(k) = real;
    if (imag.size() > 0) rows.imag.row(k) = imag;
  }
  return rows;
}

}  // namespace dtn::cli
