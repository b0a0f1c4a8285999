// Finds which of many boxes meet a given one. Immutable.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/geometry/position.h"

namespace dtn {

class BoxTree {
 public:
  BoxTree() = default;
  explicit BoxTree(std::span<const Bounds> boxes);

  // Calls `visit` with the number of each.
  template <typename Visit>
  void for_each_meeting(const Bounds& box, const Visit& visit) const {
    for (std::size_t next = 0; next < nodes_.size();) {
      const Node& node = nodes_[next];
      const bool meets = node.box.intersects(box);
      if (meets && node.size == 1) visit(node.item);
      next += meets ? 1 : node.size;
    }
  }

  // The same for all, with neighbours together.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    if (!nodes_.empty()) for_each_meeting(nodes_.front().box, visit);
  }

  // Calls `visit`, which returns the least squared distance so far, with each that could be nearer.
  template <typename Visit>
  void approach(const Position& point, const Visit& visit) const {
    double least = kInfinity;
    approach(0, point, visit, least);
  }

  std::size_t bytes() const { return nodes_.size() * sizeof(Node); }

 private:
  struct Node {
    Bounds box;
    int item = 0;
    int size = 1;  // Of its subtree, which follows it.
  };

  void add(std::span<Node> leaves);

  template <typename Visit>
  void approach(int index, const Position& point, const Visit& visit, double& least) const {
    if (nodes_[index].size == 1) {
      least = visit(nodes_[index].item);
      return;
    }
    const auto reach = [&](int child) {
      return std::pair(nodes_[child].box.squaredExteriorDistance(point), child);
    };
    std::array children{reach(index + 1), reach(index + 1 + nodes_[index + 1].size)};
    if (children[1] < children[0]) std::swap(children[0], children[1]);
    for (const auto& [square, child] : children) {
      if (square < least) approach(child, point, visit, least);
    }
  }

  std::vector<Node> nodes_;
};

}  // namespace dtn
