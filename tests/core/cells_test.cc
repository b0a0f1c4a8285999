#include <Eigen/LU>
#include <random>

#include "core/cells/system.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

// Elements on random unknowns, of which the last are ports.
template <typename Scalar>
void expect_dense_solution(Scalar phase, unsigned seed) {
  std::mt19937 random(seed);
  const int size = 20 + static_cast<int>(random() % 150);
  const int ports = 1 + static_cast<int>(random() % 19);
  Lists elements;
  std::vector<Dense<Scalar>> matrices;
  Dense<Scalar> whole = Dense<Scalar>::Zero(size + ports, size + ports);
  for (int e = 0; e < size + ports; ++e) {
    std::vector<int> unknowns{e};
    for (int step = 1; step < 40; step += 1 + static_cast<int>(random() % 20))
      unknowns.push_back((e + step % 20) % (size + ports));
    std::ranges::sort(unknowns);
    unknowns.erase(std::ranges::unique(unknowns).begin(), unknowns.end());
    const Index n = std::ssize(unknowns);
    const Matrix root =
        Matrix::NullaryExpr(n, n, [&] { return std::normal_distribution()(random); });
    matrices.emplace_back(root.lazyProduct(root.transpose()) + phase * Matrix::Identity(n, n));
    whole(unknowns, unknowns) += matrices.back();
    elements.push(unknowns);
    elements.close();
  }
  std::vector<int> groups(size);
  for (int& group : groups) group = static_cast<int>(random() % size);

  const FrontalPlan plan(elements, groups, ports);
  const FrontalFactors<Scalar> factors(plan, [&](int e) { return matrices[e].data(); });
  const Dense<Scalar> loads = factors.extend(Dense<Scalar>::Identity(ports, ports))
                                  .view()
                                  .topRows(ports)
                                  .lazyProduct(whole);
  EXPECT_LT(loads.leftCols(size).norm(), 1e-12 * whole.norm());
  EXPECT_LT((loads.rightCols(ports) - factors.schur_complement()).norm(), 1e-12 * whole.norm());
}

TEST(Frontal, LeavesNoLoadOnTheEliminatedUnknowns) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    expect_dense_solution(1.0, seed);
    expect_dense_solution(Complex(1, 2), seed);
  }
}

// The unit square or cube, in the simplices that share its diagonal, bisected towards a corner.
FittedMesh unit_box(int dimension) {
  std::vector<Position> vertices(1 << dimension);
  for (int v = 0; v < 1 << dimension; ++v) vertices[v] = Position(v & 1, v >> 1 & 1, v >> 2 & 1);
  std::vector<Simplex> cells;
  std::array axes{0, 1, 2};
  do {
    Simplex& cell = cells.emplace_back();
    cell.corners[0] = 0;
    for (int k = 0; k < dimension; ++k)
      cell.corners.at(k + 1) = cell.corners.at(k) | 1 << axes.at(k);
  } while (std::next_permutation(axes.begin(), axes.begin() + dimension));
  Simplices grid(dimension, vertices, cells);
  grid.bisect_while(
      [&](int cell) { return grid.diameter(cell) > (grid.cells()[cell].has(0) ? 0.3 : 0.9); });

  FittedMesh mesh{.dimension = dimension,
                  .vertices = {grid.vertices().begin(), grid.vertices().end()}};
  for (const Simplex& cell : grid.cells())
    std::ranges::sort(std::span(mesh.cells.emplace_back(cell).corners).first(dimension + 1));
  return mesh;
}

// Port 0 is the side x = 0, and port 1 the side x = 1.
std::vector<Tie> plates(const FittedMesh& mesh, const Polynomials& polynomials) {
  const Matrix constant = Vector::NullaryExpr(
      polynomials.size, [&](Index i) { return i <= mesh.dimension ? 1.0 : 0.0; });
  std::vector<Tie> ties;
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const CellShape shape = mesh.shape(cell);
    const std::span corners = std::span(shape.corners).first(mesh.dimension + 1);
    for (const int port : {0, 1}) {
      const auto is_off = [&](const Position& corner) { return corner.x() != port; };
      if (std::ranges::count_if(corners, is_off) != 1) continue;
      const auto apex = std::ranges::find_if(corners, is_off);
      const double area =
          mesh.dimension * shape.measure(shape.center()) / std::abs(apex->x() - port);
      ties.push_back({cell, port, area * polynomials.sides[apex - corners.begin()].mass, constant});
    }
  }
  return ties;
}

// With the conductivity eˣ, the resistance is 1 - 1/e, and each contact adds 0.1.
TEST(Cells, EstimateTheirErrorInTwoAndThreeDimensions) {
  const auto exponential = [](std::span<const Position> points) -> Vector {
    return Vector::NullaryExpr(std::ssize(points),
                               [&](Index i) { return std::exp(points[i].x()); });
  };
  for (const int dimension : {2, 3}) {
    for (const int degree : {2, 3}) {
      const Polynomials& polynomials = Polynomials::of(dimension, degree);
      const FittedMesh mesh = unit_box(dimension);
      const Space space(mesh, polynomials, plates(mesh, polynomials), 2);
      const Coefficients coefficients{
          .terms = {{std::make_shared<Stiffness>(mesh, *space.unit_stiffness(), exponential),
                     ComplexVector::Ones(mesh.size())}},
          .sizes = Vector::Ones(mesh.size()),
          .uncertain = Vector::Zero(mesh.size()),
          .conductances = ComplexVector::Constant(std::ssize(space.ties()), 10)};
      const System<double> system(space, coefficients);
      const Matrix one = Matrix::Ones(1, 1);
      const std::array<std::array<Index, 2>, 1> pair{};
      const double estimate = system.fields(Matrix{{1, 0}}).errors(one, one, pair)[0];
      const double error = system.admittance()(0, 0) - 1 / (1.2 - std::exp(-1));
      SCOPED_TRACE(fmt::format("dimension {}, degree {}", dimension, degree));
      EXPECT_LT(error, degree == 2 ? 1e-4 : 1e-6);
      EXPECT_GT(error, estimate / 3);
      EXPECT_LT(error, estimate * 4);
    }
  }
}

}  // namespace
}  // namespace dtn
