#include <random>

#include "core/laplace/far_field.h"
#include "core/laplace/loop_flux.h"
#include "core/laplace/node_map.h"
#include "core/laplace/spectrum.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

constexpr double kLShapeValue = 1.0267919261073;

TEST(FarField, EqualsTheDirectSumToRounding) {
  std::mt19937_64 random(5);
  std::uniform_real_distribution draw(-1.0, 1.0);
  const auto scattered = [&](std::size_t count, Point center, double size) {
    std::vector<Point> points(count);
    for (Point& point : points) point = center + size * Point{draw(random), draw(random)};
    return points;
  };
  const Sources sources{.scale = 3,
                        .charges = scattered(500, 0, 1),
                        .lines = {{.root = 2, .tip = 3, .families = {{.exponent = 0.7}}}}};
  const Matrix strengths = Matrix::NullaryExpr(sources.size(), 3, [&] { return draw(random); });
  const std::vector<Point> points = scattered(200, {0.3, -0.2}, 0.1);
  const std::vector<Point> directions = scattered(200, 0, 1);
  for (const Targets& targets : {Targets{points}, Targets{points, directions}}) {
    EXPECT_TRUE(field_of_sources(sources, strengths, targets)
                    .isApprox(product(sources.rows(targets), strengths), 1e-14));
  }
}

TEST(Published, LShape) {
  const Operator op = trained({.outer = l_shape()}).op;
  EXPECT_NEAR(interior(op, fitted(op, "x^2"), {{0.99, 0.99}}).values(0), kLShapeValue, 1e-8);
}

TEST(Published, RectangleWithHotEnds) {
  const Operator op = trained({.outer = box({0, 0}, {10, 1})}).op;
  const Answer answer = interior(op, fitted(op, "x < 1e-9 || x > 10 - 1e-9"), {{5, 0.5}});
  EXPECT_NEAR(answer.values(0), 3.8375879792512e-7, 1e-10);
  EXPECT_LT(answer.errors(0), 1e-8);
}

TEST(Published, SquareCapacitor) {
  const Operator op = trained({box({-1, -1}, {1, 1}), {box({-0.5, -0.5}, {0.5, 0.5})}}).op;
  const Answer totals = loop_flux(op, fitted(op, "max(abs(x), abs(y)) > 0.75"));
  EXPECT_NEAR(totals.values(0), 10.234092569368, 1e-8);
  EXPECT_NEAR(totals.values(1), -10.234092569368, 1e-8);
  EXPECT_LT(totals.errors.maxCoeff(), 1e-6);
}

TEST(Disk, SendsEachModeToItsFrequency) {
  const Operator op = trained({.outer = unit_circle()}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 50);
  for (const int k : {0, 1, 2, 7, 30}) {
    const std::string mode = fmt::format("cos({} * atan2(y, x))", k);
    const Matrix wanted = k * values_of(mode, op.domain(), nodes);
    EXPECT_LT((flux(op, fitted(op, mode), nodes).values - wanted).cwiseAbs().maxCoeff(),
              1e-8 * (1 + k))
        << k;
  }
}

// On the unit square with u = x(1 - x) on the bottom and 0 elsewhere, by separation of variables.
TEST(Square, FluxMatchesItsSeries) {
  const Operator op = trained({.outer = box({0, 0}, {1, 1})}).op;
  const std::vector<Point> points{{0, 0.002}, {0, 0.3}, {0, 0.999}};
  const Answer answer =
      flux(op, fitted(op, "x * (1 - x) * (1 - y)"), locate_on_boundary(op.domain(), points, ""));
  for (Index i = 0; const Point point : points) {
    double sum = 0;
    for (int n = 1; n < 20'000; n += 2) {
      const double k = n * kPi;
      const double y = point.imag();
      sum -= 8 / (k * k) * (std::exp(-k * y) - std::exp(k * (y - 2))) / (1 - std::exp(-2 * k));
    }
    EXPECT_NEAR(answer.values(i), sum, answer.errors(i) + 1e-13);
    EXPECT_LT(answer.errors(i++), 1e-6);
  }
}

