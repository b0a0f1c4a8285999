// The hierarchical fit against the dense algebra that it stands for.

#include <random>

#include "core/laplace/spectrum.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

Shape jagged(int corners) {
  std::mt19937_64 random(corners);
  std::uniform_real_distribution draw(-2.0, 2.0);
  std::vector<Point> points(corners);
  for (int k = 0; k < corners; ++k) {
    const double t = 2 * kPi * k / corners;
    points[k] = std::polar(1 + 0.2 * std::cos(3 * t) + draw(random) / corners, t);
  }
  return {polygon(points), {Circle{{0.2, 0.1}, 0.15}}};
}

Matrix noise(Index rows, Index columns) {
  std::mt19937_64 random(rows);
  std::normal_distribution<double> normal;
  return Matrix::NullaryExpr(rows, columns, [&] { return normal(random); });
}

double apart(const Matrix& a, const Matrix& b) { return (a - b).cwiseAbs().maxCoeff(); }

TEST(Skeleton, FindsTheRank) {
  const Matrix a = product(noise(90, 7), noise(7, 30));
  const Skeleton skeleton = Skeleton::of(a, 1e-12);
  EXPECT_EQ(skeleton.rank(), 7);
  EXPECT_LT(apart(product(a(Eigen::all, skeleton.kept), skeleton.weights),
                  a(Eigen::all, skeleton.redundant)),
            1e-12);
}

TEST(Hierarchy, GivesTheProductsOfTheDenseMatrix) {
  const BoundaryFit fit = trained(jagged(60)).op.model();
  const Matrix strengths = noise(fit.sources.size(), 2);
  const std::vector<Point> points = points_of(fit.collocation.checks);
  const Matrix rows = fit.sources.rows({points});
  EXPECT_LT(apart(fit.at_checks(strengths), product(rows, strengths)), 1e-10);
  EXPECT_LT(apart(fit.field({points}, strengths), product(rows, strengths)), 1e-10);
  const Matrix weights = noise(rows.rows(), 2);
  EXPECT_LT(apart(fit.integrals({points}, weights), transposed_product(rows, weights)), 1e-10);
}

TEST(Hierarchy, SolvesTheDenseProblem) {
  const Operator op = trained(jagged(60)).op;
  const BoundaryFit& fit = op.model();
  const Matrix data = values_of("cos(3 * x) * y", op.domain(), fit.collocation.points);
  const auto weights = fit.collocation.weights.asDiagonal();
  const Matrix system = fit.sources.rows({points_of(fit.collocation.points)});
  const Matrix dense = LeastSquares::factorise(weights * system, 1e-14 * system.colwise().norm())
                           .solve(weights * data);
  const Matrix rows = fit.sources.rows({std::vector<Point>{{-0.3, 0.2}, {0.9, 0}, {0.2, 0.26}}});
  EXPECT_LT(apart(product(rows, fit.strengths(data)), product(rows, dense)), 1e-12);
  EXPECT_LT(apart(product(fit.data_rows(rows), data), product(rows, dense)), 1e-12);
}

TEST(Hierarchy, EstimatesAsEveryPatchWould) {
  const Operator op = trained(jagged(60)).op;
  const Matrix misfit = fitted(op, "x^2").quality.misfit;
  const std::vector<Place> nodes = even_nodes(op.domain(), 2000);
  const std::vector<Point> points = points_of(nodes);
  const std::vector<Point> normals = normals_of(nodes);
  for (const Targets& targets : {Targets{points}, Targets{points, normals}}) {
    // So few patches at a time are not clustered.
    constexpr Index kFew = 1000;
    Matrix sum = Matrix::Zero(targets.size(), 1);
    Collocation some = op.model().collocation;
    const std::vector<Patch> all = some.patches;
    ASSERT_GT(std::ssize(all), 1024);
    for (Index first = 0; first < std::ssize(all); first += kFew) {
      const Index count = std::min(kFew, std::ssize(all) - first);
      some.patches.assign(all.begin() + first, all.begin() + first + count);
      sum += Influence(some, op.domain().diameter()).sums(targets, misfit.middleRows(first, count));
    }
    const Matrix ratios = op.influence().sums(targets, misfit).cwiseQuotient(sum);
    EXPECT_GT(ratios.minCoeff(), 0.8);
    EXPECT_LT(ratios.maxCoeff(), 3);
  }
}

// A disk's k-th pair of eigenvalues is k. So many sources are not all taken as trial functions.
TEST(Hierarchy, GivesTheSpectrumByIteration) {
  const auto disk = std::make_shared<const Domain>(Shape{.outer = unit_circle()});
  const Answer answer = spectrum(train(disk, even_nodes(*disk, 900), {}).op, 21);
  for (Index i = 0; i < 21; ++i) {
    const Index wanted = (i + 1) / 2;
    EXPECT_NEAR(answer.values(i), static_cast<double>(wanted), answer.errors(i));
  }
  EXPECT_LT(answer.errors.maxCoeff(), 1e-8);
}

}  // namespace
}  // namespace dtn
