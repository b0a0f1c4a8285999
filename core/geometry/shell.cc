#include "core/geometry/shell.h"

#include "core/error.h"
#include "core/geometry/canonical.h"

namespace dtn {
namespace {

class EllipsoidShell final : public Shell {
 public:
  EllipsoidShell(Position center, Position semi_axes, double angle)
      : center_(std::move(center)),
        axes_(std::move(semi_axes)),
        turn_(Eigen::AngleAxisd(angle, Position::UnitZ())) {}

  // The height is exact for a sphere, and otherwise to first order.
  Level at(const Position& position) const override {
    const Position scaled = (turn_.transpose() * (position - center_)).cwiseQuotient(axes_);
    const Position slope = scaled.cwiseQuotient(axes_);
    if (slope.isZero(0)) return {-axes_.minCoeff(), Position::UnitX()};
    return {scaled.norm() * (scaled.norm() - 1) / slope.norm(), turn_ * slope.normalized()};
  }

  Bounds bounds() const override {
    const Position reach = (turn_ * axes_.asDiagonal()).rowwise().norm();
    return {center_ - reach, center_ + reach};
  }

  // Fibonacci's spiral.
  std::vector<Position> samples() const override {
    std::vector<Position> points(2000);
    for (double k = 0; Position & point : points) {
      const double z = 1 - (2 * k + 1) / static_cast<double>(points.size());
      const Point across = std::polar(std::sqrt(1 - z * z), 2 * kPi * std::numbers::phi * k++);
      point = center_ + turn_ * axes_.cwiseProduct(to_position(across, z));
    }
    return points;
  }

  std::vector<double> signature() const override {
    return {-1,        center_.x(), center_.y(), center_.z(), axes_.x(),
            axes_.y(), axes_.z(),   turn_(0, 0), turn_(1, 0)};
  }

 private:
  Position center_;
  Position axes_;
  Eigen::Matrix3d turn_;
};

class TubeShell final : public Shell {
 public:
  TubeShell(std::shared_ptr<const Domain> outline, double low, double high)
      : outline_(std::move(outline)), low_(low), high_(high) {
    for (const Loop& loop : outline_->loops()) {
      for (const Joint& joint : loop.joints()) {
        // Between long edges even a slight turn is a corner.
        const bool is_long = joint.shorter_edge > outline_->diameter() / 12;
        if (std::abs(joint.turn) > kCreaseAngle / (is_long ? 20 : 1)) add_crease(joint, loop);
      }
    }
  }

  Level at(const Position& position) const override {
    const Point point = outline_->to_local(to_point(position));
    const auto [place, height] = outline_->nearest(point);
    const bool is_on = std::abs(height) < 1e-6 * outline_->diameter();
    return {height, to_position(is_on ? place.normal : (point - place.point) / height)};
  }

  Bounds bounds() const override {
    return {lifted(outline_->bounds().low, low_), lifted(outline_->bounds().high, high_)};
  }

  std::vector<Position> samples() const override {
    constexpr int kRings = 16;
    constexpr int kAround = 200;
    std::vector<Position> points;
    for (const Loop& loop : outline_->loops()) {
      for (int k = 0; k < kRings * kAround; ++k) {
        points.push_back(lifted(loop.at(k * loop.length() / kAround).point,
                                std::lerp(low_, high_, (k + 0.5) / (kRings * kAround))));
      }
    }
    return points;
  }

  std::span<const Sheet> creases() const override { return creases_; }
  std::vector<double> signature() const override { return dtn::signature(outline_->shape().outer); }
  std::size_t bytes() const override { return outline_->bytes(); }

 private:
  Position lifted(Point local, double z) const { return to_position(outline_->to_user(local), z); }

  void add_crease(const Joint& joint, const Loop& loop) {
    const Position foot = lifted(joint.place.point, low_);
    creases_.push_back(
        {.level = plane_through(foot, to_position(turned_right(joint.place.normal))),
         .distance = [foot](const Position& at) { return (at - foot).head<2>().norm(); },
         .bounds = {foot, lifted(joint.place.point, high_)},
         .size = std::min(2 * joint.shorter_edge, loop.length() / 4)});
  }

  std::shared_ptr<const Domain> outline_;
  double low_;
  double high_;
  std::vector<Sheet> creases_;
};

}  // namespace

std::shared_ptr<const Shell> ellipsoid(const Position& center, const Position& semi_axes,
                                       double angle_degrees, std::string_view label) {
  if (!((semi_axes.array() > 1e-30).all() && semi_axes.maxCoeff() < 1e30 &&
        center.norm() < 1e8 * semi_axes.maxCoeff() && std::isfinite(angle_degrees))) {
    throw Error(Fault::kGeometry,
                "{} has the centre {} and the radii {}; its numbers must be finite, its radii "
                "positive, and its centre within 1e8 of those from the origin",
                label, to_string(center, 3), to_string(semi_axes, 3));
  }
  return std::make_shared<EllipsoidShell>(center, semi_axes, angle_degrees * kPi / 180);
}

std::shared_ptr<const Shell> tube(std::shared_ptr<const Domain> outline, double low, double high) {
  return std::make_shared<TubeShell>(std::move(outline), low, high);
}

}  // namespace dtn
