#include "core/cells/overlaps.h"

#include "core/error.h"

namespace dtn {
namespace {

// A curved cell is taken as straight pieces, whose edges bulge by under this share of its own
// largest bulge: in the plane, and in space.
constexpr std::array kStraightEnough{0.07, 0.3};
// In barycentric coordinates: how far a cell speaks for points of its own material.
constexpr double kMostOutside = 0.2;

// The mass, over the part of one cell that is within some sides, of the functions that span the
// slopes.
class PartialMass {
 public:
  PartialMass(const Polynomials& polynomials, const SimplexRule& rule, const CellShape& shape,
              std::span<const Partition::Side> sides)
      : polynomials_(polynomials),
        rule_(rule),
        shape_(shape),
        sides_(sides),
        corners_(shape.dimension + 1),
        mass_(Matrix::Zero(polynomials.derivatives[0].rows(), polynomials.derivatives[0].rows())) {
    Piece whole{Eigen::Matrix4d::Identity(), {}};
    for (int k = 0; k < 4; ++k) whole.points.col(k) = shape.corners.at(k);
    for (int edge = 0; shape.curved && edge < corners_ * shape.dimension / 2; ++edge)
      bulge_ = std::max(bulge_, shape.bulges.at(edge).norm());
    straighten(whole);
  }

  double share() const { return share_; }

  void add_stiffness(Eigen::Map<Matrix> stiffness) const {
    const std::vector<Matrix>& slopes = polynomials_.derivatives;
    const auto entries = metric(shape_, moment_ / share_);
    for (int a = 0; a < shape_.dimension; ++a) {
      Matrix combined = Matrix::Zero(slopes[a].rows(), slopes[a].cols());
      for (int b = 0; b < shape_.dimension; ++b)
        combined += entries[std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b)] * slopes[b];
      stiffness.noalias() += slopes[a].transpose().lazyProduct(mass_.lazyProduct(combined).eval());
    }
  }

 private:
  // A simplex, with a column for each corner.
  struct Piece {
    Eigen::Matrix4d places;
    Eigen::Matrix<double, 3, 4> points;

    Piece with(int corner, const Barycentric& place, const Position& point) const {
      Piece other = *this;
      other.places.col(corner) = place;
      other.points.col(corner) = point;
      return other;
    }
  };

  // Over the piece's corners: the lowest above a side, the highest, and their heights.
  std::tuple<int, int, double, double> extremes(const Piece& piece,
                                                const Partition::Side& side) const {
    const Eigen::Vector4d heights =
        (piece.points.transpose() * side.normal()).array() + side.offset();
    int low = 0;
    int high = 0;
    heights.head(corners_).minCoeff(&low);
    heights.head(corners_).maxCoeff(&high);
    return {low, high, heights[low], heights[high]};
  }

  void straighten(const Piece& piece) {
    bool is_within = true;
    for (const Partition::Side& side : sides_) {
      const auto [low, high, least, most] = extremes(piece, side);
      if (least > 1.5 * bulge_) return;
      is_within &= most < -1.5 * bulge_;
    }
    if (is_within) return integrate(piece);
    std::tuple<double, int, int> worst{kStraightEnough.at(shape_.dimension - 2) * bulge_, 0, 0};
    const auto middle = [&](int i, int j) -> Barycentric {
      return (piece.places.col(i) + piece.places.col(j)) / 2;
    };
    for (int i = 0; shape_.curved && i < corners_; ++i) {
      for (int j = 0; j < i; ++j) {
        const Position chord = (piece.points.col(i) + piece.points.col(j)) / 2;
        worst = std::max(worst, {(shape_.at(middle(i, j)) - chord).norm() - rounding(piece), i, j});
      }
    }
    const auto [sag, i, j] = worst;
    if (i == j) return clip(piece, 0);
    for (const int end : {i, j}) straighten(piece.with(end, middle(i, j), shape_.at(middle(i, j))));
  }

  static double rounding(const Piece& piece) {
    return 1e-9 * (piece.points.col(1) - piece.points.col(0)).norm() +
           1e-14 * piece.points.col(0).norm();
  }

  void clip(const Piece& piece, std::size_t first_side) {
    for (std::size_t side = first_side; side < sides_.size(); ++side) {
      const auto [low, high, least, most] = extremes(piece, sides_[side]);
      if (least >= -rounding(piece)) return;
      if (most <= rounding(piece)) continue;
      const double t = least / (least - most);
      const Barycentric place = (1 - t) * piece.places.col(low) + t * piece.places.col(high);
      const Position point = (1 - t) * piece.points.col(low) + t * piece.points.col(high);
      for (const int end : {low, high}) clip(piece.with(end, place, point), side);
      return;
    }
    integrate(piece);
  }

  void integrate(const Piece& piece) {
    const double share = std::abs(piece.places.determinant());
    share_ += share;
    moment_ += share * piece.places * shape_.center();
    for (std::size_t q = 0; q < rule_.points.size(); ++q) {
      const Vector values = polynomials_.values(piece.places * rule_.points[q], mass_.rows());
      mass_.noalias() += (share * rule_.weights[q] * values).lazyProduct(values.transpose());
    }
  }

  const Polynomials& polynomials_;
  const SimplexRule& rule_;
  const CellShape& shape_;
  std::span<const Partition::Side> sides_;
  int corners_;
  double bulge_ = 0;
  Matrix mass_;
  Barycentric moment_ = Barycentric::Zero();
  double share_ = 0;
};

}  // namespace

Overlaps::Overlaps(const Space& space)
    : space_(space), rule_(simplex_rule(space.mesh().dimension, space.polynomials().degree)) {}

std::pair<int, Barycentric> Overlaps::locate(const Position& point, int inclusion) const {
  const FittedMesh& mesh = space_.mesh();
  std::pair<int, Barycentric> best{-1, Barycentric::Zero()};
  double best_depth = -kInfinity;
  const double size = mesh.shape(0).bounds().diagonal().norm();
  for (double margin = 0; best.first < 0; margin = 1e-9 * size + 8 * margin) {
    if (!std::isfinite(margin)) throw Error(Fault::kPoint, "a point is not in the body");
    space_.tree().for_each_meeting(bounds_around(point, margin), [&](int cell) {
      if (best_depth > 0) return;
      const Barycentric where = mesh.shape(cell).locate(point);
      const double own = where.head(mesh.dimension + 1).minCoeff();
      const double depth =
          mesh.cells[cell].inclusion != inclusion ? std::min(own, 0.0) - kMostOutside : own;
      if (!(depth > best_depth)) return;
      best = {cell, where};
      best_depth = depth;
    });
  }
  return best;
}

void Overlaps::for_each_under(const Partition& partition, Index target,
                              const std::function<void(int, const double*)>& visit) const {
  const Polynomials& polynomials = space_.polynomials();
  const std::vector<Partition::Side> sides = partition.sides(target);
  const Bounds box = partition.box(target);
  space_.tree().for_each_meeting(box, [&](int cell) {
    const CellShape shape = space_.mesh().shape(cell);
    if (partition.pixels() && box.contains(shape.bounds()))
      return visit(cell, space_.unit_stiffness()->of(cell).data());
    const PartialMass within(polynomials, rule_, shape, sides);
    if (within.share() < 1e-12) return;
    Vector part = space_.unit_stiffness()->of(cell);
    if (within.share() < 1 - 1e-9) {
      part *= within.share();
      part.head(polynomials.own_energies()).setZero();
      within.add_stiffness({part.data(), polynomials.size, polynomials.size});
    }
    visit(cell, part.data());
  });
}

}  // namespace dtn
