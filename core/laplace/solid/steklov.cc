#include "core/laplace/solid/steklov.h"

#include "core/cells/solid_grid.h"
#include "core/laplace/solid/held_faces.h"
#include "core/laplace/solid/nodes.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr int kMostSweeps = 25;
// Of unknowns times the size of the subspace, for a grid to be refined further.
constexpr double kMostSteklovValues = 1.5e7;
// What the iteration may leave, as a share of the aim; and that over its last step.
constexpr double kSweepShare = 0.03;
constexpr double kLeftOverStep = 3;

// A bump around each of some even nodes.
std::vector<Tie> first_subspace(const Solid& solid, const ClippedSolid& cells, int size) {
  const SurfaceNodes centers = even_nodes(solid, size);
  const double variance = centers.weights.mean();
  std::vector<Tie> ties =
      interpolating_ties(cells, [&](std::span<const Position> points) -> Matrix {
        return Matrix::NullaryExpr(std::ssize(points), size, [&](Index i, Index k) {
          return std::exp(-(points[i] - centers.points[k]).squaredNorm() / variance);
        });
      });
  for (Tie& tie : ties) tie.surplus = {};
  return ties;
}

// Takes their means from the shapes, and makes them orthonormal.
void orthonormalise(std::vector<Tie>& ties, const Polynomials& polynomials) {
  const Index n = polynomials.size;
  const Index size = ties.front().shapes.cols();
  Matrix gram = Matrix::Zero(size + 1, size + 1);
  for (Tie& tie : ties) {
    tie.shapes = (Matrix(n, size + 1) << polynomials.constant(), tie.shapes).finished();
    gram += transposed_product(tie.shapes, product(tie.mass.topLeftCorner(n, n), tie.shapes));
  }
  const Matrix triangle = cholesky(gram);
  for (Tie& tie : ties) tie.shapes = divided_by_triangle(tie.shapes, triangle).rightCols(size);
}

struct Sweep {
  Approximation solved;
  Goal goal;  // Its patterns give the eigenfunctions, each over its eigenvalue's inverse root.
  Vector eigenvalues;  // Without the 0.
};

// Each port drives its shape as a current density. The ties then take the eigenfunctions' traces.
Sweep sweep(const Simplices& grid, const FittedMesh& mesh, std::vector<Tie>& ties, Index wanted) {
  const Polynomials& polynomials = Polynomials::of(3, kLaplaceDegree);
  orthonormalise(ties, polynomials);
  const Index size = ties.front().shapes.cols();
  const Matrix identity = Matrix::Identity(size, size);
  const auto drive = [&](const Space& /*space*/, const ComplexMatrix& admittance) {
    return PortProblem::Drive{-admittance, identity};
  };
  const PortProblem problem{.coefficients = Coefficients::uniform,
                            .drive = drive,
                            .goal = {identity.leftCols(1), Eigen::MatrixXi::Zero(1, 1)}};
  Sweep result{adapt(problem, grid, std::make_shared<Space>(mesh, polynomials, ties, size),
                     kLaplaceDegree, kInfinity)
                   .approximation};
  const auto [values, vectors] = lowest_eigenpairs(-result.solved.form.real(), size);
  const Vector all = -values.cwiseInverse();
  result.eigenvalues = all.head(wanted);
  result.goal = {vectors.leftCols(wanted) * result.eigenvalues.cwiseSqrt().asDiagonal(),
                 Eigen::MatrixXi::Identity(wanted, wanted).array() - 1};
  const auto fields = std::get<Fields<double>>(result.solved.fields).values.view();
  const Matrix scaled = vectors * all.asDiagonal();
  for (Tie& tie : ties)
    tie.shapes = transposed_product(
        Matrix(fields(Eigen::seqN(0, size), result.solved.space->unknowns(tie.cell))), scaled);
  return result;
}

}  // namespace

Answer spectrum(const Solid& solid, Simplices grid, Index count, double aim) {
  Answer answer{Vector::Zero(count), Vector::Zero(count)};
  const Index wanted = count - 1;
  std::vector<std::array<Index, 2>> each(wanted);
  for (Index k = 0; k < wanted; ++k) each[k] = {k, k};
  while (wanted > 0) {
    const ClippedSolid cells = clip_bare(solid, grid);
    std::vector<Tie> ties = first_subspace(solid, cells, static_cast<int>(2 * count + 14));
    Sweep last{.eigenvalues = Vector::Zero(wanted)};
    Vector unsettled = Vector::Constant(wanted, kInfinity);
    for (int round = 0; round < kMostSweeps &&
                        !(unsettled.maxCoeff() < kSweepShare * aim * last.eigenvalues.maxCoeff());
         ++round) {
      const Vector before = std::exchange(last, {}).eigenvalues;
      last = sweep(grid, cells.mesh, ties, wanted);
      unsettled = kLeftOverStep * (last.eigenvalues - before).cwiseAbs();
    }
    const Vector shares = last.solved.fresh_errors(last.goal.patterns, last.goal.patterns, each);
    answer.values.bottomRows(wanted) = last.eigenvalues;
    answer.errors.bottomRows(wanted) = unsettled + shares.cwiseProduct(last.eigenvalues);
    const double error = answer.errors.maxCoeff() / answer.values.maxCoeff();
    const double values =
        static_cast<double>(last.solved.space->size()) * last.solved.space->ports();
    if (!(error > aim) || values > kMostSteklovValues) break;
    const Vector indicators = last.solved.indicators(last.goal);
    refine_parents(grid, cells.mesh, indicators, indicators.sum() * aim / error);
  }
  return answer;
}

}  // namespace dtn
