// Finds which of many boxes meet a given one. Immutable.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/point.h"

namespace dtn {

class BoxTree {
 public:
  BoxTree() = default;
  explicit BoxTree(std::span<const Box> boxes);

  // Calls `visit` with the number of each.
  template <typename Visit>
  void for_each_meeting(const Box& box, const Visit& visit) const {
    for (std::size_t next = 0; next < nodes_.size();) {
      const Node& node = nodes_[next];
      const bool meets = node.box.meets(box);
      if (meets && node.size == 1) visit(node.item);
      next += meets ? 1 : node.size;
    }
  }

  // The same for all, with neighbours together.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    if (!nodes_.empty()) for_each_meeting(nodes_.front().box, visit);
  }

  std::size_t bytes() const { return nodes_.size() * sizeof(Node); }

 private:
  struct Node {
    Box box;
    int item = 0;
    int size = 1;  // Of its subtree, which follows it.
  };

  void add(std::span<Node> leaves);

  std::vector<Node> nodes_;
};

}  // namespace dtn
