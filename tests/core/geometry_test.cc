#include <numeric>
#include <random>

#include "core/geometry/canonical.h"
#include "core/geometry/contact.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

std::vector<double> identity_of(const Curve& curve) {
  return signature(Domain(Shape{.outer = curve}).shape().outer);
}

void expect_refused(const Shape& shape, const std::string& words) {
  EXPECT_THAT([&] { static_cast<void>(Domain(shape)); }, fails_with(words));
}

TEST(Canonical, IgnoresStartDirectionRepeatsAndClosingPoint) {
  std::vector<Point> points{{0, 0}, {3, 0.5}, {2.5, 2}, {1.2, 1.4}, {-0.4, 2}};
  const auto as_polygon = identity_of(polygon(points));
  const auto as_spline = identity_of(Spline{points});
  EXPECT_NE(as_polygon, as_spline);
  for (int turn = 0; turn < 10; ++turn) {
    std::ranges::rotate(points, points.begin() + 1);
    if (turn == 5) std::ranges::reverse(points);
    std::vector<Point> untidy = points;
    untidy.insert(untidy.begin() + 2, points[2]);
    untidy.push_back(points.front());
    EXPECT_EQ(identity_of(polygon(untidy)), as_polygon);
    EXPECT_EQ(identity_of(Spline{untidy}), as_spline);
  }
}

TEST(Canonical, KeepsArcsWhenReversed) {
  const Polygon forward{{{{0, 0}}, {{2, 0}, 0.5}, {{2, 1}}, {{0, 1}}}};
  const Polygon backward{{{{0, 1}}, {{2, 1}, -0.5}, {{2, 0}}, {{0, 0}}}};
  EXPECT_EQ(identity_of(forward), identity_of(backward));
}

TEST(Domain, MeasuresEveryKindOfCurve) {
  const auto perimeter = [](const Curve& curve) { return Domain({.outer = curve}).perimeter(); };
  EXPECT_NEAR(perimeter(l_shape()), 8, 1e-14);
  EXPECT_NEAR(perimeter(unit_circle()), 2 * kPi, 1e-13);
  EXPECT_NEAR(perimeter(Polygon{{{{-1, 0}}, {{1, 0}, 1}}}), 2 + kPi, 1e-13);
  const double ellipse = 8 * std::comp_ellint_2(std::sqrt(3) / 2);
  EXPECT_NEAR(perimeter(Ellipse{.semi_axis_x = 2, .semi_axis_y = 1, .angle_degrees = 30}), ellipse,
              1e-12);
  EXPECT_NEAR(perimeter(Fourier{.cos = {0, 2}, .sin = {0, {0, 1}}}), ellipse, 1e-12);
  Spline round;
  for (int k = 0; k < 200; ++k) round.points.push_back(std::polar(1.0, kPi * k / 100));
  EXPECT_NEAR(perimeter(round), 2 * kPi, 1e-7);
}

TEST(Domain, NamesTheCauseAndThePlaceOfABadShape) {
  expect_refused({.outer = polygon({{0, 0}, {4, 4}, {4, 0}, {0, 2}})},
                 "crosses or touches itself at (1.3333");
  expect_refused({.outer = polygon({{0, 0}, {1, 1}, {2, 2}})}, "area");
  expect_refused({.outer = polygon({{0, 0}, {1, kNaN}, {0, 2}})}, "finite");
  expect_refused({.outer = Circle{.radius = -1}}, "radius");
  const Polygon square = box({0, 0}, {4, 4});
  expect_refused({square, {Circle{4e17, 1}}}, "hole 1 reaches 4e+17 beyond the body");
  expect_refused({square, {Circle{{9, 9}, 1}}}, "lies outside the outline");
  expect_refused({square, {Circle{{1, 2}, 1}}}, "hole 1 crosses or touches the outline");
  expect_refused({square, {Circle{{2, 2}, 1}, Circle{{2, 2}, 0.5}}}, "lies inside hole 1");
}

TEST(Contact, EndsWhereRoundingIsCoarserThanTheGap) {
  const Loop blurred(edges_of(Ellipse{-1.5e15, 0.2, 0.1, 20}, 0), 0);
  EXPECT_TRUE(find_contact(blurred, blurred, 1e-11));
  const Loop vast(edges_of(Circle{{1e20, 0.5}, 1e20}, 0), 0);
  EXPECT_TRUE(find_contact(vast, Loop(edges_of(box({-1, 0}, {1, 1}), 0), 1), 1e-11));
}

TEST(Locate, TellsInsideFromOutsideOnTheTrueCurve) {
  const Domain ring({unit_circle(), {Circle{0, 0.5}}});
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const Point direction = std::polar(1.0, std::uniform_real_distribution(0.0, 7.0)(random));
    EXPECT_TRUE(inside(ring, (1 - 1e-10) * direction));
    EXPECT_FALSE(inside(ring, (1 + 1e-10) * direction));
    EXPECT_TRUE(inside(ring, (0.5 + 1e-10) * direction));
    EXPECT_FALSE(inside(ring, (0.5 - 1e-10) * direction));
  }
}

TEST(Nodes, AreClearOfCornersAndWeighThePerimeter) {
  const Domain domain({l_shape(), {Circle{{0.5, 0.5}, 0.01}}});
  for (const int count : {7, 64, 257}) {
    const std::vector<Place> nodes = even_nodes(domain, count);
    EXPECT_EQ(nodes.size(), count);
    EXPECT_NO_THROW(require_clear_of_corners(domain, nodes, "node"));
    const std::vector<double> weights = node_weights(domain, nodes);
    EXPECT_NEAR(std::reduce(weights.begin(), weights.end()), domain.perimeter(), 1e-12);
  }
}

TEST(Nodes, OfTheUserKeepTheirOrderOrAreRefused) {
  const Domain domain({.outer = l_shape()});
  const auto given = [&](const std::vector<Point>& points) {
    return points_of(given_nodes(domain, points, "node"));
  };
  const std::vector<Point> points{{0, 1}, {1.5, 0}, {1, 1.5}, {0.5, 0}};
  EXPECT_EQ(given(points), points);
  EXPECT_THAT([&] { given({{0, 1}, {1, 0.1}}); },
              fails_with("node 2 at (1, 0.1) is off the boundary"));
  EXPECT_THAT([&] { given({{0, 1}, {1, 0}, {0, 1}}); }, fails_with("node 3 repeats node 1"));
}

}  // namespace
}  // namespace dtn
