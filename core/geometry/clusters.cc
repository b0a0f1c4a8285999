#include "core/geometry/clusters.h"

#include <algorithm>
#include <numeric>

namespace dtn {
namespace {

// Orders the members along the box's longer side, as far as it takes to find the widest gap near
// their middle.
Index best_cut(std::span<const Point> points, const Box& box, std::span<Index> members) {
  const Point extent = box.high - box.low;
  const Point axis = extent.real() > extent.imag() ? Point(1, 0) : Point(0, 1);
  const auto along = [&](Index i) { return dot(points[i], axis); };
  const Index first = std::max<Index>(1, 3 * std::ssize(members) / 8);
  const Index last = std::ssize(members) - first;
  std::ranges::nth_element(members, members.begin() + first - 1, {}, along);
  std::ranges::nth_element(members.subspan(first), members.begin() + last, {}, along);
  std::ranges::sort(members.subspan(first, last - first), {}, along);
  const auto gap = [&](Index cut) { return along(members[cut]) - along(members[cut - 1]); };
  Index best = std::ssize(members) / 2;
  for (Index cut = first; cut <= last; ++cut) best = gap(cut) > gap(best) ? cut : best;
  return best;
}

int add_cluster(std::span<const Point> points, Index leaf_size, std::span<Index> members,
                std::vector<Cluster>& all) {
  Cluster added;
  for (const Index i : members) added.box.include(points[i]);
  if (std::ssize(members) <= leaf_size) {
    std::ranges::sort(members);
    added.members.assign(members.begin(), members.end());
  } else {
    const Index cut = best_cut(points, added.box, members);
    for (const std::span half : {members.first(cut), members.subspan(cut)}) {
      added.children.push_back(add_cluster(points, leaf_size, half, all));
      added.height = std::max(added.height, all.back().height + 1);
    }
  }
  all.push_back(std::move(added));
  return static_cast<int>(all.size()) - 1;
}

}  // namespace

std::vector<Cluster> cluster(std::span<const Point> points, Index leaf_size) {
  std::vector<Index> members(points.size());
  std::iota(members.begin(), members.end(), 0);
  std::vector<Cluster> found;
  add_cluster(points, leaf_size, members, found);

  std::vector<Cluster> sorted;
  std::vector<int> moved_to(found.size());
  for (int height = 0; sorted.size() < found.size(); ++height) {
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].height != height) continue;
      for (int& child : found[i].children) child = moved_to[child];
      moved_to[i] = static_cast<int>(sorted.size());
      sorted.push_back(found[i]);
    }
  }
  return sorted;
}

std::vector<Cluster> groups_of(std::span<const Point> points, Index size, bool compact) {
  std::vector<Cluster> all;
  if (compact) all = cluster(points, size);
  for (Index i = 0; !compact && i < std::ssize(points); ++i) {
    if (i % size == 0) all.emplace_back();
    all.back().box.include(points[i]);
    all.back().members.push_back(i);
  }
  std::erase_if(all, [](const Cluster& one) { return one.members.empty(); });
  return all;
}

Box box_around(std::span<const Point> points) {
  Box box;
  for (const Point point : points) box.include(point);
  return box;
}

}  // namespace dtn
