#include "core/laplace/influence.h"

#include <algorithm>

#include "core/checkpoint.h"

namespace dtn {
namespace {

constexpr Index kMostUnclustered = 1024;
constexpr Index kPatchesInCluster = 16;
constexpr double kFarInDiagonals = 3;

}  // namespace

void cap(Matrix& errors, const Vector& largest) {
  for (Index j = 0; j < errors.cols(); ++j) errors.col(j) = errors.col(j).cwiseMin(largest[j]);
}

Influence::Influence(const Collocation& collocation, double diameter, Drift drift)
    : sharp_points_(collocation.sharp_points),
      diameter_(diameter),
      drift_(std::move(drift)),
      patches_(std::ssize(collocation.patches)) {
  std::vector<Point> middles;
  for (const Patch& patch : collocation.patches) {
    middles.push_back(patch.middle.point);
    parts_.push_back(
        {middles.back(), patch.length(), patch.slope_factor, exposure(middles.back())});
  }
  clusters_ = cluster(middles, patches_ <= kMostUnclustered ? patches_ : kPatchesInCluster);
  for (int c = 0; c < std::ssize(clusters_); ++c) {
    Part whole{.middle = clusters_[c].box.center(), .slope_factor = 0};
    for (const Index part : parts_in(c)) {
      whole.length += parts_[part].weight(false);
      whole.slope_factor += parts_[part].weight(true);
    }
    whole.slope_factor /= whole.length;
    parts_.push_back(whole);
  }
}

Influence::Exposure Influence::exposure(Point point) const {
  const SharpPoint* nearest = sharp_points_.nearest(point);
  if (nearest == nullptr) return {};
  const double distance = std::max(length(nearest->point - point), 1e-40 * diameter_);
  return {.corner_distance = distance,
          .concentration = sharp_points_.concentration(point, diameter_),
          .unsampled = std::max(1.0, nearest->blind_spot / distance),
          .gentle = nearest->alpha >= 0.5};
}

std::vector<Index> Influence::parts_in(int cluster) const {
  std::vector<Index> parts = clusters_[cluster].members;
  for (const int child : clusters_[cluster].children) parts.push_back(part_of(child));
  return parts;
}

void Influence::add_seen(const Box& box, int cluster, std::vector<Index>& parts) const {
  const Cluster& one = clusters_[cluster];
  const double size = std::max(one.box.diagonal(), parts_[part_of(cluster)].length / 100);
  if (clusters_.size() > 1 && box.distance(one.box.center()) > kFarInDiagonals * size)
    return parts.push_back(part_of(cluster));
  parts.insert(parts.end(), one.members.begin(), one.members.end());
  for (const int child : one.children) add_seen(box, child, parts);
}

std::vector<Index> Influence::parts_seen(const Box& box) const {
  std::vector<Index> parts;
  add_seen(box, static_cast<int>(clusters_.size()) - 1, parts);
  return parts;
}

// A patch of length ℓ at distance d has harmonic measure about ℓ / πd, whose gradient is about
// ℓ / d². On the patch itself, a misfit of wavelength ℓ has slope about 2π / ℓ.
Matrix Influence::kernel(const Targets& targets, std::span<const Index> parts) const {
  using Eigen::ArrayXd;
  const Index count = targets.size();
  ArrayXd x(count);
  ArrayXd y(count);
  ArrayXd closeness(count);
  ArrayXd concentration(count);
  ArrayXd unsampled(count);
  Eigen::ArrayX<bool> gentle(count);
  for (Index i = 0; i < count; ++i) {
    const Point point = targets.points[i];
    const Exposure at = targets.derivative() ? exposure(point) : Exposure{};
    x[i] = point.real();
    y[i] = point.imag();
    closeness[i] = 1 / std::sqrt(at.corner_distance);
    gentle[i] = at.gentle;
    concentration[i] = at.concentration;
    unsampled[i] = at.unsampled;
  }
  Matrix result(count, parts.size());
  ArrayXd squared(count);
  ArrayXd root(count);
  ArrayXd spread(count);
  const bool all_gentle = gentle.all();
  for (Index column = 0; const Index index : parts) {
    const auto& [middle, length, slope_factor, at] = parts_[index];
    const double blur = index < patches_ ? length / 2 : 0;
    squared = (x - middle.real()).square() + (y - middle.imag()).square() + blur * blur;
    // Single precision is ample for the square root of the distance, and much faster.
    root = (squared / (diameter_ * diameter_)).cast<float>().rsqrt().rsqrt().cast<double>() *
           std::sqrt(diameter_);
    // 1 - α is at most 1/2 at a gentle corner, and 3/4 at any.
    spread = root / std::sqrt(at.corner_distance);
    if (!at.gentle) spread *= spread.sqrt();
    spread = spread.min(at.concentration).max(1) * length;
    if (targets.derivative()) {
      root *= closeness;
      if (!all_gentle) root = gentle.select(root, root * root.sqrt());
      result.col(column++) =
          spread * slope_factor * unsampled * root.min(concentration).max(1) / squared;
    } else {
      result.col(column++) = (spread / (kPi * root.square())).min(index < patches_ ? 1 : kInfinity);
    }
  }
  return result;
}

Vector Influence::drift_gains(const Targets& targets) const {
  return concentrations(targets) * (targets.derivative() ? drift_.slope : 1);
}

// The maximum principle.
Vector Influence::largest_errors(const MatrixView& misfit) const {
  Vector largest = column_sizes(misfit);
  if (drift_.weights.size() > 0) largest += transposed_product(misfit, drift_.weights);
  return kPeakAllowance * largest;
}

Matrix Influence::errors(const Targets& targets, const MatrixView& misfit) const {
  Matrix result = sums(targets, misfit);
  if (!targets.derivative()) cap(result, largest_errors(misfit));
  return result;
}

Matrix Influence::sums(const Targets& targets, const MatrixView& misfit) const {
  const bool derivative = targets.derivative();
  Matrix means = Matrix::Zero(std::ssize(parts_), misfit.cols());
  means.topRows(patches_) = misfit;
  for (int c = 0; c + 1 < std::ssize(clusters_); ++c) {
    for (const Index part : parts_in(c))
      means.row(part_of(c)) += parts_[part].weight(derivative) * means.row(part);
    means.row(part_of(c)) /= parts_[part_of(c)].weight(derivative);
  }
  Matrix result(targets.size(), misfit.cols());
  for (const Cluster& group :
       groups_of(targets.points, kTargetBlock / 2, /*compact=*/clusters_.size() > 1)) {
    checkpoint();
    const std::vector<Index> parts = parts_seen(group.box);
    result(group.members, Eigen::all) = product(
        kernel(TargetList::chosen(targets, group.members), parts), means(parts, Eigen::all));
  }
  if (drift_.weights.size() > 0)
    result += product(drift_gains(targets), transposed_product(drift_.weights, misfit));
  result *= kPeakAllowance;
  return result;
}

Matrix Influence::gains(const Targets& targets, const MatrixView& scales) const {
  Matrix result = Matrix::Zero(std::ssize(parts_), scales.cols());
  for (const Cluster& group :
       groups_of(targets.points, kTargetBlock / 2, /*compact=*/clusters_.size() > 1)) {
    const std::vector<Index> parts = parts_seen(group.box);
    const Matrix near = kernel(TargetList::chosen(targets, group.members), parts);
    for (Index j = 0; j < scales.cols(); ++j) {
      const Vector own = scales(group.members, j);
      result(parts, j) = result(parts, j).cwiseMax(column_sizes(own.asDiagonal() * near));
    }
  }
  for (int c = static_cast<int>(clusters_.size()); c-- > 0;) {
    const double whole = parts_[part_of(c)].weight(targets.derivative());
    for (const Index part : parts_in(c)) {
      result.row(part) = result.row(part).cwiseMax(
          result.row(part_of(c)) * (parts_[part].weight(targets.derivative()) / whole));
    }
  }
  return result.topRows(patches_);
}

Vector Influence::concentrations(const Targets& targets) const {
  Vector result = Vector::Ones(targets.size());
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i)
    result[i] = sharp_points_.concentration(targets.points[i], diameter_);
  return result;
}

}  // namespace dtn