TEST(Tolerance, IsMetFromLooseToTight) {
  for (int digits = 3; digits <= 11; ++digits) {
    const double tolerance = std::pow(10, -digits);
    const auto domain = std::make_shared<const Domain>(Shape{.outer = l_shape()});
    // Few nodes, so that the tolerance alone decides how fine the operator is.
    const Operator op = train(domain, even_nodes(*domain, 16), {.tolerance = tolerance}).op;
    const Answer answer = interior(op, fitted(op, "x^2"), {{0.99, 0.99}});
    EXPECT_NEAR(answer.values(0), kLShapeValue, answer.errors(0) + 1e-13) << tolerance;
    EXPECT_LT(answer.errors(0), 4 * tolerance);
  }
}

TEST(Results, DoNotDependOnUnitsOriginOrOrientation) {
  const std::vector<std::pair<Point, Point>> frames{
      {1e-6, 0}, {1e5, {3e5, -1e6}}, {std::polar(1.0, 0.7), {1000, 2000}}};
  for (const auto& [scale, origin] : frames) {
    Polygon moved = l_shape();
    for (Vertex& vertex : moved.vertices) vertex.point = origin + scale * vertex.point;
    const Operator op = trained({.outer = moved}).op;
    const Point inverse = 1.0 / scale;
    const std::string g = fmt::format("(({}) * (x - ({})) - ({}) * (y - ({})))^2", inverse.real(),
                                      origin.real(), inverse.imag(), origin.imag());
    EXPECT_NEAR(interior(op, fitted(op, g), {origin + scale * Point(0.99, 0.99)}).values(0),
                kLShapeValue, 1e-10);
  }
}

TEST(Dtn, IsSymmetricAndConservesFlux) {
  const Operator op = trained({Ellipse{0, 2, 1.2, 20}, {Circle{{0.5, 0.2}, 0.4}}}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 600);
  const std::vector<double> lengths = node_weights(op.domain(), nodes);
  const auto pairing = [&](const std::string& u, const std::string& v) {
    return flux(op, fitted(op, u), nodes)
        .values.cwiseProduct(values_of(v, op.domain(), nodes))
        .col(0)
        .dot(Vector::Map(lengths.data(), 600));
  };
  EXPECT_NEAR(pairing("x^2 * y", "cos(x + y)"), pairing("cos(x + y)", "x^2 * y"), 1e-9);
  EXPECT_NEAR(pairing("x^2 * y", "1"), 0, 1e-9);
}

TEST(Estimate, SeesDataThatAreTooLivelyOrTooNarrow) {
  const Operator op = trained({.outer = unit_circle()}).op;
  for (const char* g : {"cos(256 * atan2(y, x))", "exp(-((x - 0.6)^2 + (y - 0.8)^2) / 1e-6)"}) {
    EXPECT_GT(fitted(op, g).quality.misfit.maxCoeff(), 0.01) << g;
  }
}

// The harmonic measure of the upper half of the circle.
// Users ask for flux at the very points that they gave.
TEST(Estimate, HoldsAtTheKnotsOfASpline) {
  const std::vector<Point> knots{{2, 0.1},    {1, 0.9},   {0.1, 0.5},
                                 {-1.5, 0.6}, {-1, -0.8}, {0.7, -0.4}};
  const auto domain = std::make_shared<const Domain>(Shape{.outer = Spline{knots}});
  const auto at_knots = [&](int nodes) {
    const Operator op = train(domain, even_nodes(*domain, nodes), {}).op;
    return flux(op, fitted(op, "cos(3 * y) + x^2 * y"), locate_on_boundary(*domain, knots, ""));
  };
  const Answer usual = at_knots(256);
  const Answer fine = at_knots(1000);
  EXPECT_LE(
      (usual.values - fine.values).cwiseAbs().cwiseQuotient(usual.errors + fine.errors).maxCoeff(),
      1);
}

