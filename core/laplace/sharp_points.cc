#include "core/laplace/sharp_points.h"

namespace dtn {

SharpPoints::SharpPoints(std::span<const SharpPoint> all) : all_(all.begin(), all.end()) {
  std::vector<Bounds> boxes;
  for (const SharpPoint& sharp : all)
    boxes.push_back(to_bounds(Box::around(sharp.point, sharp.margin)));
  if (!boxes.empty()) margins_ = BoxTree(boxes);
}

const SharpPoint* SharpPoints::nearest(Point point) const {
  const SharpPoint* best = nullptr;
  if (all_.empty()) return best;
  double least = kInfinity;
  margins_.approach(to_position(point), [&](int i) {
    if (const double square = std::norm(all_[i].point - point); square < least) {
      least = square;
      best = &all_[i];
    }
    return least;
  });
  return best;
}

double SharpPoints::concentration(Point point, double distance) const {
  const SharpPoint* sharp = nearest(point);
  if (sharp == nullptr || sharp->alpha >= 1) return 1;
  return std::pow(std::min(distance / length(sharp->point - point), 1e40), 1 - sharp->alpha);
}

bool SharpPoints::derivative_promised(Point point) const {
  bool promised = true;
  margins_.for_each_meeting(Bounds(to_position(point)), [&](int i) {
    promised &= length(all_[i].point - point) >= all_[i].margin;
  });
  return promised;
}

}  // namespace dtn
