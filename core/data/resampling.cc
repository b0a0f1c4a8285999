#include "core/data/resampling.h"

#include <algorithm>
#include <utility>

#include "core/geometry/nodes.h"

namespace dtn {
namespace {

// An operator with this many nodes to a cell fits whatever one polynomial of this many terms does.
constexpr int kNodesPerCell = 5;
constexpr int kTerms = 12;
constexpr double kAboveNoise = 30;
constexpr double kShortestCell = 1e-7;  // Relative to the diameter.

struct Cell {
  int loop = 0;
  double begin = 0;
  double end = 0;
  std::span<const int> samples;  // Those on it, in order.
};

// The part of `order` whose places are on the cell.
std::span<const int> on(const Cell& cell, std::span<const int> order,
                        std::span<const Place> places) {
  const auto s = [&](int i) { return places[i].s; };
  return {std::ranges::lower_bound(order, cell.begin, {}, s),
          std::ranges::lower_bound(order, cell.end, {}, s)};
}

class Partition {
 public:
  Partition(const Domain& domain, const Interpolation& samples, const Matrix& values,
            double tolerance)
      : domain_(domain),
        samples_(samples),
        values_(values),
        allowed_(tolerance * column_sizes(values)) {}

  // Those that the nodes stand for. Both arguments list indices along each loop.
  std::vector<Cell> first(std::span<const std::vector<int>> samples,
                          std::span<const std::vector<int>> nodes) const {
    std::vector<Cell> cells;
    for (int index = 0; const Loop& loop : domain_.loops()) {
      const double width = kNodesPerCell * loop.length() / static_cast<double>(nodes[index].size());
      for (const Side& side : sides_of(loop)) {
        const int count = 1 + static_cast<int>((side.end - side.begin) / width);
        for (int k = 0; k < count; ++k)
          cells.push_back(part({index, side.begin, side.end, samples[index]}, k, count));
      }
      ++index;
    }
    return cells;
  }

  Cell part(const Cell& cell, int index, int count) const {
    Cell result{.loop = cell.loop,
                .begin = std::lerp(cell.begin, cell.end, 1.0 * index / count),
                .end = std::lerp(cell.begin, cell.end, (index + 1.0) / count)};
    result.samples = on(result, cell.samples, samples_.nodes());
    return result;
  }

  Place place(const Cell& cell, double share) const {
    return domain_.loops()[cell.loop].at(std::lerp(cell.begin, cell.end, share));
  }

  // Whether a sample strays from the cell's Chebyshev interpolant by more than noise explains.
  bool lively(const Cell& cell) const {
    if (std::ssize(cell.samples) < kNodesPerCell ||
        cell.end - cell.begin < kShortestCell * domain_.diameter()) {
      return false;
    }
    const auto angles = Eigen::ArrayXd::LinSpaced(kTerms, 0.5, kTerms - 0.5) * kPi / kTerms;
    const Eigen::ArrayXd shares = (1 - angles.cos()) / 2;
    Eigen::ArrayXd weights = angles.sin();
    weights(Eigen::seq(1, Eigen::last, 2)) *= -1;
    std::vector<Place> places;
    for (const double share : shares) places.push_back(place(cell, share));

    Matrix barycentric(cell.samples.size(), kTerms);
    for (Index row = 0; const int sample : cell.samples) {
      const double share = (samples_.nodes()[sample].s - cell.begin) / (cell.end - cell.begin);
      const Eigen::Array<double, kTerms, 1> terms = weights / (share - shares + 1e-100);
      barycentric.row(row++) = terms / terms.sum();
    }
    const Vector misfit = column_sizes(product(barycentric, samples_.weights(places) * values_) -
                                       values_(cell.samples, Eigen::all));
    const Vector noise =
        (samples_.interpolation_errors(places) * values_).cwiseAbs().colwise().mean();
    return (misfit.array() > allowed_.array() + kAboveNoise * noise.array()).any();
  }

 private:
  const Domain& domain_;
  const Interpolation& samples_;
  const Matrix& values_;
  Vector allowed_;
};

}  // namespace

std::vector<Place> nodes_to_carry(const Domain& domain, const Interpolation& samples,
                                  const Matrix& values, std::span<const Place> nodes,
                                  double tolerance, std::size_t most) {
  const Partition cells(domain, samples, values, tolerance);
  const auto sample_orders = order_along_loops(domain, samples.nodes());
  const auto node_orders = order_along_loops(domain, nodes);
  std::vector<Place> result;
  std::vector<Cell> lively;
  for (const Cell& cell : cells.first(sample_orders, node_orders)) {
    if (cells.lively(cell)) {
      lively.push_back(cell);
    } else {
      for (const int node : on(cell, node_orders[cell.loop], nodes)) result.push_back(nodes[node]);
    }
  }
  const auto can_split = [&] { return result.size() + lively.size() * 2 * kNodesPerCell <= most; };
  if (lively.empty() || !can_split()) return {};

  const auto fill = [&](const Cell& cell) {
    for (int k = 0; k < kNodesPerCell; ++k)
      result.push_back(cells.place(cell, (k + 0.5) / kNodesPerCell));
  };
  while (!lively.empty() && can_split()) {
    for (const Cell& cell : std::exchange(lively, {})) {
      for (const Cell& half : {cells.part(cell, 0, 2), cells.part(cell, 1, 2)}) {
        if (cells.lively(half)) {
          lively.push_back(half);
        } else {
          fill(half);
        }
      }
    }
  }
  std::ranges::for_each(lively, fill);
  return result;
}

}  // namespace dtn
