#include "core/numerics/frontal.h"

#include <algorithm>
#include <numeric>

#include "core/checkpoint.h"
#include "core/numerics/large_fronts.h"

namespace dtn {
namespace {

// A front in the making. It numbers unknowns in the order of their elimination.
struct Supernode {
  std::vector<int> pivots;
  std::vector<int> rest;
  std::vector<int> children;
  std::vector<int> elements;
};

// Roughly the cycles to clear, eliminate, pass on and substitute a front.
double front_cost(std::size_t pivots, std::size_t rest) {
  const auto k = static_cast<double>(pivots);
  const auto m = static_cast<double>(rest);
  const double f = k + m;
  return (f * f * f - m * m * m) / 30 + 1.5 * k * (f + m) + m * m + 0.2 * f * f + 400;
}

// Takes over each child with which one front is cheaper than two.
void amalgamate(Supernode& parent, std::vector<Supernode>& nodes) {
  for (const int index : std::exchange(parent.children, {})) {
    Supernode& child = nodes[index];
    if (front_cost(parent.pivots.size() + child.pivots.size(), parent.rest.size()) >
        front_cost(parent.pivots.size(), parent.rest.size()) +
            front_cost(child.pivots.size(), child.rest.size())) {
      parent.children.push_back(index);
      continue;
    }
    for (const auto list : {&Supernode::pivots, &Supernode::children, &Supernode::elements})
      (parent.*list).insert((parent.*list).end(), (child.*list).begin(), (child.*list).end());
    child = {};
  }
}

// One for each group, of which many end up empty, and a last one for the ports. `order` lists the
// unknowns by their groups.
std::vector<Supernode> supernodes(const Lists& elements, std::span<const int> groups,
                                  std::span<const int> order, int last) {
  std::vector<Supernode> nodes(last + 1);
  std::vector<int> positions(order.size());
  for (int position = 0; const int unknown : order) {
    nodes[groups[unknown]].pivots.push_back(position);
    positions[unknown] = position++;
  }
  for (int e = 0; e < elements.size(); ++e) {
    int first = last;
    for (const int unknown : elements[e]) first = std::min(first, groups[unknown]);
    nodes[first].elements.push_back(e);
  }
  std::vector<int> seen_by(order.size(), -1);
  for (int group = 0; group < last; ++group) {
    Supernode& node = nodes[group];
    const auto include = [&](int position) {
      if (std::exchange(seen_by[position], group) != group) node.rest.push_back(position);
    };
    for (const int position : node.pivots) seen_by[position] = group;
    for (const int child : node.children) std::ranges::for_each(nodes[child].rest, include);
    for (const int e : node.elements) {
      for (const int unknown : elements[e]) include(positions[unknown]);
    }
    amalgamate(node, nodes);
    const int parent = node.rest.empty() ? last : groups[order[std::ranges::min(node.rest)]];
    nodes[parent].children.push_back(group);
  }
  nodes[last].rest = std::exchange(nodes[last].pivots, {});
  return nodes;
}

// Each node of the tree with its depth, children first.
std::vector<std::pair<int, int>> postorder(const std::vector<Supernode>& nodes) {
  std::vector<std::pair<int, int>> order;
  for (std::vector<std::pair<int, int>> open{{std::ssize(nodes) - 1, 0}}; !open.empty();) {
    const auto [node, depth] = order.emplace_back(open.back());
    open.pop_back();
    for (const int child : nodes[node].children) open.emplace_back(child, depth + 1);
  }
  std::ranges::reverse(order);
  return order;
}

template <typename Scalar>
void add_element(const FrontView<Scalar>& front, std::span<const int> places,
                 const Scalar* matrix) {
  for (const int j : places) {
    Scalar* column = front.column(j);
    for (const int i : places) column[i] += *matrix++;
  }
}

// The places ascend, so a lower triangle lands in the lower triangle.
template <typename Scalar>
void add_rest(const FrontView<Scalar>& front, std::span<const int> places, const Scalar* rest,
              Index stride) {
  for (std::size_t j = 0; j < places.size(); ++j, rest += stride) {
    Scalar* column = front.column(places[j]);
    const std::size_t count = places.size();
#pragma GCC unroll 4
    for (std::size_t i = j; i < count; ++i) column[places[i]] += rest[i];
  }
}

}  // namespace

FrontalPlan::FrontalPlan(const Lists& elements, std::span<const int> groups, int ports)
    : size_(static_cast<int>(groups.size()) + ports), ports_(ports) {
  std::vector<int> all_groups(groups.begin(), groups.end());
  const int last = std::ranges::max(groups) + 1;
  all_groups.resize(size_, last);
  const Lists members = Lists::by_key(all_groups, last + 1);
  const std::span<const int> order = members.all();
  std::vector<Supernode> nodes = supernodes(elements, all_groups, order, last);

  std::vector<int> places(size_);
  std::vector<int> front_of(nodes.size());
  std::vector<std::vector<int>> rest_places;
  // Generations take turns on two stacks, which grow towards each other.
  std::array<Index, 2> tops{};
  std::vector<Index> rest_sizes;
  for (const auto& [index, depth] : postorder(nodes)) {
    Supernode& node = nodes[index];
    Index size = 0;
    for (std::vector<int>* part : {&node.pivots, &node.rest}) {
      std::ranges::sort(*part);
      for (const int position : *part) {
        unknowns_.push(order[position]);
        places[order[position]] = static_cast<int>(size++);
      }
    }
    front_of[index] = static_cast<int>(fronts_.size());
    const Index rest_size = rest_sizes.emplace_back(padded(size) * std::ssize(node.rest));
    Index& top = tops.at(depth % 2) += rest_size;
    fronts_.push_back({.pivots = std::ssize(node.pivots),
                       .panel = panel_entries_,
                       .rest = depth % 2 == 0 ? top - rest_size : -top});
    panel_entries_ += padded(size) * std::ssize(node.pivots);
    rest_entries_ = std::max(rest_entries_, tops[0] + tops[1]);
    rest_places.emplace_back();
    for (const int child : node.children) {
      children_.push(front_of[child]);
      tops.at(1 - depth % 2) -= rest_sizes[front_of[child]];
      for (const int position : nodes[child].rest)
        rest_places[front_of[child]].push_back(places[order[position]]);
    }
    elements_.push(node.elements);
    for (const int e : node.elements) {
      for (const int unknown : elements[e]) element_places_.push(places[unknown]);
      element_places_.close();
    }
    for (Lists* lists : {&unknowns_, &children_, &elements_}) lists->close();
  }
  for (std::size_t f = 0; f < fronts_.size(); ++f) {
    if (fronts_[f].rest < 0) fronts_[f].rest += rest_entries_;
    rest_places_.push(rest_places[f]);
    rest_places_.close();
  }
}

std::size_t FrontalPlan::bytes() const {
  return fronts_.size() * sizeof(Front) + unknowns_.bytes() + children_.bytes() +
         elements_.bytes() + element_places_.bytes() + rest_places_.bytes();
}

template <typename Scalar>
FrontalFactors<Scalar>::FrontalFactors(const FrontalPlan& plan,
                                       const std::function<const Scalar*(int)>& matrix_of)
    : plan_(plan), panels_(plan.panel_entries_) {
  const Buffer<Scalar> rests(plan.rest_entries_);
  int next_element = 0;
  for (int f = 0; f < std::ssize(plan.fronts_); ++f) {
    const auto [pivots, panel, rest] = plan.fronts_[f];
    const Index size = std::ssize(plan.unknowns_[f]);
    checkpoint();
    const FrontView<Scalar> front{size, pivots, panels_.data() + panel, rests.data() + rest};
    clear(front);
    for (const int e : plan.elements_[f])
      add_element(front, plan.element_places_[next_element++], matrix_of(e));
    for (const int child : plan.children_[f]) {
      add_rest(front, plan.rest_places_[child],
               rests.data() + plan.fronts_[child].rest + plan.fronts_[child].pivots,
               padded(std::ssize(plan.unknowns_[child])));
    }
    size < kLargeFront ? eliminate(front) : eliminate_large(front);
  }
  schur_ =
      Dense<Scalar>::Map(rests.data() + plan.fronts_.back().rest, padded(plan.ports_), plan.ports_)
          .topRows(plan.ports_);
  schur_.template triangularView<Eigen::StrictlyUpper>() = schur_.transpose();
}

template <typename Scalar>
Padded<Scalar> FrontalFactors<Scalar>::extend(const Dense<Scalar>& port_values) const {
  Padded<Scalar> values(port_values.rows(), plan_.size_);
  values.view().rightCols(plan_.ports_).setZero().topRows(port_values.rows()) = port_values;
  for (int f = static_cast<int>(plan_.fronts_.size()) - 1; f-- > 0;) {
    const auto [pivots, panel, rest] = plan_.fronts_[f];
    // The processor does not foresee a walk backwards by whole panels.
    for (Index i = f > 0 ? plan_.fronts_[f - 1].panel : 0; i < panel; i += 64 / sizeof(Scalar))
      __builtin_prefetch(panels_.data() + i, 0, 2);
    checkpoint();
    substitute(panels_.data() + panel, pivots, {values, plan_.unknowns_[f]});
  }
  return values;
}

template class FrontalFactors<double>;
template class FrontalFactors<Complex>;

}  // namespace dtn
