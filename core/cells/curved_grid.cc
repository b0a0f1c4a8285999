#include "core/cells/curved_grid.h"

namespace dtn {

CurvedGrid::CurvedGrid(Simplices grid) : grid_(std::move(grid)), tags_(grid_.cells().size()) {
  for (int cell = 0; cell < size(); ++cell) tags_[cell].parent = cell;
}

std::array<int, 3> CurvedGrid::face(int cell, int opposite) const {
  const std::array<int, 4>& own = corners(cell);
  return {own.at((opposite + 1) % 4), own.at((opposite + 2) % 4), own.at((opposite + 3) % 4)};
}

std::vector<int> CurvedGrid::ring(int a, int b) const {
  std::vector<int> cells;
  cells.reserve(8);
  for (const int cell : grid_.star(a)) {
    if (grid_.cells()[cell].has(b)) cells.push_back(cell);
  }
  return cells;
}

int CurvedGrid::beyond(int cell, int opposite) const {
  const auto [a, b, c] = face(cell, opposite);
  for (const int other : grid_.star(a)) {
    if (grid_.cells()[other].has(b) && grid_.cells()[other].has(c) && other != cell) return other;
  }
  return -1;
}

Position CurvedGrid::bulge(int a, int b) const {
  const auto found = bulges_.find(edge_key(a, b));
  return found == bulges_.end() ? Position::Zero() : found->second;
}

void CurvedGrid::set_bulge(int a, int b, const Position& bulge) {
  if (bulge.squaredNorm() > 1e-18 * (vertex(a) - vertex(b)).squaredNorm()) {
    bulges_[edge_key(a, b)] = bulge;
  } else {
    bulges_.erase(edge_key(a, b));
  }
}

Position CurvedGrid::along(int a, int b, double share) const {
  return vertex(a) + share * (vertex(b) - vertex(a) + 4 * (1 - share) * bulge(a, b));
}

CellShape CurvedGrid::shape(const std::array<int, 4>& corners) const {
  CellShape result{.dimension = 3};
  for (int edge = 0, i = 0; i < 4; ++i) {
    result.corners.at(i) = vertex(corners.at(i));
    for (int j = 0; j < i; ++j) {
      result.bulges.at(edge) = bulge(corners.at(i), corners.at(j));
      result.curved |= !result.bulges.at(edge++).isZero(0);
    }
  }
  return result;
}

double CurvedGrid::quality(int cell) const {
  const CellShape own = shape(corners(cell));
  double least = kInfinity;
  double most = -kInfinity;
  for (int i = 0; i < (own.curved ? 4 : 1); ++i) {
    for (int j = 0; j <= i; ++j) {
      const double determinant =
          own.jacobian((Barycentric::Unit(i) + Barycentric::Unit(j)) / 2).determinant();
      least = std::min(least, determinant);
      most = std::max(most, determinant);
    }
  }
  const double size = grid_.diameter(cell);
  return (std::max(least, 0.0) + std::min(most, 0.0)) / (size * size * size);
}

// A bulge is a quadratic form in the difference of its ends' barycentric coordinates.
int CurvedGrid::split(int a, int b, double share) {
  const std::vector<int> cells = ring(a, b);
  const Position own = bulge(a, b);
  const int middle = grid_.split_edge(a, b, along(a, b, share));
  bulges_.erase(edge_key(a, b));
  set_bulge(a, middle, share * share * own);
  set_bulge(middle, b, (1 - share) * (1 - share) * own);
  for (const int cell : cells) {
    tags_.push_back(tags_[cell]);
    for (int k = 0; const int corner : corners(cell)) {
      if (corner == a) {
        tags_[cell].sides.at(k) = kInner;
      } else if (corner == middle) {
        tags_.back().sides.at(k) = kInner;
      } else {
        set_bulge(middle, corner,
                  (1 - share) * (bulge(a, corner) - share * own) + share * bulge(b, corner));
      }
      ++k;
    }
  }
  return middle;
}

void CurvedGrid::keep(const std::function<bool(int)>& is_kept) {
  std::vector<Simplex> cells;
  std::vector<Tags> tags;
  for (int cell = 0; cell < size(); ++cell) {
    if (!is_kept(cell)) continue;
    cells.push_back(grid_.cells()[cell]);
    tags.push_back(tags_[cell]);
  }
  grid_ = Simplices(3, {grid_.vertices().begin(), grid_.vertices().end()}, cells);
  tags_ = std::move(tags);
  for (int cell = 0; cell < size(); ++cell) {
    for (int k = 0; k < 4; ++k) tags_[cell].sides.at(k) = beyond(cell, k) < 0 ? kBare : kInner;
  }
}

}  // namespace dtn
