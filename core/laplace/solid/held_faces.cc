#include "core/laplace/solid/held_faces.h"

#include "core/cells/solid_grid.h"
#include "core/numerics/least_squares.h"
#include "core/shared_work.h"

namespace dtn {
namespace {

// From values at an even lattice on one side to the coefficients of all the functions, tests too.
struct SideInterpolation {
  SideInterpolation(const Polynomials& polynomials, int opposite) {
    const int steps = polynomials.degree + 1;
    for (int i = 0; i <= steps; ++i) {
      for (int j = 0; i + j <= steps; ++j) {
        Barycentric& at = points.emplace_back(Barycentric(i, j, steps - i - j, 0) / steps);
        std::swap(at[opposite], at[3]);
      }
    }
    std::vector<Index> own;
    for (Index k = 0; k < std::ssize(polynomials.functions); ++k) {
      if ((polynomials.functions[k].corners >> opposite & 1) == 0) own.push_back(k);
    }
    const Index count = std::ssize(points);
    Matrix table(count, count);
    for (Index q = 0; q < count; ++q) table.row(q) = polynomials.values(points[q])(own);
    weights.setZero(std::ssize(polynomials.functions), count);
    weights(own, Eigen::all) =
        LeastSquares::factorise(table, Vector::Zero(count)).solve(Matrix::Identity(count, count));
  }

  std::vector<Barycentric> points;
  Matrix weights;
};

}  // namespace

ClippedSolid clip_bare(const Solid& solid, const Simplices& grid) {
  return clip(grid, {.solid = solid, .is_own_grid = has_own_grid(solid, nullptr), .layers = 2});
}

std::vector<Tie> interpolating_ties(const ClippedSolid& cells, const SurfaceFunction& data) {
  static const Polynomials& polynomials = Polynomials::of(3, kLaplaceDegree);
  static const auto sides = uninterrupted([] {
    return std::array<SideInterpolation, 4>{
        {{polynomials, 0}, {polynomials, 1}, {polynomials, 2}, {polynomials, 3}}};
  });
  std::vector<Position> points;
  for (const BoundaryFace& face : cells.boundary) {
    const CellShape shape = cells.mesh.shape(face.cell);
    for (const Barycentric& at : sides.at(face.opposite).points) points.push_back(shape.at(at));
  }
  const Matrix values = data(points);
  const Index each = sides[0].weights.cols();
  std::vector<Tie> ties;
  for (const BoundaryFace& face : cells.boundary) {
    const Matrix all =
        product(sides.at(face.opposite).weights, values.middleRows(std::ssize(ties) * each, each));
    ties.push_back({face.cell, 0, face_mass(cells.mesh, polynomials, face),
                    all.topRows(polynomials.size), all.bottomRows(polynomials.tests())});
  }
  return ties;
}

}  // namespace dtn
