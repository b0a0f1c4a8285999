#include <random>

#include "core/data/survey.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

TEST(Survey, FindsBreaksBetweenCornersOnly) {
  const Domain square({.outer = box({0, 0}, {1, 1})});
  for (const char* text : {"sin(30 * x) * exp(y)", "y < 1e-9", "(y < 1e-12) * (x + 1)", "abs(x)",
                           "cos(2 * atan2(y - 0.4, x - 0.5))", "sin(x - 0.3) / (x - 0.3)"}) {
    EXPECT_THAT(survey(square, Expression(text)).breaks, testing::IsEmpty()) << text;
  }
  for (const double x : {0.3, 0.5}) {
    for (const char* form : {"abs(x - {})", "x < {}", "max(x, {})", "floor(x / 2 - {} / 2)"}) {
      const std::string text = fmt::format(fmt::runtime(form), x);
      const std::vector<Survey::Break> breaks = survey(square, Expression(text)).breaks;
      EXPECT_EQ(breaks.size(), 2) << text;
      for (const auto& one : breaks) EXPECT_NEAR(one.place.point.real(), x, 1e-12) << text;
    }
  }
}

TEST(Survey, SeesAMarginAlongASlantedOrCurvedEdge) {
  const Domain ring({.outer = polygon({{-4, -2}, {4, -2}, {0, 2}}), .holes = {unit_circle()}});
  for (const char* text : {"x^2 + y^2 < 1 + 1e-9", "hypot(x, y) < 1 + 1e-9", "y > 2 - x - 1e-9",
                           "abs(x + y - 2) < 1e-9", "max(y, 2 - x)"}) {
    const Survey found = survey(ring, Expression(text));
    EXPECT_EQ(found.unresolved, 0) << text;
    EXPECT_THAT(found.breaks, testing::IsEmpty()) << text;
    EXPECT_LT(found.witnesses.size(), 100) << text;
  }
}

TEST(Survey, FindsANarrowFeatureOfEveryFunction) {
  const Domain square({.outer = box({0, 0}, {1, 1})});
  for (const char* form :
       {"exp(-{0}^2)", "1 / (1 + {0}^4)", "cosh({0})^-2", "-1 < {0} < 1", "rint({0}) == 0",
        "max(0, 1 - abs({0}))^3", "tanh({0} + 1) - tanh({0} - 1)", "erf({0} + 1) - erf({0} - 1)",
        "atan({0} + 1) - atan({0} - 1)", "sign({0} + 1) - sign({0} - 1)", "2^-hypot({0}, 0)",
        "abs({0}) < 1 ? exp(1 + 1 / ({0}^2 - 1)) : 0", "cos(pi * min(abs({0}), 1)) + 1"}) {
    const std::string text = fmt::format(fmt::runtime(form), "((x - 0.37) * 1e7)");
    const auto on_it = [](const Survey::Witness& witness) { return witness.value > 0.5; };
    EXPECT_TRUE(std::ranges::any_of(survey(square, Expression(text)).witnesses, on_it)) << text;
  }
}

// The expression's own answer is the truth here, since it involves no interpolation.
void expect_honest(const Operator& op, std::span<const Place> nodes, const std::string& g,
                   const std::vector<Point>& points, double wanted) {
  const Fit exact = fitted(op, g);
  const Fit sampled = op.fit(Interpolation(op.domain(), nodes), values_of(g, op.domain(), nodes));
  const std::vector<Place> places = even_nodes(op.domain(), 101);
  const std::array pairs{std::pair(interior(op, sampled, points), interior(op, exact, points)),
                         std::pair(flux(op, sampled, places), flux(op, exact, places))};
  for (const auto& [answer, truth] : pairs) {
    const Matrix error = (answer.values - truth.values).cwiseAbs() - truth.errors;
    EXPECT_LE(error.cwiseQuotient(answer.errors).maxCoeff(), 2) << g << " on " << nodes.size();
  }
  EXPECT_LE(pairs[0].first.errors.maxCoeff(), wanted) << g << " on " << nodes.size();
}

TEST(Samples, HaveEstimatesThatIncludeTheirInterpolation) {
  const std::vector<Point> points{{0.5, 0.5}, {0.99, 0.99}, {1.5, 0.02}, {0.3, 1.6}};
  const Polygon bitten{{{{0, 0}}, {{2, 0}}, {{2, 1.2}, -0.2}, {{1.2, 2}}, {{0, 2}, 0.3}}};
  for (const Curve& curve : std::vector<Curve>{l_shape(), bitten, Circle{{1, 1}, 1.3}}) {
    const Operator op = trained({.outer = curve}).op;
    for (const char* g : {"x^2 * y", "sin(3 * x) * cos(2 * y)"}) {
      expect_honest(op, even_nodes(op.domain(), 16), g, points, 50);
      expect_honest(op, even_nodes(op.domain(), 64), g, points, 0.1);
      expect_honest(op, even_nodes(op.domain(), 256), g, points, 1e-6);
    }
  }
}

TEST(Samples, MayBeUnevenAndInAnyOrder) {
  const Operator op = trained({.outer = l_shape()}).op;
  std::mt19937 random(2);
  for (const int count : {40, 150, 600}) {
    std::vector<Place> nodes(count);
    for (Place& node : nodes) {
      node = op.domain().loops()[0].at(std::uniform_real_distribution(0.0, 8.0)(random));
    }
    expect_honest(op, nodes, "exp(x) * y", {{0.5, 0.5}, {0.99, 0.99}}, count < 600 ? 10 : 1e-5);
  }
}

TEST(Samples, MayJumpAtAVertex) {
  const Operator op = trained({.outer = box({0, 0}, {1, 1})}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 256);
  const Fit fit =
      op.fit(Interpolation(op.domain(), nodes), values_of("y < 1e-9", op.domain(), nodes));
  EXPECT_NEAR(interior(op, fit, {{0.5, 0.5}}).values(0), 0.25, 1e-10);  // By symmetry.
}

}  // namespace
}  // namespace dtn
