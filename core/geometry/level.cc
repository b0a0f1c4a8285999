#include "core/geometry/level.h"

namespace dtn {

// Newton's method. Each level takes its step in the directions that those before it leave free.
std::optional<Position> project(Position point, std::span<const LevelSet* const> levels,
                                std::optional<double> last) {
  constexpr int kMostSteps = 5;
  constexpr double kLeastSine = 0.15;
  double first_step = 0;
  for (int count = 0; count < kMostSteps; ++count) {
    Eigen::Matrix3d freedom = Eigen::Matrix3d::Identity();
    Position step = Position::Zero();
    for (const LevelSet* const& level : levels) {
      const bool is_last = last && &level == &levels.back();
      const auto [height, normal] = (*level)(point);
      const Position way = freedom * normal;
      if (way.norm() < kLeastSine) {
        if (is_last) return std::nullopt;
        continue;
      }
      step += ((is_last ? *last : 0) - height - normal.dot(step)) / way.squaredNorm() * way;
      freedom -= way * way.transpose() / way.squaredNorm();
    }
    point += step;
    if (count == 0) first_step = step.norm();
    if (step.norm() <= 1e-3 * first_step) break;
  }
  return point;
}

}  // namespace dtn
