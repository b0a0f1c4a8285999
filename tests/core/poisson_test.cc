#include <map>
#include <random>
#include <ranges>

#include "core/learned/rbf/neurons.h"
#include "core/learned/rbf/trust_region.h"
#include "core/poisson/cutting.h"
#include "core/poisson/formula_source.h"
#include "core/poisson/search.h"
#include "core/poisson/solve.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

TEST(Search, SightsEverySmallSourceNearItsOwnScale) {
  const Domain disk({.outer = unit_circle()});
  std::mt19937 random(3);
  std::uniform_real_distribution share(0.0, 1.0);
  for (int trial = 0; trial < 300; ++trial) {
    for (const char* form : {"hypot({0}, {1}) < 1", "0 < {0} < 1 && 0 < {1} < 1",
                             "exp(-{0}^2 - {1}^2)", "abs(hypot({0}, {1}) - 5) < 0.5"}) {
      const double radius = 1 - std::pow(10, -2 * share(random));
      const Point center = std::polar(radius, 2 * kPi * share(random));
      const double width = std::pow(10, -3 - 6 * share(random));
      const auto scaled = [&](char name, double from) {
        return fmt::format("(({} - {}) / {})", name, from, width);
      };
      const Expression source(
          fmt::format(fmt::runtime(form), scaled('x', center.real()), scaled('y', center.imag())));
      double seen = 0;
      for (const Sighting& one :
           search_source(disk, source, {}, {.spacing = 0.01, .height = 1e-14, .reach = 0.1})) {
        seen = std::max(seen, one.value * one.width / width);
      }
      EXPECT_GT(seen, 0.01) << source.text();
    }
  }
}

TEST(Published, UnitSquareUnderUniformLoad) {
  const auto domain = std::make_shared<const Domain>(Shape{.outer = box({0, 0}, {1, 1})});
  const Operator op = train(domain, even_nodes(*domain, 256), {}).op;
  const Region region(domain);
  const Expression source("-1");
  const std::array center{Point(0.5, 0.5)};
  const PoissonSolution solution = solve_poisson(
      op, fitted(op, "0"), 1,
      [&](Index) { return Lifting(region, formula_fitter(region, source), 1e-9); },
      std::array{Targets{.points = center}});
  EXPECT_NEAR(solution.answers[0].values(0), 0.0736713532815, 1e-12);
}

// The potential must be smooth across the edges and corners of tiles, and between near and far.
TEST(Potential, OfAUniformSquareDoesNotDependOnItsTiles) {
  const Frame root;
  const auto tile = [](const Frame& square) {
    return Potential::Tile{square, {{Polynomial(square, 2, Eigen::Vector3d(0.25, 0.3, 0))}}};
  };
  std::vector<Potential::Tile> tiles{tile(root.quarter(0)), tile(root.quarter(1)),
                                     tile(root.quarter(2))};
  for (int k = 0; k < 4; ++k) tiles.push_back(tile(root.quarter(3).quarter(k)));
  const Potential split(root, tiles);
  const Potential whole(root, {tile(root)});
  const std::vector<Point> points{{0, 0},      {0.5, 0.5}, {1, 0.3}, {-0.3, 0.7},
                                  {1.4, -1.2}, {2.9, 0},   {9, 4}};
  const std::vector<Point> directions(points.size(), {0.6, 0.8});
  for (const Targets targets : {Targets{.points = points}, Targets{points, directions}}) {
    EXPECT_LT((split.evaluate(targets) - whole.evaluate(targets)).cwiseAbs().maxCoeff(), 1e-12);
  }
  // At the centre, ∫ ln r over the square is 2 ln 2 + π - 6, and lengths are in half of its half
  // side.
  EXPECT_NEAR(whole.evaluate({.points = points})[0], (6 * std::numbers::ln2 + kPi - 6) / (2 * kPi),
              1e-13);
}

// Targets on a node or a vertex, and between an arc and its chord, each take a path of their own.
TEST(Contour, ObeysCauchysFormulaAtAnyDistance) {
  constexpr int kPanels = 20;
  const auto on_circle = [](double k) { return std::polar(1.0, 2 * kPi * k / kPanels); };
  Contour circle;
  std::vector<ContourPanel::Density> densities;
  for (int k = 0; k < kPanels; ++k) {
    const LegendreSeries<Point> arc((k + (series_rule().nodes + 1) / 2).unaryExpr(on_circle));
    circle.emplace_back(on_circle(k), on_circle((k + 1) % kPanels), arc.chopped(1e-15));
    densities.emplace_back(LegendreSeries<Point>(circle.back().points().exp()));
  }
  for (const Point base : {circle[3].points()[7], circle[3].from(), on_circle(3.5)}) {
    for (const double gap : {0.0, 1e-14, -1e-14, 1e-7, -1e-7, 1e-5, -0.005, 0.1, -0.3}) {
      const Point z = base * (1 + gap);
      Point integral = 0;
      double turns = 0;
      for (int k = 0; k < kPanels; ++k) {
        const auto [cauchy, angle] = circle[k].integrate(densities[k], z);
        integral += cauchy / Point(0, 2 * kPi);
        turns += angle / (2 * kPi);
      }
      EXPECT_LT(std::abs(integral - std::round(turns) * std::exp(z)), 1e-11) << z;
      if (gap == 0) continue;
      EXPECT_NEAR(turns, gap < 0 ? 1 : 0, 1e-9) << z;
    }
  }
}

