// Shapes and shortcuts that the tests of `core` share.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "core/data/survey.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/training.h"

namespace dtn {

inline Polygon polygon(const std::vector<Point>& points) {
  Polygon result;
  for (const Point point : points) result.vertices.push_back({.point = point});
  return result;
}

inline Polygon box(Point low, Point high) {
  return polygon({low, {high.real(), low.imag()}, high, {low.real(), high.imag()}});
}

inline Polygon l_shape() { return polygon({{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}}); }
inline Circle unit_circle() { return {.center = 0, .radius = 1}; }

inline Trained trained(const Shape& shape, const TrainOptions& options = {}) {
  const auto domain = std::make_shared<const Domain>(shape);
  return train(domain, even_nodes(*domain, 256), options);
}

inline Matrix values_of(const std::string& text, const Domain& domain,
                        std::span<const Place> places) {
  const Expression expression(text);
  return tabulate({&expression, 1}, domain, points_of(places));
}

inline Fit fitted(const Operator& op, const std::string& text) {
  Fit fit =
      op.fit([&](std::span<const Place> places) { return values_of(text, op.domain(), places); });
  op.recheck(fit, 0, survey(op.domain(), Expression(text)));
  return fit;
}

inline Answer interior(const Operator& op, const Fit& fit, const std::vector<Point>& points) {
  return op.evaluate(fit, {.points = locate_inside(op.domain(), points)});
}

inline Answer flux(const Operator& op, const Fit& fit, std::span<const Place> places) {
  return op.evaluate(fit, {.points = points_of(places), .directions = normals_of(places)});
}

inline auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace dtn