TEST(Training, ResolvesAJumpBetweenVertices) {
  const Operator op = trained({.outer = unit_circle()}, {.resolve = {"y > 0"}}).op;
  const Point z(0.99, 0.01);
  EXPECT_NEAR(interior(op, fitted(op, "y > 0"), {z}).values(0),
              0.5 + std::arg((1.0 + z) / (1.0 - z)) / kPi, 1e-8);
}

// The real part of z^β, at a corner and within an edge.
TEST(Training, ResolvesAPowerLawWithAFewSources) {
  const Index plain = trained({.outer = box({0, 0}, {1, 1})}).op.model().sources.size();
  for (const double exponent : {0.5, 0.37, 1.0 / 3, 1.5}) {
    for (const double x : {0.0, 0.3}) {
      const std::string g =
          fmt::format("hypot(x - {0}, y)^{1} * cos({1} * atan2(abs(y), x - {0}))", x, exponent);
      const Operator op = trained({.outer = box({0, 0}, {1, 1})}, {.resolve = {g}}).op;
      const Point z(x + 1e-3, 2e-3);
      const Answer answer = interior(op, fitted(op, g), {z});
      EXPECT_NEAR(answer.values(0), std::pow(z - x, exponent).real(), answer.errors(0) + 1e-14)
          << g;
      EXPECT_LT(answer.errors(0), 1e-8) << g;
      EXPECT_LT(op.model().sources.size(), plain + 150) << g;
    }
  }
}

TEST(Training, SaysWhereAToleranceIsOutOfReach) {
  EXPECT_THAT([] { trained({.outer = l_shape()}, {.tolerance = 1e-12, .max_sources = 330}); },
              fails_with("short of the tolerance 1e-12. The fit is worst near ("));
}

TEST(Training, StopsWhenAsked) {
  const auto domain = std::make_shared<const Domain>(Shape{.outer = l_shape()});
  const auto halfway = [](const TrainingProgress& now) { return now.round_done < 0.5; };
  EXPECT_THAT([&] { train(domain, even_nodes(*domain, 256), {}, halfway); }, fails_with("stopped"));
}

// For each k > 0 the ring has two double eigenvalues, the roots of a quadratic.
TEST(Spectrum, OfARingMatchesSeparationOfVariables) {
  const double a = 0.5;
  std::vector<double> wanted{0, -(1 + a) / (a * std::log(a))};
  for (int k = 1; k < 20; ++k) {
    const double half_sum =
        k * (1 + a) / (2 * a) * (1 + std::pow(a, 2 * k)) / (1 - std::pow(a, 2 * k));
    for (const double sign : {-1, -1, 1, 1}) {
      wanted.push_back(half_sum + sign * std::sqrt(half_sum * half_sum - k * k / a));
    }
  }
  std::ranges::sort(wanted);
  const Answer answer = spectrum(trained({unit_circle(), {Circle{0, a}}}).op, 20);
  for (Index i = 0; i < 20; ++i) EXPECT_NEAR(answer.values(i), wanted[i], answer.errors(i));
  EXPECT_LT(answer.errors.maxCoeff(), 1e-8);
}

// The truth is that of the formulas themselves, which the published values confirm.
TEST(NodeMap, HasEstimatesThatHoldAtAnyScale) {
  const Operator op = trained({.outer = l_shape()}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 256);
  const Interpolation from_nodes(op.domain(), nodes);
  const NodeMisfit misfit(op, from_nodes);
  const std::vector<Point> points = points_of(nodes);
  const std::vector<Point> normals = normals_of(nodes);
  const std::vector<Point> inside =
      locate_inside(op.domain(), std::vector<Point>{{0.99, 0.99}, {0.3, 1.99}, {0.5, 0.5}});
  for (const Targets& targets : {Targets{points, normals}, Targets{inside}}) {
    const NodeMap map(op, from_nodes, misfit, targets);
    for (const char* g : {"x^2", "1e-200*x*y^2", "1e100*x^3", "0", "x^2+1e-9*sin(9*x)"}) {
      const Answer answer = map.apply(misfit, values_of(g, op.domain(), nodes));
      const Answer truth = op.evaluate(fitted(op, g), targets);
      EXPECT_LE(
          ((answer.values - truth.values).cwiseAbs() - answer.errors - truth.errors).maxCoeff(), 0)
          << g;
      EXPECT_LE(answer.errors.maxCoeff(), 1e-8 * truth.values.cwiseAbs().maxCoeff()) << g;
    }
  }
}

