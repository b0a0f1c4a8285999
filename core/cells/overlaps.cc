#include "core/cells/overlaps.h"

#include <Eigen/LU>

#include "core/error.h"

namespace dtn {
namespace {

// A curved cell is taken as this many straight ones to a side.
constexpr int kCurvedParts = 4;
// In barycentric coordinates: how far a cell speaks for points of its own material.
constexpr double kMostOutside = 0.2;

struct PieceCorner {
  Point point;
  Barycentric where;
};
using Piece = std::vector<PieceCorner>;

std::vector<Piece> straight_pieces(const CellShape& shape) {
  const int parts = shape.curved ? kCurvedParts : 1;
  const auto at = [&](int i, int j) {
    const Barycentric where = Barycentric(parts - i - j, i, j, 0) / parts;
    return PieceCorner{to_point(shape.at(where)), where};
  };
  std::vector<Piece> pieces;
  for (int i = 0; i < parts; ++i) {
    for (int j = 0; i + j < parts; ++j) {
      pieces.push_back({at(i, j), at(i + 1, j), at(i, j + 1)});
      if (i + j + 1 < parts) pieces.push_back({at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)});
    }
  }
  return pieces;
}

// Sutherland and Hodgman's clipping.
Piece clipped(Piece piece, std::span<const Point> polygon) {
  Piece kept;
  for (Point from = polygon.back(); const Point to : polygon) {
    for (std::size_t k = 0; k < piece.size(); ++k) {
      const PieceCorner& a = piece[k];
      const PieceCorner& b = piece[(k + 1) % piece.size()];
      const double left_a = cross(to - from, a.point - from);
      const double left_b = cross(to - from, b.point - from);
      if (left_a >= 0) kept.push_back(a);
      if (left_a * left_b >= 0) continue;
      const double t = left_a / (left_a - left_b);
      kept.push_back({a.point + t * (b.point - a.point), a.where + t * (b.where - a.where)});
    }
    piece.swap(kept);
    kept.clear();
    from = to;
  }
  return piece;
}

// Adds ∫ ∇φᵢ·∇φⱼ over the piece, through the mass of the functions that span the slopes. Returns
// the piece's share of the cell.
double integrate_piece(const Polynomials& polynomials, const SimplexRule& rule,
                       const CellShape& shape, const Piece& piece, Eigen::Map<Matrix> stiffness) {
  const std::vector<Matrix>& slopes = polynomials.derivatives;
  const Index count = slopes[0].rows();
  Matrix mass = Matrix::Zero(count, count);
  Barycentric center = Barycentric::Zero();
  double share = 0;
  for (std::size_t k = 2; k < piece.size(); ++k) {
    Eigen::Matrix4d corners;
    corners << piece[0].where, piece[k - 1].where, piece[k].where, Barycentric::Unit(3);
    const double area = std::abs(corners.topLeftCorner<3, 3>().determinant());
    if (area < 1e-12) continue;
    share += area;
    center += area * corners * shape.center();
    for (std::size_t q = 0; q < rule.points.size(); ++q) {
      const Vector values = polynomials.values(corners * rule.points[q], count);
      mass.noalias() += (area * rule.weights[q] * values).lazyProduct(values.transpose());
    }
  }
  if (share == 0) return 0;
  const auto m = metric(shape, center / share);
  for (int axis = 0; axis < 2; ++axis) {
    const Matrix weighted = mass.lazyProduct(m[axis] * slopes[0] + m[axis + 1] * slopes[1]);
    stiffness.noalias() += slopes[axis].transpose().lazyProduct(weighted);
  }
  return share;
}

}  // namespace

Overlaps::Overlaps(const Space& space)
    : space_(space), rule_(simplex_rule(2, space.polynomials().degree)) {
  std::vector<Box> boxes(space.mesh().size());
  for (int cell = 0; cell < space.mesh().size(); ++cell)
    boxes[cell] = box_of(space.mesh().shape(cell));
  tree_ = BoxTree(boxes);
}

std::pair<int, Barycentric> Overlaps::locate(Point point, int inclusion) const {
  std::pair<int, Barycentric> best{-1, Barycentric::Zero()};
  double best_depth = -kInfinity;
  const double size = box_of(space_.mesh().shape(0)).diagonal();
  for (double margin = 0; best.first < 0; margin = 1e-9 * size + 8 * margin) {
    if (!std::isfinite(margin)) throw Error(Fault::kPoint, "a point is not in the body");
    tree_.for_each_meeting(Box::around(point, margin), [&](int cell) {
      const Barycentric where = space_.mesh().shape(cell).locate(to_position(point));
      const bool foreign = space_.mesh().cells[cell].inclusion != inclusion;
      const double depth = foreign ? std::min(where.head<3>().minCoeff(), 0.0) - kMostOutside
                                   : where.head<3>().minCoeff();
      if (!(depth > best_depth)) return;
      best = {cell, where};
      best_depth = depth;
    });
  }
  return best;
}

void Overlaps::for_each_under(std::span<const Point> polygon,
                              const std::function<void(int, const double*)>& visit) const {
  const Polynomials& polynomials = space_.polynomials();
  Box box;
  for (const Point corner : polygon) box.include(corner);
  tree_.for_each_meeting(box, [&](int cell) {
    const CellShape shape = space_.mesh().shape(cell);
    const Vector whole = space_.unit_stiffness()->of(cell);
    Vector part = Vector::Zero(whole.size());
    double share = 0;
    for (const Piece& piece : straight_pieces(shape)) {
      const Piece inside = clipped(piece, polygon);
      if (inside.size() < 3) continue;
      share += integrate_piece(polynomials, rule_, shape, inside,
                               {part.data(), polynomials.size, polynomials.size});
    }
    const Index own = whole.size() - polynomials.own_energies();
    part.tail(own) = share * whole.tail(own);
    if (share > 0) visit(cell, share > 1 - 1e-9 ? whole.data() : part.data());
  });
}

}  // namespace dtn
