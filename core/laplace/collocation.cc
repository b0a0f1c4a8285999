#include "core/laplace/collocation.h"

#include <algorithm>

#include "core/data/survey.h"

namespace dtn {
namespace {

constexpr double kPointsPerCharge = 2.2;
constexpr int kChecksPerPatch = 4;
constexpr double kFluxMargin = 1e-3;
// At a knot or a tangent joint, flux errs about five times as much as elsewhere for the same
// misfit.
constexpr double kJointAllowance = 8;
constexpr double kFinerAtWeakBreak = 30;
// Heavier rows would drown the others in their rounding errors.
constexpr double kHeaviest = 1e5;

// How points crowd towards one end of a stretch.
class Crowding {
 public:
  Crowding() = default;
  Crowding(const Singularity& at, double spacing)
      : sharp_(at.sharp || at.weak_break),
        scale_(at.reach > 0 ? std::min(at.scale, at.reach) : at.scale),
        fineness_(std::min(1.0, 20 / static_cast<double>(at.line_source().size() + 1))),
        widest_(0.7 * at.scale / static_cast<double>(at.line_source().size() + 4)),
        margin_(at.sharp ? kFluxMargin * at.shorter_edge : kInfinity),
        blind_spot_(
            at.sharp ? std::min({kCornerBlindSpot * at.shorter_edge, at.scale / 1e3, spacing / 20})
                     : std::min(scale_, spacing) / (at.weak_break ? kFinerAtWeakBreak * 20 : 20)) {
    if (at.innermost == 0) return;
    blind_spot_ = std::min(blind_spot_, at.innermost / 5);
    steepest_ = at.cluster_step() / 2;
  }

  double blind_spot() const { return blind_spot_; }
  double margin() const { return margin_; }

  // Geometric, with a ratio that grows where only the lowest powers are left to resolve, and
  // never so sparse that the line source has more unknowns than there are points around it.
  double width(double distance) const {
    if (scale_ == 0) return kInfinity;
    distance = std::max(distance, blind_spot_);
    const double depth = std::max(0.0, std::log(scale_ / distance));
    const double ratio = fineness_ * (0.3 + 0.14 * depth) * (sharp_ ? 1 : 1.5);
    return std::min(std::min(ratio, steepest_) * distance, widest_ + 0.1 * distance);
  }

  // The longest a patch may be, for its misfit to be about even.
  double patch_limit(double distance) const { return sharp_ ? 1.5 * distance : kInfinity; }
  double wavelength(double distance) const { return std::max(distance, margin_); }

 private:
  bool sharp_ = false;
  double scale_ = 0;
  double fineness_ = 1;
  double steepest_ = kInfinity;
  double widest_ = kInfinity;
  double margin_ = kInfinity;
  double blind_spot_ = 0;
};

double thinness(const Domain& domain, const Place& middle, double length) {
  double factor = 1;
  for (; factor < 1e4; factor *= 2) {
    const double depth = length / (8 * factor);
    if (-domain.nearest(middle.point - depth * middle.normal).height > 0.7 * depth) break;
  }
  return factor;
}

bool near_smooth_joint(const Loop& loop, double s, double reach) {
  const std::span<const Joint> joints = loop.joints();
  const auto along = [](const Joint& joint) { return joint.place.s; };
  const double from = loop.wrapped(s - reach);
  const std::size_t first = std::ranges::upper_bound(joints, from, {}, along) - joints.begin();
  for (std::size_t k = 0; k < joints.size(); ++k) {
    const Joint& joint = joints[(first + k) % joints.size()];
    if (loop.wrapped(joint.place.s - from) >= 2 * reach) break;
    if (joint.kind != Joint::Kind::kCorner) return true;
  }
  return false;
}

class Builder {
 public:
  explicit Builder(const Layout& layout) : layout_(layout) {}

