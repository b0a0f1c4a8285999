#include "core/geometry/box_tree.h"

namespace dtn {

BoxTree::BoxTree(std::span<const Box> boxes) {
  std::vector<Node> leaves;
  for (const Box& box : boxes) leaves.push_back({box, static_cast<int>(leaves.size())});
  nodes_.reserve(2 * leaves.size());
  if (!leaves.empty()) add(leaves);
}

void BoxTree::add(std::span<Node> leaves) {
  if (leaves.size() == 1) return nodes_.push_back(leaves.front());
  Box all;
  for (const Node& leaf : leaves) {
    all.include(leaf.box.low);
    all.include(leaf.box.high);
  }
  nodes_.push_back({.box = all, .size = 2 * static_cast<int>(leaves.size()) - 1});
  const Point extent = all.high - all.low;
  const Point axis = extent.real() > extent.imag() ? Point(1, 0) : Point(0, 1);
  const auto half = std::ssize(leaves) / 2;
  std::ranges::nth_element(leaves, leaves.begin() + half, {},
                           [&](const Node& leaf) { return dot(leaf.box.center(), axis); });
  add(leaves.first(half));
  add(leaves.subspan(half));
}

}  // namespace dtn