TEST(Cutting, GivesEachBranchItsArea) {
  const Domain disk({.outer = Circle{.center = 0, .radius = 3}});
  // With the integral of each over [-1, 1]².
  const std::map<std::string, double> sources{
      {"x < 0.2 && y > 0.5", 0.6},  {"(x < y) + 2 * (y - x <= 0)", 6},
      {"y + 1 < x^2 / 4", 1.0 / 6}, {"abs(x) + abs(y) < 1", 2},
      {"floor(2*x + 0.5)^2", 6},    {"sign(atan2(y - 0.5, x - 2))", -2}};
  for (const auto& [text, integral] : sources) {
    const std::optional<CutTile> cut = cut_tile(disk, Expression(text), {}, {});
    ASSERT_TRUE(cut) << text;
    double sum = 0;
    for (const Zone& zone : cut->zones) {
      for (const ContourPanel& panel : zone.contours | std::views::join) {
        const AtNodes<double> areas = (panel.points().conjugate() * panel.velocities()).imag() / 2;
        sum += zone.branch(0) * (areas * series_rule().weights).sum();
      }
    }
    EXPECT_NEAR(sum, integral, 1e-13) << text;
  }
  EXPECT_FALSE(cut_tile(disk, Expression("x^2 + y^2 < 0.01"), {}, {}));
}

TEST(Breaks, AreWhereACurveCrossesTheBoundary) {
  const Domain disk({.outer = unit_circle()});
  const std::vector<Place> breaks = source_breaks(disk, Expression("x > 0.6"));
  EXPECT_GE(breaks.size(), 2);
  for (const Place& place : breaks) EXPECT_NEAR(place.point.real(), 0.6, 1e-9);
  EXPECT_THAT(source_breaks(disk, Expression("x^2 + y^2 <= 1")), testing::IsEmpty());
}

TEST(Neurons, DerivativesMatchFiniteDifferences) {
  const Vector shapes{{0.2, 0.3, 0.5, 0.9, 0.1, 0.35}};
  const Vector weights{{0.7, -1.3}};
  const Point point(0.45, 0.6);
  const std::array probes{Probe{point, 1}, Probe{point, 0, {0.6, -0.8}}, Probe{point, 0, 0, 1}};
  const double h = 1e-4;
  for (const Basis basis : {Basis::kGaussian, Basis::kMultiquadric, Basis::kInverseMultiquadric}) {
    const auto u = [&](Point step) {
      return product(responses(basis, shapes, std::array{Probe{point + h * step, 1}}), weights)(0);
    };
    const Vector exact = product(responses(basis, shapes, probes), weights);
    EXPECT_NEAR(exact[1], (u({0.6, -0.8}) - u({-0.6, 0.8})) / (2 * h), 1e-6);
    EXPECT_NEAR(exact[2], (u(1) + u(-1) + u({0, 1}) + u({0, -1}) - 4 * u(0)) / (h * h), 1e-5);

    const Matrix jacobian = shape_jacobian(basis, shapes, weights, probes);
    for (Index k = 0; k < shapes.size(); ++k) {
      const Vector step = 1e-6 * Vector::Unit(shapes.size(), k);
      const Matrix change =
          responses(basis, shapes + step, probes) - responses(basis, shapes - step, probes);
      EXPECT_LT((product(change, weights) / 2e-6 - jacobian.col(k)).cwiseAbs().maxCoeff(), 1e-6);
    }
  }
}

TEST(TrustRegion, StepsToTheMinimumOrToTheEdge) {
  const Matrix jacobian{{2, 0}, {1, 1}, {0, 3}};
  const Vector residuals = -product(jacobian, Eigen::Vector2d(3, 4));
  EXPECT_TRUE(steihaug_step(jacobian, residuals, 10, {}).isApprox(Eigen::Vector2d(3, 4), 1e-8));
  EXPECT_NEAR(steihaug_step(jacobian, residuals, 2, {}).norm(), 2, 1e-12);
}

TEST(TrustRegion, DescendsRosenbrocksValley) {
  const auto model = [](const Vector& p) -> Residuals {
    return {Vector{{10 * (p[1] - p[0] * p[0]), 1 - p[0]}},
            [p] { return Matrix{{-20 * p[0], 10}, {-1, 0}}; }};
  };
  EXPECT_TRUE(
      minimise(model, Vector{{-1.2, 1}}, {.iterations = 50}).isApprox(Vector::Ones(2), 1e-9));
}

}  // namespace
}  // namespace dtn
