#include "core/eit/boundary/field_features.h"

#include <algorithm>

namespace dtn {

std::vector<Feature> features_of(const BoundarySolution& solution) {
  const ElectrodeOperator& op = solution.op();
  std::vector<Feature> features;
  for (const auto& [loop, begin, end] : op.electrodes()) {
    for (const double s : {begin, end})
      features.push_back({op.domain().loops()[loop].at(s).point, 1e-7 * (end - begin)});
  }
  for (const SharpPoint& sharp : op.model().collocation.sharp_points)
    features.push_back({sharp.point, sharp.blind_spot});
  const std::vector<Patch>& patches = op.model().collocation.patches;
  for (std::size_t i = 0; i < patches.size(); i += 4)
    features.push_back({patches[i].middle.point, 4 * patches[i].length()});
  // Those in a small hole are nearer than its patches suggest.
  for (const Point charge : op.model().sources.charges) features.push_back({charge});
  if (solution.interfaces() == nullptr) return features;
  for (const Element& panel : solution.interfaces()->layer().elements()) {
    features.push_back({panel.middle(), panel.length() / 2});
    if (!feels_corner(panel)) continue;
    for (const Point end : panel.ends())
      features.push_back({end, panel.length() / static_cast<double>(panel.basis().size() * 4)});
  }
  return features;
}

std::vector<Feature> features_near(std::span<const Feature> features, const Box& box) {
  const double radius = box.diagonal() / 2;
  const auto room = [&](const Feature& one) {
    return std::sqrt(std::norm(one.point - box.center()) + one.radius * one.radius);
  };
  double least = kInfinity;
  for (const Feature& feature : features) least = std::min(least, room(feature));
  std::vector<Feature> near;
  std::ranges::copy_if(features, std::back_inserter(near),
                       [&](const Feature& one) { return room(one) <= least + 2 * radius; });
  return near;
}

}  // namespace dtn
