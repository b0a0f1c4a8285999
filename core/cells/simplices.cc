#include "core/cells/simplices.h"

#include <algorithm>

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/geometry/box_tree.h"
#include "core/numerics/lists.h"

namespace dtn {
namespace {

// Such an edge is split too. Otherwise one split would run far through a mesh of similar cells.
// In space, a cube's diagonals and those of its faces must be told apart.
constexpr std::array kNearlyLongest{0.8, 0.97};
constexpr std::array<std::size_t, 2> kMostCells{4'000'000, 1'500'000};

}  // namespace

Simplices::Simplices(int dimension, std::vector<Position> vertices, std::span<const Simplex> cells)
    : dimension_(dimension), vertices_(std::move(vertices)), stars_(vertices_.size()) {
  for (const Simplex& cell : cells) add_cell(cell);
}

int Simplices::add_vertex(const Position& at) {
  vertices_.push_back(at);
  stars_.emplace_back();
  return static_cast<int>(vertices_.size()) - 1;
}

void Simplices::add_cell(const Simplex& cell) {
  const auto number = static_cast<int>(cells_.size());
  cells_.push_back(cell);
  for (const int corner : corners(number)) stars_[corner].push_back(number);
}

void Simplices::add_like(int cell, int before, int after) {
  Simplex copy = cells_[cell];
  std::ranges::replace(copy.corners, before, after);
  add_cell(copy);
}

void Simplices::replace_corner(int cell, int before, int after) {
  std::ranges::replace(cells_[cell].corners, before, after);
  std::erase(stars_[before], cell);
  stars_[after].push_back(cell);
}

int Simplices::split_edge(int a, int b, const Position& at) {
  const int middle = add_vertex(at);
  for (const int cell : std::vector(stars_[a])) {
    if (!cells_[cell].has(b)) continue;
    add_like(cell, a, middle);
    replace_corner(cell, b, middle);
  }
  return middle;
}

int Simplices::split_cell(int cell, const Position& at) {
  const int center = add_vertex(at);
  for (int k = 1; k <= dimension_; ++k) add_like(cell, cells_[cell].corners.at(k), center);
  replace_corner(cell, cells_[cell].corners[0], center);
  return center;
}

std::array<int, 2> Simplices::longest_edge(int cell) const {
  std::pair<double, std::array<int, 2>> longest;
  for (const int a : corners(cell)) {
    for (const int b : corners(cell)) {
      if (a < b) longest = std::max(longest, {(vertices_[a] - vertices_[b]).squaredNorm(), {a, b}});
    }
  }
  return longest.second;
}

double Simplices::diameter(int cell) const {
  const auto [a, b] = longest_edge(cell);
  return (vertices_[a] - vertices_[b]).norm();
}

Position Simplices::center(int cell) const {
  Position sum = Position::Zero();
  for (const int corner : corners(cell)) sum += vertices_[corner];
  return sum / (dimension_ + 1);
}

double Simplices::determinant(int cell) const {
  Eigen::Matrix3d edges = Eigen::Matrix3d::Identity();
  for (int k = 0; k < dimension_; ++k)
    edges.col(k) = vertices_[corners(cell)[k + 1]] - vertices_[corners(cell)[0]];
  return edges.determinant();
}

void Simplices::put_in_order(std::span<int> cells) const {
  std::vector<Bounds> centers(cells.size());
  std::ranges::transform(cells, centers.begin(), [&](int cell) { return Bounds(center(cell)); });
  std::vector<int> ordered;
  BoxTree(centers).for_each([&](int k) { ordered.push_back(cells[k]); });
  std::vector<int> owners(ordered.size());
  std::ranges::transform(ordered, owners.begin(), [&](int cell) { return cells_[cell].owner; });
  const Lists by_owner = Lists::by_key(owners, std::ranges::max(owners) + 1);
  std::ranges::transform(by_owner.all(), cells.begin(), [&](int k) { return ordered[k]; });
}

void Simplices::bisect_while(const std::function<bool(int)>& too_large) {
  for (int cell = 0; cell < std::ssize(cells_); ++cell) {
    while (too_large(cell)) {
      checkpoint();
      if (const std::size_t most = kMostCells.at(dimension_ - 2); cells_.size() > most) {
        throw Error(
            Fault::kLimit,
            "the shapes or elements near {} need over {} cells; leave out thin or tiny ones",
            to_string(center(cell), dimension_), most);
      }
      std::array<int, 2> edge = longest_edge(cell);
      for (std::array<int, 2> before{}; edge != before;) {
        before = edge;
        for (const int other : stars_[before[0]]) {
          if (edge == before && cells_[other].has(before[1]) &&
              (vertices_[edge[0]] - vertices_[edge[1]]).norm() <
                  kNearlyLongest.at(dimension_ - 2) * diameter(other))
            edge = longest_edge(other);
        }
      }
      split_edge(edge[0], edge[1], (vertices_[edge[0]] + vertices_[edge[1]]) / 2);
    }
  }
}

void Simplices::bisect_around(const Body& body, double widest) {
  bisect_while([&](int cell) {
    const double own = diameter(cell);
    return own > widest && body.height_above(center(cell)) < own;
  });
}

std::size_t Simplices::bytes() const {
  return vertices_.size() * (sizeof(Position) + 2 * sizeof(std::vector<int>)) +
         2 * cells_.size() * sizeof(Simplex);
}

}  // namespace dtn
