// One step of a k-d tree that is walked once and never stored.
#pragma once

#include <algorithm>
#include <span>

#include "core/geometry/point.h"

namespace dtn {

// Puts first the items in one half of the box's longer side, and returns how many they are. If that
// is nearly all or none, they are parted at their median, which keeps the tree shallow.
template <typename Item>
std::ptrdiff_t bisect(std::span<Item> items, const Box& box, const auto& point_of) {
  const Point extent = box.high - box.low;
  const Point axis = extent.real() > extent.imag() ? Point(1, 0) : Point(0, 1);
  const auto along = [&](const Item& item) { return dot(point_of(item), axis); };
  const double cut = dot(box.center(), axis);
  const auto rest = std::ranges::partition(items, [&](double x) { return x < cut; }, along);
  if (16 * std::min(rest.size(), items.size() - rest.size()) >= items.size())
    return rest.begin() - items.begin();
  std::ranges::nth_element(items, items.begin() + std::ssize(items) / 2, {}, along);
  return std::ssize(items) / 2;
}

}  // namespace dtn
