#include "core/cells/fitted_mesh.h"

#include <Eigen/LU>

namespace dtn {

Barycentric CellShape::center() const {
  Barycentric where = Barycentric::Zero();
  where.head(dimension + 1).setConstant(1.0 / (dimension + 1));
  return where;
}

Position CellShape::at(const Barycentric& where) const {
  Position point = Position::Zero();
  for (int edge = 0, i = 0; i <= dimension; ++i) {
    point += where[i] * corners[i];
    for (int j = 0; curved && j < i; ++j) point += 4 * where[i] * where[j] * bulges[edge++];
  }
  return point;
}

Eigen::Matrix3d CellShape::jacobian(const Barycentric& where) const {
  std::array<Position, 4> slopes = corners;
  for (int edge = 0, i = 0; curved && i <= dimension; ++i) {
    for (int j = 0; j < i; ++j, ++edge) {
      slopes[i] += 4 * where[j] * bulges[edge];
      slopes[j] += 4 * where[i] * bulges[edge];
    }
  }
  Eigen::Matrix3d result = Eigen::Matrix3d::Identity();
  for (int axis = 0; axis < dimension; ++axis) result.col(axis) = slopes[axis + 1] - slopes[0];
  return result;
}

// Newton's method. Far outside a curved cell its first step is the better answer.
Barycentric CellShape::locate(const Position& point) const {
  Barycentric where = center();
  for (int step = 0; step < (curved ? 6 : 1) && where.minCoeff() > -1; ++step) {
    const Position change = jacobian(where).inverse() * (point - at(where));
    where.tail<3>() += change;
    where[0] -= change.sum();
  }
  return where;
}

double CellShape::measure(const Barycentric& where) const {
  return std::abs(jacobian(where).determinant()) / (dimension == 2 ? 2 : 6);
}

bool CellShape::is_regular() const {
  CellShape straight = *this;
  straight.curved = false;
  const double usual = straight.jacobian(center()).determinant();
  for (int i = 0; i <= dimension; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Barycentric where = (Barycentric::Unit(i) + Barycentric::Unit(j)) / 2;
      if (!(jacobian(where).determinant() / usual > 0.2)) return false;
    }
  }
  return true;
}

Bounds CellShape::bounds() const {
  Bounds box;
  for (int i = 0; i <= dimension; ++i) {
    box.extend(corners.at(i));
    for (int j = 0; curved && j < i; ++j)
      box.extend((corners.at(i) + corners.at(j)) / 2 + 2 * bulges.at(i * (i - 1) / 2 + j));
  }
  return box;
}

Position CellShape::side_normal(int opposite, const Barycentric& where) const {
  const Eigen::Matrix3d slopes = jacobian(where);
  const Position way = opposite == 0 ? Position::Ones() : Position(-Position::Unit(opposite - 1));
  return std::abs(slopes.determinant()) / 2 * (slopes.inverse().transpose() * way);
}

CellShape FittedMesh::shape(int cell) const {
  CellShape result{.dimension = dimension, .curved = cells[cell].bulges >= 0};
  result.corners[3].setZero();
  for (int k = 0; const int corner : corners(cell)) result.corners[k++] = vertices[corner];
  if (result.curved) result.bulges = bulges[cells[cell].bulges];
  return result;
}

}  // namespace dtn