// A spiky polygon with a hole. By turns it has free edges, and nodes that crowd on the hole.
class RandomNodeProblem : public testing::TestWithParam<int> {
 protected:
  RandomNodeProblem() {
    const int corners = 4 + 2 * GetParam();
    std::vector<Point> vertices(corners);
    for (int k = 0; k < corners; ++k) {
      const double radius = 1 + 0.3 * draw();
      vertices[k] = std::polar(radius, 2 * kPi * (k + 0.3 * draw()) / corners);
    }
    domain = std::make_shared<const Domain>(Shape{polygon(vertices), {Circle{0, 0.2}}});
    nodes = even_nodes(*domain, 60 + 30 * GetParam());
    for (int k = 0; GetParam() % 3 == 0 && k < 40; ++k)
      nodes.push_back(domain->loops()[1].at(0.5 + 1e-3 * (k + 0.3 * draw())));
    if (GetParam() % 2 == 1) {
      conditions = {{(vertices[0] + vertices[1]) / 2.0, 0},
                    {(vertices[2] + vertices[3]) / 2.0, 5, "0"}};
    }
  }

  double draw() { return std::uniform_real_distribution(-1.0, 1.0)(random); }

  // White noise in the first column; then smooth data, alone and with noise; then spikes.
  Matrix data() {
    Matrix values = Matrix::Zero(std::ssize(nodes), 23);
    values.leftCols(3) = Matrix::NullaryExpr(values.rows(), 3, [&] { return draw(); });
    values.col(1) = values_of("x^2", *domain, nodes);
    values.col(2) = values.col(1) + 1e-6 * values.col(2);
    for (Index j = 3; j < values.cols(); ++j)
      values(std::uniform_int_distribution<Index>(0, values.rows() - 1)(random), j) = 1;
    return values;
  }

  std::mt19937_64 random{static_cast<std::uint64_t>(GetParam())};
  std::shared_ptr<const Domain> domain;
  std::vector<Place> nodes;
  std::vector<Condition> conditions;
};

TEST_P(RandomNodeProblem, GetsOneEstimateThatBoundsThatOfItsFit) {
  const Operator op = train(domain, nodes, {.conditions = conditions}).op;
  const Interpolation from_nodes(*domain, nodes, Conditions(*domain, conditions).kinds());
  const NodeMisfit misfit(op, from_nodes);
  const Matrix values = data();
  const Matrix levels = misfit.levels(values);
  for (Index j = 0; j < values.cols(); ++j) EXPECT_EQ(misfit.levels(values.col(j)), levels.col(j));

  const Fit fit = op.fit(from_nodes, values);
  Fit bounded = fit;
  bounded.quality.misfit = misfit.spread() * levels;
  const std::vector<Point> points = points_of(nodes);
  const std::vector<Point> normals = normals_of(nodes);
  for (const Targets& targets : {Targets{points}, Targets{points, normals}}) {
    const Answer sharp = op.evaluate(fit, targets);
    const Answer mapped = NodeMap(op, from_nodes, misfit, targets).apply(misfit, values);
    const Eigen::ArrayXXd errors = mapped.errors;
    EXPECT_LT((op.evaluate(bounded, targets).errors.array() / errors - 1).abs().maxCoeff(), 1e-12);
    EXPECT_LT(((mapped.values - sharp.values).array().abs() / errors).maxCoeff(), 0.5);
    const Eigen::ArrayXXd looseness = errors / sharp.errors.array();
    EXPECT_GT(looseness.minCoeff(), 0.9);
    EXPECT_LT(looseness.col(0).mean(), 5);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomNodeProblem, testing::Range(0, 8));

}  // namespace
}  // namespace dtn