  void add_loop(int loop) {
    std::vector<std::pair<double, Crowding>> ends;
    for (const Singularity& singularity : layout_.singularities()) {
      if (singularity.place.loop != loop || !singularity.active()) continue;
      const Crowding crowding(singularity, layout_.spacing(loop).at(singularity.place.s));
      ends.emplace_back(singularity.place.s, crowding);
      if (singularity.sharp) {
        result_.sharp_points.push_back({.point = singularity.place.point,
                                        .alpha = singularity.exponent(1),
                                        .margin = crowding.margin(),
                                        .blind_spot = crowding.blind_spot()});
      }
    }
    if (ends.empty()) ends.emplace_back(0, Crowding());
    ends.emplace_back(ends[0].first + layout_.domain().loops()[loop].length(), ends[0].second);
    for (std::size_t i = 1; i < ends.size(); ++i) {
      add_stretch(loop, ends[i - 1].first, ends[i].first, ends[i - 1].second, ends[i].second);
    }
  }

  Collocation finish() {
    result_.weights = Eigen::Map<Vector>(weights_.data(), std::ssize(weights_));
    return std::move(result_);
  }

 private:
  void add_stretch(int index, double begin, double end, const Crowding& start,
                   const Crowding& stop) {
    const Domain& domain = layout_.domain();
    const Loop& loop = domain.loops()[index];
    const Spacing& spacing = layout_.spacing(index);
    // Check points are at the even marks, and fitted points at the odd ones.
    const std::vector<double> marks =
        divide(begin + start.blind_spot(), end - stop.blind_spot(), [&](double s) {
          return std::min(
              {spacing.at(s) / kPointsPerCharge, start.width(s - begin), stop.width(end - s)});
        });
    const int count = static_cast<int>(marks.size());
    for (int i = 1; i < count; i += 2) {
      const double s = marks[i];
      const double wavelength =
          std::min({2 * spacing.at(s), start.wavelength(s - begin), stop.wavelength(end - s)});
      result_.points.push_back(loop.at(s));
      weights_.push_back(std::clamp(0.1 * domain.diameter() / wavelength, 1.0, kHeaviest));
    }
    const auto cell_end = [&](int check) { return check + 1 < count ? marks[check + 1] : end; };
    for (int i = 0; i < count;) {
      Patch patch{.middle = {}, .begin = i == 0 ? begin : marks[i - 1]};
      const auto fits = [&](double reach) {
        return reach - patch.begin <=
               std::min(start.patch_limit(patch.begin - begin), stop.patch_limit(end - reach));
      };
      // A lone check point at the end would make a short patch, and inflate flux estimates.
      const int left = (count - i + 1) / 2;
      const int most = left <= kChecksPerPatch + 1 ? left : kChecksPerPatch;
      do {
        result_.checks.push_back(loop.at(marks[i]));
        patch.end = cell_end(i);
        i += 2;
      } while (++patch.checks < most && fits(cell_end(i)));
      patch.middle = loop.at((patch.begin + patch.end) / 2);
      patch.slope_factor = thinness(domain, patch.middle, patch.length());
      if (near_smooth_joint(loop, patch.middle.s, patch.length() / 2 + spacing.at(patch.middle.s)))
        patch.slope_factor *= kJointAllowance;
      result_.patches.push_back(patch);
    }
  }

  const Layout& layout_;
  Collocation result_;
  std::vector<double> weights_;
};

}  // namespace

Vector Collocation::point_gaps() const {
  const Index count = std::ssize(points);
  return Vector::NullaryExpr(count, [&](Index i) {
    return std::min(length(points[i].point - points[(i + count - 1) % count].point),
                    length(points[(i + 1) % count].point - points[i].point));
  });
}

Vector Collocation::check_gaps() const {
  Vector gaps(checks.size());
  for (Index first = 0; const Patch& patch : patches) {
    gaps.segment(first, patch.checks).setConstant(patch.check_gap());
    first += patch.checks;
  }
  return gaps;
}

Matrix Collocation::patch_maxima(const MatrixView& at_checks) const {
  Matrix maxima(patches.size(), at_checks.cols());
  for (Index column = 0; column < at_checks.cols(); ++column) {
    const double* value = at_checks.col(column).data();
    for (Index row = 0; const Patch& patch : patches) {
      double largest = 0;
      for (int k = 0; k < patch.checks; ++k) largest = std::max(largest, std::abs(*value++));
      maxima(row++, column) = largest;
    }
  }
  return maxima;
}

Collocation collocate(const Layout& layout) {
  Builder builder(layout);
  for (int loop = 0; loop < std::ssize(layout.domain().loops()); ++loop) builder.add_loop(loop);
  return builder.finish();
}

}  // namespace dtn
