#include "core/geometry/box_tree.h"

namespace dtn {

BoxTree::BoxTree(std::span<const Bounds> boxes) {
  std::vector<Node> leaves;
  for (const Bounds& box : boxes) leaves.push_back({box, static_cast<int>(leaves.size())});
  nodes_.reserve(2 * leaves.size());
  if (!leaves.empty()) add(leaves);
}

void BoxTree::add(std::span<Node> leaves) {
  if (leaves.size() == 1) return nodes_.push_back(leaves.front());
  Bounds all;
  for (const Node& leaf : leaves) all.extend(leaf.box);
  nodes_.push_back({.box = all, .size = 2 * static_cast<int>(leaves.size()) - 1});
  int axis = 0;
  all.sizes().maxCoeff(&axis);
  const auto half = std::ssize(leaves) / 2;
  std::ranges::nth_element(leaves, leaves.begin() + half, {},
                           [&](const Node& leaf) { return leaf.box.center()[axis]; });
  add(leaves.first(half));
  add(leaves.subspan(half));
}

}  // namespace dtn
