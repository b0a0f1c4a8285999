#include "core/geometry/nodes.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

// The offset keeps an exact half from being rounded one way in metres and the other in inches.
int rounded(double value) { return static_cast<int>(std::floor(value + 0.5 + 1e-7)); }

// By length, except that even the smallest hole gets enough nodes to carry smooth data.
std::vector<int> nodes_per_loop(const Domain& domain, int count) {
  const std::span<const Loop> loops = domain.loops();
  if (count < std::ssize(loops)) {
    throw Error(Fault::kOptions, "{} nodes cannot cover a boundary of {} loops; ask for more",
                count, loops.size());
  }
  const int least = std::clamp(count / (2 * static_cast<int>(loops.size())), 1, 16);
  std::vector<int> counts(loops.size(), 0);
  double shared_length = 0;
  int shared = count;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (count * loops[i].length() / domain.perimeter() < least) {
      shared -= counts[i] = least;
    } else {
      shared_length += loops[i].length();
    }
  }
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (counts[i] > 0) continue;
    counts[i] = std::max(1, rounded(shared * loops[i].length() / shared_length));
    shared -= counts[i];
    shared_length -= loops[i].length();
  }
  *std::ranges::max_element(counts) += shared;
  return counts;
}

}  // namespace

std::vector<Side> sides_of(const Loop& loop) {
  std::vector<Side> sides;
  for (const Joint& joint : loop.joints()) {
    if (joint.kind == Joint::Kind::kKnot) continue;
    if (!sides.empty()) sides.back().end = joint.place.s;
    sides.push_back({.begin = joint.place.s, .end = loop.length(), .start = &joint});
  }
  if (sides.empty()) sides.push_back({.begin = 0, .end = loop.length()});
  return sides;
}

std::vector<Place> even_nodes(const Domain& domain, int count) {
  const std::vector<int> counts = nodes_per_loop(domain, count);
  std::vector<Place> nodes;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const Loop& loop = domain.loops()[i];
    const double density = counts[i] / loop.length();
    for (const Side& side : sides_of(loop)) {
      const int share = rounded(side.end * density) - rounded(side.begin * density);
      for (int k = 0; k < share; ++k) {
        nodes.push_back(loop.at(std::lerp(side.begin, side.end, (k + 0.5) / share)));
      }
    }
  }
  return nodes;
}

std::vector<Place> given_nodes(const Domain& domain, std::span<const Point> points,
                               std::string_view noun) {
  std::vector<Place> nodes = locate_on_boundary(domain, points, noun);
  const auto orders = order_along_loops(domain, nodes);
  for (std::size_t loop = 0; loop < orders.size(); ++loop) {
    const std::vector<int>& order = orders[loop];
    if (order.empty()) {
      throw Error(Fault::kPoint, "no {} lies on the loop through {}; every loop needs some", noun,
                  domain.describe(domain.loops()[loop].at(0).point));
    }
    for (std::size_t k = 0; k < order.size() && order.size() > 1; ++k) {
      const auto [a, b] = std::minmax(order[k], order[(k + 1) % order.size()]);
      if (length(nodes[a].point - nodes[b].point) < 1e-10 * domain.diameter()) {
        throw Error(Fault::kPoint, "{0} {1} repeats {0} {2} at {3}; remove one of them", noun,
                    b + 1, a + 1, domain.describe(nodes[a].point));
      }
    }
  }
  return nodes;
}

std::vector<std::vector<int>> order_along_loops(const Domain& domain,
                                                std::span<const Place> nodes) {
  std::vector<std::vector<int>> orders(domain.loops().size());
  for (int i = 0; i < std::ssize(nodes); ++i) orders[nodes[i].loop].push_back(i);
  for (auto& order : orders) std::ranges::sort(order, {}, [&](int i) { return nodes[i].s; });
  return orders;
}

std::vector<double> node_weights(const Domain& domain, std::span<const Place> nodes) {
  std::vector<double> weights(nodes.size(), 0.0);
  const auto orders = order_along_loops(domain, nodes);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    const Loop& loop = domain.loops()[i];
    const std::vector<Side> sides = sides_of(loop);
    for (std::size_t k = 0; k < orders[i].size(); ++k) {
      const int from = orders[i][k];
      const int to = orders[i][(k + 1) % orders[i].size()];
      const double gap = from == to ? loop.length() : loop.wrapped(nodes[to].s - nodes[from].s);
      // Neighbours share the gap equally, unless exactly one vertex divides it.
      const auto side = std::ranges::upper_bound(sides, nodes[from].s, {}, &Side::begin) - 1;
      const auto next = std::ranges::upper_bound(sides, nodes[to].s, {}, &Side::begin) - 1;
      const double to_vertex = side->end - nodes[from].s;
      const bool divided = side != next && loop.wrapped(side->end) == next->begin &&
                           nodes[from].s > side->begin && nodes[to].s > next->begin;
      const double share = divided ? to_vertex : gap / 2;
      weights[from] += share;
      weights[to] += gap - share;
    }
  }
  return weights;
}

}  // namespace dtn
