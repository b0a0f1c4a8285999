#include "core/learned/network/smoothing.h"

#include <algorithm>

#include "core/geometry/nodes.h"

namespace dtn {
namespace {

constexpr int kDegree = 3;

struct Piece {
  std::vector<int> rows;
  bool closed = false;
};

std::vector<Piece> pieces_of(const Loop& loop, std::span<const Place> places,
                             const std::vector<int>& order) {
  std::vector<double> corners;
  for (const Joint& joint : loop.joints()) {
    if (joint.kind == Joint::Kind::kCorner) corners.push_back(joint.place.s);
  }
  if (corners.empty()) return {{.rows = order, .closed = true}};
  std::vector<Piece> pieces(corners.size() + 1);
  for (const int row : order) {
    pieces[std::ranges::upper_bound(corners, places[row].s) - corners.begin()].rows.push_back(row);
  }
  // What comes before the first corner continues what comes after the last.
  pieces.back().rows.insert(pieces.back().rows.end(), pieces[0].rows.begin(), pieces[0].rows.end());
  pieces[0].rows.clear();
  return pieces;
}

// Row `center` of the projection on cubics, from polynomials that are orthonormal on the offsets.
Vector filter_weights(const Vector& offsets, Index center) {
  Matrix basis = Matrix::Zero(offsets.size(), kDegree + 1);
  basis.col(0) = Vector::Ones(offsets.size()).normalized();
  for (int degree = 1; degree <= kDegree; ++degree) {
    Vector next = offsets.cwiseProduct(basis.col(degree - 1));
    const double before = next.norm();
    for (int k = 0; k < degree; ++k) next -= basis.col(k).dot(next) * basis.col(k);
    if (next.norm() <= 1e-8 * before) break;  // Too few distinct places.
    basis.col(degree) = next.normalized();
  }
  return basis.lazyProduct(basis.row(center).transpose());
}

void smooth_piece(const Loop& loop, std::span<const Place> places, const Piece& piece, int window,
                  const Matrix& values, Matrix& result) {
  const int count = static_cast<int>(piece.rows.size());
  const int size = std::min(window, count);
  std::vector<int> rows(size);
  Vector offsets(size);
  for (int i = 0; i < count; ++i) {
    const int first = piece.closed ? i - size / 2 : std::clamp(i - size / 2, 0, count - size);
    for (int k = 0; k < size; ++k) {
      rows[k] = piece.rows[(first + k + count) % count];
      offsets[k] = loop.wrapped(places[rows[k]].s - places[rows[0]].s);
    }
    result.row(piece.rows[i]) =
        transposed_product(filter_weights(offsets, i - first), values(rows, Eigen::all));
  }
}

}  // namespace

Matrix smoothed(const Domain& domain, std::span<const Place> places, const Matrix& values,
                int window) {
  Matrix result = values;
  auto orders = order_along_loops(domain, places);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    std::erase_if(orders[i], [&](int row) { return std::isnan(values(row, 0)); });
    for (const Piece& piece : pieces_of(domain.loops()[i], places, orders[i])) {
      smooth_piece(domain.loops()[i], places, piece, window, values, result);
    }
  }
  return result;
}

}  // namespace dtn
