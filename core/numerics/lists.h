// Many short lists of integers, stored end to end.
#pragma once

#include <span>
#include <vector>

namespace dtn {

class Lists {
 public:
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const int> operator[](int list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  std::span<const int> all() const { return items_; }
  // Adds to a last list, which `close` then completes.
  void push(int item) { items_.push_back(item); }
  void push(std::span<const int> more) { items_.insert(items_.end(), more.begin(), more.end()); }
  void close() { starts_.push_back(static_cast<int>(items_.size())); }

  // For each key below `count`, the places at which `keys` has it.
  static Lists by_key(std::span<const int> keys, int count) {
    Lists lists;
    lists.starts_.assign(count + 1, 0);
    for (const int key : keys) ++lists.starts_[key];
    for (int key = 0; key < count; ++key) lists.starts_[key + 1] += lists.starts_[key];
    lists.items_.resize(keys.size());
    for (int place = static_cast<int>(keys.size()); place-- > 0;)
      lists.items_[--lists.starts_[keys[place]]] = place;
    return lists;
  }

  std::size_t bytes() const { return (starts_.size() + items_.size()) * sizeof(int); }

 private:
  std::vector<int> starts_{0};
  std::vector<int> items_;
};

}  // namespace dtn
